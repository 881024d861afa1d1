//go:build unix

package runner

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.org/valid/internal/fault"
)

func TestRunPassesEverythingAsItIs(t *testing.T) {
	t.Setenv("INHERITED", "kept")
	t.Setenv("SEED", "old")
	var stdout, stderr strings.Builder
	job := Job{
		Argv: []string{"sh", "-c", `cat - here; echo "$1 $SEED $INHERITED" >&2`, "sh", "$(id) *"},
		Dir:  t.TempDir(), Env: []string{"SEED=7"}, Stdin: strings.NewReader("in "), Stdout: &stdout, Stderr: &stderr,
	}
	check(os.WriteFile(filepath.Join(job.Dir, "here"), []byte("dir"), 0o600))
	if err := Run(t.Context(), job); err != nil || stdout.String() != "in dir" || stderr.String() != "$(id) * 7 kept\n" {
		t.Errorf("got %v, %q, %q", err, &stdout, &stderr)
	}
}

func TestRunFailures(t *testing.T) {
	run := func(argv ...string) error { return Run(t.Context(), Job{Argv: argv, Dir: t.TempDir()}) }
	wantError(t, run(), fault.Invalid, "no command")
	wantError(t, run("./missing"), fault.Invalid, "cannot start")
	wantError(t, run("sh", "-c", "exit 7"), fault.Unavailable, "exit status 7")
	wantError(t, run("sh", "-c", "kill -9 $$"), fault.Unavailable, "was killed")
}

func TestRunInterrupts(t *testing.T) {
	for trap, c := range map[string]struct {
		grace  time.Duration
		output string
	}{
		"echo tidied; exit 0": {time.Minute, "ready\ntidied\n"},
		"":                    {time.Millisecond, "ready\n"},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		var output strings.Builder
		err := Run(ctx, Job{
			Argv:  []string{"sh", "-c", "trap '" + trap + "' INT; echo ready; while :; do :; done"},
			Grace: c.grace,
			Stdout: writerFunc(func(p []byte) (int, error) {
				cancel()
				return output.Write(p)
			}),
		})
		cancel()
		wantError(t, err, fault.Unavailable, "interrupted")
		if output.String() != c.output {
			t.Errorf("trap %q: got %q", trap, &output)
		}
	}
}

// pipe returns a pipe whose reader sees the end only when every process that
// was given the writer has gone.
func pipe(t *testing.T) (*bufio.Reader, *os.File) {
	r, w, err := os.Pipe()
	check(err)
	t.Cleanup(func() { _, _ = r.Close(), w.Close() })
	check(r.SetReadDeadline(time.Now().Add(time.Minute)))
	return bufio.NewReader(r), w
}

func wantRest(t *testing.T, output io.Reader, want string) {
	t.Helper()
	if rest, err := io.ReadAll(output); err != nil || string(rest) != want {
		t.Errorf("the output ends with %q (%v), want %q", rest, err, want)
	}
}

const (
	// A shell's background jobs ignore interrupts.
	stubbornGrandchild = `(echo ready; exec sleep 120) & `
	tidyGrandchild     = `sh -c 'trap "echo tidied; exit" INT; echo ready; while :; do :; done'; :`
)

func TestAnInterruptStopsGrandchildren(t *testing.T) {
	for script, c := range map[string]struct {
		grace time.Duration
		rest  string
	}{
		stubbornGrandchild + "wait": {time.Millisecond, ""},
		tidyGrandchild:              {30 * time.Second, "tidied\n"},
	} {
		output, w := pipe(t)
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			defer cancel()
			_, _ = output.ReadString('\n')
		}()
		wantError(t, Run(ctx, Job{Argv: []string{"sh", "-c", script}, Stdout: w, Grace: c.grace}), fault.Unavailable, "interrupted")
		check(w.Close())
		wantRest(t, output, c.rest)
	}
}

func TestAFailureStopsGrandchildren(t *testing.T) {
	output, w := pipe(t)
	err := Run(t.Context(), Job{Argv: []string{"sh", "-c", "sleep 120 & exit 7"}, Stdout: w, Grace: time.Millisecond})
	wantError(t, err, fault.Unavailable, "exit status 7")
	check(w.Close())
	wantRest(t, output, "")
}

func TestAKilledCallerLeavesNoCommandRunning(t *testing.T) {
	if os.Getenv("BE_THE_CALLER") != "" {
		t.Fatal(Run(t.Context(), Job{Argv: []string{"sh", "-c", stubbornGrandchild + "wait"}, Stdout: os.Stdout, Grace: time.Millisecond}))
	}
	output, w := pipe(t)
	caller := exec.Command(must(os.Executable()), "-test.run=^"+t.Name()+"$")
	caller.Env, caller.Stdout = append(os.Environ(), "BE_THE_CALLER=1"), w
	check(caller.Start())
	check(w.Close())
	must(output.ReadString('\n'))
	check(caller.Process.Kill())
	_ = caller.Wait()
	wantRest(t, output, "")
}
