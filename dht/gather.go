package dht

import (
	"context"
	"errors"
	"math"
	"time"
)

// A dead peer is only found out by a timeout, and no reader should wait for
// that. Once most peers have answered, the rest get shortWait; once any has,
// longWait.
const (
	shortWait = 250 * time.Millisecond
	longWait  = 2 * time.Second
)

// Patience is the least time that a read gives every peer to answer. A slow
// peer may be the only one with a value, so absence must never be judged in haste.
type Patience time.Duration

const (
	// Hasty gives no more than shortWait and longWait.
	Hasty Patience = 0
	// Patient waits until each peer has answered or timed out.
	Patient = Patience(pullTimeout)
)

// ErrNoPeers means that the node knows no other peer to ask.
var ErrNoPeers = errors.New("this node has no peers")

// gather asks every peer at once, and returns how many succeeded and, if none
// did, why. Stragglers finish in the background.
func gather[P any](ctx context.Context, d *DHT, peers []P, patience Patience, ask func(P) error) (int, error) {
	results := make(chan error, len(peers))
	for _, p := range peers {
		if !d.spawn(func() { results <- ask(p) }) {
			results <- d.ctx.Err()
		}
	}
	return await(ctx, results, len(peers), len(peers), patience)
}

// await is gather for n calls that are under way, of which enough need succeed.
func await(ctx context.Context, results <-chan error, n, enough int, patience Patience) (succeeded int, failure error) {
	earliest := time.Now().Add(time.Duration(patience))
	failure = ErrNoPeers
	giveUp := time.NewTimer(math.MaxInt64)
	defer giveUp.Stop()
	for pending := n; pending > 0 && succeeded < enough; pending-- {
		select {
		case err := <-results:
			if err == nil {
				succeeded, failure = succeeded+1, nil
			} else if succeeded == 0 {
				failure = err
			}
		case <-giveUp.C:
			return succeeded, nil
		case <-ctx.Done():
			if succeeded == 0 {
				failure = ctx.Err()
			}
			return succeeded, failure
		}
		if succeeded >= pending-1 {
			giveUp.Reset(max(shortWait, time.Until(earliest)))
		} else if succeeded > 0 {
			giveUp.Reset(max(longWait, time.Until(earliest)))
		}
	}
	return succeeded, failure
}
