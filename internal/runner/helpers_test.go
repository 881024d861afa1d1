package runner

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.org/valid/internal/fault"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// A member is an archive's entry. Its text is a file's body or a link's target.
type member struct {
	kind       byte
	name, text string
	mode       int64
}

func file(name, body string) member       { return member{tar.TypeReg, name, body, 0o644} }
func symlink(name, target string) member  { return member{tar.TypeSymlink, name, target, 0o777} }
func hardLink(name, target string) member { return member{tar.TypeLink, name, target, 0o644} }

var archiveTime = time.Date(2020, 2, 3, 4, 5, 6, 0, time.UTC)

func (m member) header() *tar.Header {
	h := &tar.Header{Typeflag: m.kind, Name: m.name, Mode: m.mode, ModTime: archiveTime, Linkname: m.text}
	if m.kind == tar.TypeReg {
		h.Linkname, h.Size = "", int64(len(m.text))
	}
	return h
}

func tarOf(members ...member) []byte {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, m := range members {
		check(w.WriteHeader(m.header()))
		if m.kind == tar.TypeReg {
			must(io.WriteString(w, m.text))
		}
	}
	check(w.Close())
	return archive.Bytes()
}

func zipOf(members ...member) []byte {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for _, m := range members {
		header := &zip.FileHeader{Name: m.name, Method: zip.Deflate, Modified: archiveTime}
		header.SetMode(m.header().FileInfo().Mode())
		must(io.WriteString(must(w.CreateHeader(header)), m.text))
	}
	check(w.Close())
	return archive.Bytes()
}

// local returns options that take data from a file.
func local(t *testing.T, data []byte) Options {
	dir := t.TempDir()
	opts := Options{URL: "https://example.org/data.bin", Hash: sha256.Sum256(data), Into: filepath.Join(dir, "into"), From: filepath.Join(dir, "from")}
	check(os.WriteFile(opts.From, data, 0o600))
	return opts
}

// served returns options that expect data from a loopback server.
func served(t *testing.T, data []byte, handler http.HandlerFunc) Options {
	return Options{URL: listen(t, handler) + "/data.bin", Hash: sha256.Sum256(data), Into: t.TempDir(), AllowPrivate: true, retryPause: time.Nanosecond}
}

func listen(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func content(data []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	}
}

// wantFile fetches, and checks one file of the deposit.
func wantFile(t *testing.T, opts Options, name, body string) Deposit {
	t.Helper()
	deposit, err := Fetch(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(filepath.Join(deposit.Path, name)); err != nil || string(got) != body {
		t.Fatalf("%s holds %.40q (%v), want %.40q", name, got, err, body)
	}
	return deposit
}

// wantRefused fetches, and checks that it fails with nothing unpacked.
func wantRefused(t *testing.T, opts Options, kind fault.Kind, words string) {
	t.Helper()
	_, err := Fetch(t.Context(), opts)
	wantError(t, err, kind, words)
	for _, name := range []string{"deposit", ".fetch/unpacking"} {
		if _, err := os.Lstat(filepath.Join(opts.Into, name)); !os.IsNotExist(err) {
			t.Errorf("%s was left behind (%v)", name, err)
		}
	}
}

func wantError(t *testing.T, err error, kind fault.Kind, words string) {
	t.Helper()
	if err == nil || fault.Of(err) != kind || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v (%s), want %s with %q", err, fault.Of(err), kind, words)
	}
}

func modeOf(path ...string) fs.FileMode { return must(os.Lstat(filepath.Join(path...))).Mode() }
