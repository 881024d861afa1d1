package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"example.org/valid/internal/fault"
)

const defaultGrace = 10 * time.Second

// A Job is a validator's own command.
type Job struct {
	// Argv is run without a shell. A bare name is looked up in PATH, and a
	// relative path in Dir.
	Argv []string
	Dir  string
	// Env holds KEY=value pairs to add to this process's environment.
	Env            []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// SharesTerminal keeps the command in our process group, since no other may
	// read the terminal. Ctrl-C then reaches its children, and Run does not.
	SharesTerminal bool
	// Grace is the time from the interrupt to the kill. The default is 10 s.
	Grace time.Duration
}

// Run runs a job, and returns nil only if it exits 0 before ctx ends. When ctx
// ends, the command is interrupted, and killed after its grace. On Unix so is
// all that it started, also when it fails or this process dies.
func Run(ctx context.Context, job Job) error {
	if len(job.Argv) == 0 {
		return fault.Invalid.Errorf("there is no command to run: give it after --")
	}
	name := job.Argv[0]
	cmd := exec.CommandContext(ctx, name, job.Argv[1:]...)
	cmd.Dir = job.Dir
	cmd.Env = append(cmd.Environ(), job.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = job.Stdin, job.Stdout, job.Stderr
	cmd.WaitDelay = cmp.Or(job.Grace, defaultGrace)

	var g *group
	if !job.SharesTerminal {
		g = newGroup(cmd, cmd.WaitDelay)
	}
	var err error
	if g != nil {
		err = runInGroup(ctx, cmd, g)
	} else {
		cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
		err = cmd.Run()
	}
	exited, hasExited := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("%q was interrupted: %w", name, ctx.Err())
	case err == nil:
		return nil
	case cmd.Process == nil:
		return fault.Invalid.Errorf("cannot start %q in %s: %w; check its path, and that it is executable", name, cmp.Or(job.Dir, "."), err)
	case hasExited && exited.Exited():
		return fmt.Errorf("%q failed: %w", name, err)
	case hasExited:
		return fmt.Errorf("%q was killed (%w): check the machine's limits on memory and time", name, err)
	case errors.Is(err, exec.ErrWaitDelay):
		return fmt.Errorf("%q ended, but left a process that holds its input or output: make it wait for what it starts", name)
	}
	return fmt.Errorf("%q lost its input or output: %w", name, err)
}

// runInGroup is cmd.Run, which leaves nothing of the group behind unless it succeeds.
func runInGroup(ctx context.Context, cmd *exec.Cmd, g *group) error {
	// Only once, since many programs take a second interrupt as an order not to tidy up.
	interrupt := sync.OnceValue(func() (killAt time.Time) {
		g.interrupt()
		return time.Now().Add(cmd.WaitDelay)
	})
	cmd.Cancel = func() error {
		interrupt()
		return nil
	}
	err := cmd.Run()
	g.release()
	if err != nil || ctx.Err() != nil {
		g.killAt(interrupt())
	}
	return err
}
