// Package watch is an unattended validator: it finds the requests that it was
// told to accept, and takes each from its deposit to a sealed verdict.
package watch

import (
	"context"
	"errors"
	"log/slog"
	"os/exec"
	"time"

	"example.org/valid/chain"
	"example.org/valid/internal/api"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/node"
	"example.org/valid/internal/nodedir"
	"example.org/valid/internal/runner"
)

// retryAfter is how long a request rests when it failed before an offer was made.
const retryAfter = 15 * time.Minute

// A Watcher validates through the daemon that serves Dir.
type Watcher struct {
	Policy
	Dir nodedir.Dir
	// Into is where the working folder is made.
	Into string
	// Argv, Mean and ModelFile are as for a runner.Trial.
	Argv            []string
	Mean, ModelFile string
	// Fetch has the limits on a deposit.
	Fetch runner.Options
	// Every is the pause between looks, and Patience the limit on one call.
	Every, Patience time.Duration
	// Once ends Run after one look.
	Once bool
	Log  *slog.Logger

	space *workspace
	tally Tally
	// resting has the time until which a request is left alone.
	resting map[chain.CID]time.Time
}

// A Tally counts what a Watcher has done.
type Tally struct {
	Sealed    int `json:"sealed"`
	GivenBack int `json:"given_back"`
}

// Run works until ctx ends, which is no error.
func (w *Watcher) Run(ctx context.Context) (Tally, error) {
	err := w.run(ctx)
	if ctx.Err() != nil {
		err = nil
	}
	return w.tally, err
}

func (w *Watcher) run(ctx context.Context) error {
	if _, err := exec.LookPath(w.Argv[0]); err != nil {
		return fault.Invalid.Errorf("%w: check the command's path, and that it is executable", err)
	}
	if _, err := w.Dir.Daemon(); err != nil && w.Once {
		return err
	}
	identity, err := ask(ctx, w, (*api.Client).Identity)
	if err != nil {
		return err
	}
	if w.space, err = openWorkspace(w.Into, identity.Agent); err != nil {
		return err
	}
	defer w.space.close()
	w.resting = map[chain.CID]time.Time{}
	w.Log.Info("watching", "folder", w.space.path)
	for {
		err := w.look(ctx)
		if w.Once || ctx.Err() != nil {
			return err
		}
		if err != nil {
			w.Log.Warn("will look again", "error", err)
		}
		if !pause(ctx, w.Every) {
			return nil
		}
	}
}

// look works through the open requests. It takes on none while an earlier one
// is unsettled or still on disk.
func (w *Watcher) look(ctx context.Context) error {
	if err := w.settleLeftovers(ctx); err != nil {
		return err
	}
	for request, until := range w.resting {
		if time.Now().After(until) {
			delete(w.resting, request)
		}
	}
	for cursor, more := "", true; more; more = cursor != "" {
		list, err := ask(ctx, w, func(c *api.Client, ctx context.Context) (node.RoundList, error) {
			return c.Requests(ctx, w.onlyDiscipline(), cursor)
		})
		if err != nil {
			return err
		}
		for _, request := range list.Rounds {
			if _, rests := w.resting[request.Request]; !rests && w.accepts(request) {
				if err := errors.Join(w.validate(ctx, request), ctx.Err()); err != nil {
					return err
				}
			}
		}
		cursor = list.Next
	}
	return nil
}

func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
