package logs_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"example.org/valid/bundle"
	"example.org/valid/bundle/logs"
)

func ExampleBuild() {
	dir, err := os.MkdirTemp("", "run")
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "samples.jsonl")
	if err := os.WriteFile(path, []byte(`{"id": 1, "correct": true}`+"\n"+`{"id": 2, "correct": false}`+"\n"), 0o600); err != nil {
		log.Panic(err)
	}

	b, err := logs.Build(context.Background(), path, logs.Options{
		Model: "my-model", Task: "my-task", Means: []bundle.Mean{{Key: "accuracy", Field: "correct"}},
	})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(b.Metrics[0].Key, b.Metrics[0].Value)
	// Output: accuracy 0.5
}
