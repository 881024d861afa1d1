// Package vectors gives tests the outside formats' test data, which lies beside the project.
package vectors

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Path returns the path of a vector. Without the vectors it skips the test,
// or in CI fails it.
func Path(t testing.TB, set, name string) string {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	dir := filepath.Join(filepath.Dir(here), "../../../shared/vectors", set)
	if _, err := os.Stat(dir); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatal(err)
		}
		t.Skip(err)
	}
	return filepath.Join(dir, name)
}

// Bytes returns a vector's content.
func Bytes(t testing.TB, set, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(Path(t, set, name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// Load decodes a vector's JSON.
func Load[T any](t testing.TB, set, name string) (value T) {
	t.Helper()
	if err := json.Unmarshal(Bytes(t, set, name), &value); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return value
}

// Names lists a folder of vectors, which must not be empty.
func Names(t testing.TB, set, folder string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(Path(t, set, folder))
	if err != nil || len(entries) == 0 {
		t.Fatalf("no vectors in %s: %v", folder, err)
	}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}
