package watch

import (
	"context"
	"errors"
	"time"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/node"
	"example.org/valid/internal/nodedir"
)

const reconnectPause = 500 * time.Millisecond

// ask makes a call that is safe to repeat, and waits for a daemon that is away.
// It looks the daemon up each time, since a dead one's port may be another's.
func ask[T any](ctx context.Context, w *Watcher, call func(*api.Client, context.Context) (T, error)) (answer T, err error) {
	for said := false; ; said = true {
		var client *api.Client
		if client, err = api.Open(w.Dir); err == nil {
			bounded, cancel := context.WithTimeout(ctx, w.Patience)
			answer, err = call(client, bounded)
			cancel()
		}
		if ctx.Err() != nil || !errors.Is(err, nodedir.ErrNoDaemon) && !errors.Is(err, api.ErrNoAnswer) {
			return answer, err
		}
		if !said {
			w.Log.Warn("waiting for the daemon", "error", err)
		}
		if !pause(ctx, reconnectPause) {
			return answer, err
		}
	}
}

func (w *Watcher) round(ctx context.Context, request chain.CID) (node.RoundView, error) {
	return ask(ctx, w, func(c *api.Client, ctx context.Context) (node.RoundView, error) { return c.Round(ctx, request) })
}

// listen signals each event that may mean work. The next look finds what it misses.
func (w *Watcher) listen(ctx context.Context, news chan<- struct{}) {
	for more := true; more; more = pause(ctx, reconnectPause) {
		client, err := api.Open(w.Dir)
		if err != nil {
			continue
		}
		for view, err := range client.Events(ctx, chain.CID{}) {
			if err == nil && w.accepts(view.Summary) && (view.Phase == harmony.PhaseSeating || view.Standing == harmony.Seated) {
				select {
				case news <- struct{}{}:
				default:
				}
			}
		}
	}
}
