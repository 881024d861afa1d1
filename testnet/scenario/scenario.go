// Package scenario puts real networks through faults and load, checks that the
// promises hold, and reports what it measured.
package scenario

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"example.org/valid/internal/fault"
)

// A Scenario is one trial of a network.
type Scenario struct {
	Name, Summary string
	// run returns what it measured even if it fails, and leaves no process behind.
	run func(context.Context, Env) (Figures, error)
}

// All lists the scenarios.
var All = []Scenario{
	{"crash", "500 kill -9s under load: nothing acknowledged is lost, no chain forks, every round ends", crash},
	{"replace", "every node of ten is replaced, one each 5 s: every record is kept, at 8 copies", replace},
	{"halve", "half of 50 nodes are lost at once: every record with a copy left is back at 8", halve},
	{"flood", "one peer floods every node: honest rounds take at most twice as long", flood},
	{"namespaces", "three labs and a laptop behind NAT, through a partition and 10% loss (needs root)", namespaces},
	{"crowd", "thirty daemons behind one NAT address connect to one node and validate (needs root)", crowd},
	{"soak", "20 minutes of rounds: memory, goroutines and descriptors stay flat", soak},
	{"startup", "time to ready and idle memory, with an empty store and with 100,000 rounds", startup},
}

// Find returns the scenario of a name.
func Find(name string) (Scenario, error) {
	i := slices.IndexFunc(All, func(s Scenario) bool { return s.Name == name })
	if i < 0 {
		return Scenario{}, fault.Invalid.Errorf("there is no scenario %.40q: `valid testnet scenario` lists them", name)
	}
	return All[i], nil
}

// Env is what a scenario is given.
type Env struct {
	// Exe is the valid binary.
	Exe string
	// Root is the folder for the nodes.
	Root string
	// Short asks for a small run, in which only correctness decides.
	Short bool
	// Seed fixes the scenario's choices, though not their timing.
	Seed     uint64
	Progress io.Writer
}

var (
	// ErrMissed means that a scenario ran, and a condition or target was not met.
	ErrMissed = errors.New("the scenario failed")
	// ErrCannotRun means that this machine lacks something that a scenario needs.
	ErrCannotRun = errors.New("the scenario cannot run here")
)

// Run plays the scenario in a new folder under env.Root, which stays, or with
// no Root in a temporary one, which does not.
func (s Scenario) Run(ctx context.Context, env Env) (figures Figures, err error) {
	if env.Root == "" {
		if env.Root, err = os.MkdirTemp("", "valid-scenario-"); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(env.Root)) }()
	} else if env.Root, err = newFolder(env.Root, s.Name); err != nil {
		return nil, fault.Invalid.Errorf("%w: choose another --root", err)
	}
	figures, err = s.run(ctx, env)
	switch {
	case ctx.Err() != nil:
		err = fmt.Errorf("the scenario was cut short: %w", context.Cause(ctx))
	case err != nil && !errors.Is(err, ErrCannotRun):
		err = fmt.Errorf("%w: %w", ErrMissed, err)
	}
	return figures, err
}

func newFolder(parent, name string) (string, error) {
	folder, err := filepath.Abs(filepath.Join(parent, name))
	if err == nil {
		err = os.MkdirAll(parent, 0o700)
	}
	if err == nil {
		err = os.Mkdir(folder, 0o700)
	}
	return folder, err
}

// sized picks a scenario's full or short size.
func sized[T any](env Env, full, short T) T {
	if env.Short {
		return short
	}
	return full
}

func (e Env) say(format string, args ...any) { _, _ = fmt.Fprintf(e.Progress, format+"\n", args...) }

// target judges a figure that depends on the machine. A short run only reports a miss.
func (e Env) target(met bool, format string, args ...any) error {
	switch {
	case met:
		return nil
	case e.Short:
		e.say("A target was missed, which does not fail a short run: "+format, args...)
		return nil
	}
	return fmt.Errorf(format, args...)
}

// random returns one of the seed's independent streams.
func (e Env) random(stream uint64) *rand.Rand { return rand.New(rand.NewPCG(e.Seed, stream)) }
