package daemon

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"example.org/valid/internal/nodedir"
)

func start(t *testing.T, dir string) *Daemon {
	t.Helper()
	d, err := Start(Options{Dir: nodedir.Dir(dir), Log: slog.New(slog.DiscardHandler), Configure: func(s *nodedir.Settings) {
		s.Listen = []string{"/ip4/127.0.0.1/tcp/0"}
	}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Close() })
	return d
}

func TestAPortIsTriedAgainAndReplacedIfTaken(t *testing.T) {
	dir := t.TempDir()
	d := start(t, dir)
	was := d.API
	if err := d.Close(); err != nil {
		t.Fatal(err)
	}
	// If this fails, another test's socket has taken the port, which serves as well.
	if squatter, err := net.Listen("tcp", strings.TrimPrefix(was, "http://")); err == nil {
		defer func() { _ = squatter.Close() }()
	}
	if got, err := nodedir.Dir(dir).Daemon(); err == nil {
		t.Errorf("commands would still be sent to %s", got)
	}
	d = start(t, dir)
	if got, err := nodedir.Dir(dir).Daemon(); err != nil || got != d.API {
		t.Errorf("commands go to %s, %v; the daemon is at %s", got, err, d.API)
	}

	settings, _ := nodedir.Dir(dir).Settings()
	again := &ports{earlier: settings.Bound, bound: map[string]string{}}
	_ = again.bind("api", defaultAPI, func(addr string) (string, error) {
		if "http://"+addr != d.API {
			t.Errorf("the next start would try %s, not %s", addr, d.API)
		}
		return addr, nil
	})
}

func TestSecretsAreTheOwnersAlone(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	dir := t.TempDir()
	start(t, dir)
	for _, name := range []string{"key.pem", "token", "store"} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s: %v, %v", name, info.Mode(), err)
		}
	}
}

func TestALaterFormatIsRefusedWithNoFileTouched(t *testing.T) {
	dir := t.TempDir()
	// What is open to others would be mended in a directory of this release.
	if err := errors.Join(start(t, dir).Close(), os.Chmod(filepath.Join(dir, "key.pem"), 0o644), os.Remove(filepath.Join(dir, "lock")),
		os.WriteFile(filepath.Join(dir, "store", "valid-format"), []byte("2\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	list := func() (listing string) {
		_ = filepath.Walk(dir, func(path string, info os.FileInfo, _ error) error {
			listing += fmt.Sprintln(path, info.Mode(), info.Size(), info.ModTime())
			return nil
		})
		return listing
	}
	before := list()
	if _, err := Start(Options{Dir: nodedir.Dir(dir)}); err == nil || !strings.Contains(err.Error(), "upgrade valid") || list() != before {
		t.Errorf("got %v, and\n%s\nbecame\n%s", err, before, list())
	}
}
