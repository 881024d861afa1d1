package main

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"example.org/valid/testnet"
)

func TestUIKeepsItsLinkOutOfArguments(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the stand-in is for xdg-open")
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	cluster := &testnet.Cluster{Root: t.TempDir(), Network: testnet.NewNetwork()}
	defer func() { must(cluster.Close()) }()
	n, err := cluster.Add(t.Context(), nil)
	must(err)

	// The stand-in writes its arguments to a pipe, so reading that waits for it.
	bin := t.TempDir()
	arguments := filepath.Join(bin, "arguments")
	must(exec.Command("mkfifo", arguments).Run())
	must(os.WriteFile(filepath.Join(bin, "xdg-open"), []byte("#!/bin/sh\nprintf %s \"$*\" >'"+arguments+"'\n"), 0o700))
	ui := func(display string) (link, said string) {
		var stderr strings.Builder
		cmd := exec.Command("valid", "ui", "--dir", string(n.Dir))
		cmd.Env, cmd.Stderr = append(os.Environ(), "PATH="+bin, "DISPLAY="+display, "WAYLAND_DISPLAY=", "GORACE=atexit_sleep_ms=0"), &stderr
		stdout, err := cmd.Output()
		must(err)
		return strings.TrimSpace(string(stdout)), stderr.String()
	}
	if _, said := ui(""); !strings.Contains(said, "no display") {
		t.Fatalf("with no display it says %q", said)
	}
	link, said := ui(":0")
	if !strings.Contains(said, "Opening a browser") {
		t.Fatalf("with a display it says %q", said)
	}
	opened, err := os.ReadFile(arguments)
	must(err)
	info, err := os.Stat(string(opened))
	must(err)
	file, err := os.ReadFile(string(opened))
	must(err)
	if info.Mode().Perm() != 0o600 || !strings.Contains(string(file), link) {
		t.Errorf("the browser was given %s, with the mode %v: %s", opened, info.Mode(), file)
	}

	jar, _ := cookiejar.New(nil)
	resp, err := (&http.Client{Jar: jar}).Get(link)
	must(err)
	defer func() { _ = resp.Body.Close() }()
	if page, _ := io.ReadAll(resp.Body); !strings.Contains(string(page), "What is due") {
		t.Errorf("the link leads to %s", page)
	}
}
