//go:build unix

package runner

import (
	"context"
	"os"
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
