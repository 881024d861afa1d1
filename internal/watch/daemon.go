package watch

import (
	"context"
	"errors"
	"time"

	"example.org/valid/internal/api"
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
