package testnet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"example.org/valid/chain"
	"example.org/valid/internal/fault"
)

// stopTimeout is how long a daemon gets to stop before it is killed.
const stopTimeout = 10 * time.Second

// A Process is one daemon of a testnet, as testnet.json lists it.
type Process struct {
	Dir   string      `json:"dir"`
	Agent chain.Agent `json:"agent"`
	Addr  string      `json:"addr"`
	API   string      `json:"api"`
	PID   int         `json:"pid"`
}

// A Child is one run of a daemon, as a child of this process.
type Child struct {
	dir       string
	process   *os.Process
	interrupt context.CancelFunc
	// announced is closed once ready is set, or never will be.
	announced chan struct{}
	ready     announcement
	exited    chan struct{}
	exit      error
}

// An announcement is the one JSON value that a daemon prints, when it is ready or has failed.
type announcement struct {
	Agent chain.Agent
	Addrs []string
	API   string
	Error string
}

// StartChild runs `exe daemon` in dir, logging to daemon.log there, until Stop,
// Kill or the end of ctx. It does not wait for the daemon to be ready.
func StartChild(ctx context.Context, exe, dir string, flags ...string) (*Child, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fault.Invalid.Wrap(err)
	}
	c := &Child{dir: dir, announced: make(chan struct{}), exited: make(chan struct{})}
	log, err := os.OpenFile(c.logFile(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	ctx, c.interrupt = context.WithCancel(ctx)
	cmd := exec.CommandContext(ctx, exe, append([]string{"daemon", "--json", "--dir", dir}, flags...)...)
	cmd.Stderr, cmd.WaitDelay, cmd.SysProcAttr = log, stopTimeout, diesWithParent()
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		c.interrupt()
		return nil, err
	}
	c.process = cmd.Process
	go func() {
		defer close(c.exited)
		defer c.interrupt()
		if err := json.NewDecoder(stdout).Decode(&c.ready); err != nil {
			c.ready = announcement{Error: err.Error()}
		}
		close(c.announced)
		if _ = cmd.Wait(); !cmd.ProcessState.Success() {
			c.exit = fmt.Errorf("the daemon in %s ended with %s: see %s", dir, cmd.ProcessState, c.logFile())
		}
	}()
	return c, nil
}

func (c *Child) logFile() string { return filepath.Join(c.dir, "daemon.log") }

// Ready waits until the daemon has tried its peers, and describes it.
func (c *Child) Ready() (Process, error) {
	<-c.announced
	if len(c.ready.Addrs) == 0 {
		return Process{}, fmt.Errorf("the daemon in %s did not start (%s): see %s", c.dir, c.ready.Error, c.logFile())
	}
	return Process{c.dir, c.ready.Agent, c.ready.Addrs[0], c.ready.API, c.process.Pid}, nil
}

// Kill is kill -9, and returns once the process is gone. It fails if the daemon
// had ended by itself.
func (c *Child) Kill() error {
	err := c.process.Kill()
	<-c.exited
	if err != nil {
		return errors.Join(fmt.Errorf("the daemon in %s was not there to be killed: %w", c.dir, err), c.exit)
	}
	return nil
}

// Stop interrupts the daemon, waits for it, and fails unless it ended cleanly.
func (c *Child) Stop() error {
	c.interrupt()
	<-c.exited
	return c.exit
}
