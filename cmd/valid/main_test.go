package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/testscript"

	"example.org/valid/testnet"
)

func TestMain(m *testing.M) {
	workFactor = 8
	testscript.Main(m, map[string]func(){"valid": main})
}

// TestScripts runs the scripts in testdata against real processes.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			// The race detector otherwise waits a second at each exit.
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			env.Values[stoppersKey{}] = stoppers{}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "take": take, "start": start, "kill9": kill9, "interrupt": interrupt, "nodes": nodes, "flip": flip,
			"guide": guide, "serve": serve, "prefix": prefix,
		},
	})
}

// exits CODE ARGS… runs valid, and checks its exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := ts.Exec("valid", args[1:]...); err != nil {
		exited, ok := errors.AsType[*exec.ExitError](err)
		if !ok {
			ts.Fatalf("%v", err)
		}
		code = exited.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// take VAR [KEY] sets a variable to the last stdout, or to one of its JSON keys.
func take(ts *testscript.TestScript, _ bool, args []string) {
	value := strings.TrimSpace(ts.ReadFile("stdout"))
	if len(args) > 1 {
		var object map[string]any
		ts.Check(json.Unmarshal([]byte(value), &object))
		if object[args[1]] == nil {
			ts.Fatalf("no %s in %s", args[1], value)
		}
		value = fmt.Sprint(object[args[1]])
	}
	ts.Setenv(args[0], value)
}

// prefix VAR CID sets a variable to the start of a CID.
func prefix(ts *testscript.TestScript, _ bool, args []string) { ts.Setenv(args[0], args[1][:20]) }

// stoppers has, by process ID, what interrupts a script's background process
// and waits for its exit.
type (
	stoppers    map[string]func()
	stoppersKey struct{}
)

// start NAME ARGS… runs valid --json in the background until the script ends,
// and returns with its JSON value as stdout, and its process ID in $NAME.
func start(ts *testscript.TestScript, _ bool, args []string) {
	ctx, cancel := context.WithCancel(context.Background())
	cmd := exec.CommandContext(ctx, "valid", append(args[1:], "--json")...)
	cmd.Dir, cmd.Env = ts.MkAbs("."), append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	stdout, err := cmd.StdoutPipe()
	ts.Check(err)
	ts.Check(cmd.Start())
	stop := sync.OnceFunc(func() {
		cancel()
		_ = cmd.Wait()
	})
	ts.Defer(stop)
	pid := strconv.Itoa(cmd.Process.Pid)
	ts.Value(stoppersKey{}).(stoppers)[pid] = stop
	var ready json.RawMessage
	ts.Check(json.NewDecoder(bufio.NewReader(stdout)).Decode(&ready))
	_, _ = ts.Stdout().Write(ready)
	ts.Setenv(args[0], pid)
}

// nodes FILE sets $AGENT0, $ADDR0, $API0, $PID0 and so on from a testnet.json.
func nodes(ts *testscript.TestScript, _ bool, args []string) {
	var listing struct{ Nodes []testnet.Process }
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &listing))
	for i, n := range listing.Nodes {
		for name, value := range map[string]any{"AGENT": n.Agent, "ADDR": n.Addr, "API": n.API, "PID": n.PID} {
			ts.Setenv(fmt.Sprint(name, i), fmt.Sprint(value))
		}
	}
}

// interrupt PID ends a process that start began. A testnet exits only after all its nodes.
func interrupt(ts *testscript.TestScript, _ bool, args []string) {
	ts.Value(stoppersKey{}).(stoppers)[args[0]]()
}

// kill9 PID DIR kills a daemon, and waits until DIR is free.
func kill9(ts *testscript.TestScript, _ bool, args []string) {
	pid, err := strconv.Atoi(args[0])
	ts.Check(err)
	process, err := os.FindProcess(pid)
	ts.Check(err)
	ts.Check(process.Kill())
	lock := flock.New(filepath.Join(ts.MkAbs(args[1]), "lock"))
	ts.Check(errors.Join(lock.Lock(), lock.Unlock()))
}

// flip FROM TO TEXT copies a file with one bit of TEXT changed.
func flip(ts *testscript.TestScript, _ bool, args []string) {
	data := []byte(ts.ReadFile(args[0]))
	data[strings.LastIndex(string(data), args[2])] ^= 1
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), data, 0o600))
}
