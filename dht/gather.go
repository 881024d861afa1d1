package dht

import (
	"context"
	"errors"
	"time"
)

// A dead peer is only found out by a timeout, and no reader should wait for
// that. Once most peers have answered, the rest get shortWait; once any has,
// longWait.
const (
	shortWait = 250 * time.Millisecond
	longWait  = 2 * time.Second
)

// ErrNoPeers means that the node knows no other peer to ask.
var ErrNoPeers = errors.New("this node has no peers")

// gather asks every peer at once, and returns how many succeeded and, if none
// did, why. Stragglers finish in the background.
func gather[P any](ctx context.Context, d *DHT, peers []P, ask func(P) error) (int, error) {
	results := make(chan error, len(peers))
	for _, p := range peers {
		if !d.spawn(func() { results <- ask(p) }) {
			results <- d.ctx.Err()
		}
	}
	return await(ctx, results, len(peers))
}

// await collects up to n results, with the patience that gather describes.
func await(ctx context.Context, results <-chan error, n int) (succeeded int, failure error) {
	failure = ErrNoPeers
	var giveUp <-chan time.Time
	for pending := n; pending > 0; pending-- {
		select {
		case err := <-results:
			if err == nil {
				succeeded, failure = succeeded+1, nil
			} else if succeeded == 0 {
				failure = err
			}
		case <-giveUp:
			return succeeded, nil
		case <-ctx.Done():
			if succeeded == 0 {
				failure = ctx.Err()
			}
			return succeeded, failure
		}
		if succeeded >= pending-1 {
			giveUp = time.After(shortWait)
		} else if succeeded > 0 {
			giveUp = time.After(longWait)
		}
	}
	return succeeded, failure
}
