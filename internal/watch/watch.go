// Package watch is an unattended validator: it finds the requests that it was
// told to accept, and takes each from its deposit to a sealed verdict.
package watch

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"os/exec"
	"sync"
	"time"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/node"
	"example.org/valid/internal/nodedir"
	"example.org/valid/internal/runner"
)

const (
	// retryAfter is how long a request rests when it failed before an offer was made.
	retryAfter = 15 * time.Minute
	// maxOffers bounds the offers that wait for a convener, and so the seats that can come at once.
	maxOffers = 8
)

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
	// Every is the longest pause between looks.
	Every time.Duration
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

// Run works until ctx ends, which is no error. It leaves no offer behind, since
// nobody would be there to fill its seat.
func (w *Watcher) Run(ctx context.Context) (Tally, error) {
	if _, err := exec.LookPath(w.Argv[0]); err != nil {
		return w.tally, fault.Invalid.Errorf("%w: check the command's path, and that it is executable", err)
	}
	if _, err := w.Dir.Daemon(); err != nil && w.Once {
		return w.tally, err
	}
	identity, err := ask(ctx, w, (*api.Client).Identity)
	if err != nil {
		return w.tally, unlessStopped(ctx, err)
	}
	if w.space, err = openWorkspace(w.Into, identity.Agent); err != nil {
		return w.tally, err
	}
	defer w.space.close()
	w.resting = map[chain.CID]time.Time{}
	w.Log.Info("watching", "folder", w.space.path)
	if w.Once {
		err = unlessStopped(ctx, w.look(ctx))
	} else {
		w.keepLooking(ctx)
	}
	_, unsettled := w.settleAll(ctx, withdrawOffers)
	return w.tally, cmp.Or(err, unsettled)
}

func unlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (w *Watcher) keepLooking(ctx context.Context) {
	news := make(chan struct{}, 1)
	var listening sync.WaitGroup
	defer listening.Wait()
	listening.Go(func() { w.listen(ctx, news) })
	for ctx.Err() == nil {
		if err := unlessStopped(ctx, w.look(ctx)); err != nil {
			w.Log.Warn("will look again", "error", err)
		}
		select {
		case <-news:
			// A look asks peers, so a stream of requests must not set its pace.
			pause(ctx, reconnectPause)
		case <-time.After(w.Every):
		case <-ctx.Done():
		}
	}
}

// look fills the seats that earlier offers have brought, and then works through
// the open requests. It takes on none while one is unsettled or still on disk.
func (w *Watcher) look(ctx context.Context) error {
	waiting, err := w.settleAll(ctx, keepOffers)
	for _, r := range waiting {
		if err == nil && r.Standing == harmony.Seated {
			if err = w.space.set(r.Request, started); err == nil {
				err = cmp.Or(w.validate(ctx, r), ctx.Err())
			}
		}
	}
	if err != nil {
		return err
	}
	maps.DeleteFunc(w.resting, func(_ chain.CID, until time.Time) bool { return time.Now().After(until) })
	for cursor, more := "", true; more; more = cursor != "" {
		list, err := ask(ctx, w, func(c *api.Client, ctx context.Context) (node.RoundList, error) {
			return c.Requests(ctx, w.onlyDiscipline(), cursor)
		})
		if err != nil {
			return err
		}
		for _, r := range list.Rounds {
			if _, rests := w.resting[r.Request]; rests || !w.accepts(r) || w.space.has(r.Request, offered) {
				continue
			}
			if open, err := w.space.requests(); err != nil || len(open) >= maxOffers {
				return err
			}
			if err := cmp.Or(w.validate(ctx, r), ctx.Err()); err != nil {
				return err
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
