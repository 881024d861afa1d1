package node

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/roundtest"
	"example.org/valid/internal/store"
)

func emptyStore(t *testing.T) *store.Store {
	t.Helper()
	db, err := store.Open(t.TempDir(), slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func TestAnEarlyActionIsKeptOnlyWhileItsSenderWaits(t *testing.T) {
	script, v := roundtest.Play(t, roundtest.Options{}, harmony.Reproduced, harmony.Reproduced, harmony.Reproduced)
	db := emptyStore(t)
	n := &Node{agent: chain.NewKey().Agent(), rules: script.Rules, store: db, caps: Caps{}.orDefault()}
	r := newRounds().acquire(script.Request.CID)
	send := func(action *harmony.Action) []*arrival {
		arrivals := []*arrival{{Action: action, from: peer.ID(action.Author.PeerID())}}
		s, err := n.write(r, func(s *step) error {
			defer s.keepEarly(arrivals)
			return s.receive(arrivals)
		})
		if err != nil {
			t.Error(err)
		}
		// Or the watcher that sent the later action would not be passed the earlier.
		for _, item := range s.received {
			if a, _ := chain.Decode(item.Data); item.From != peer.ID(a.Author.PeerID()) {
				t.Errorf("the %s is put down to another sender", a.Kind)
			}
		}
		return arrivals
	}
	check := func(seat *arrival, want bool) {
		t.Helper()
		if stored, _ := db.Get(seat.CID); (stored != nil) != want || (seat.refusal == nil) != want || len(r.early) > 0 {
			t.Errorf("stored: %t, with the refusal %v, and %d still early", stored != nil, seat.refusal, len(r.early))
		}
	}
	beforeItsRequest := send(v[2].Offer)
	send(script.Request)
	r.awaitEarly(t.Context(), beforeItsRequest)
	check(beforeItsRequest[0], true)

	waitedFor := send(v[0].Grant)
	var other sync.WaitGroup
	other.Go(func() { send(v[0].Offer) })
	r.awaitEarly(t.Context(), waitedFor)
	other.Wait()
	check(waitedFor[0], true)

	givenUp := send(v[1].Grant)
	ended, end := context.WithCancel(t.Context())
	end()
	r.awaitEarly(ended, givenUp)
	send(v[1].Offer)
	check(givenUp[0], false)
}

func TestABatchWaitsUntilALullAndNoLongerThanItsLimit(t *testing.T) {
	db := emptyStore(t)
	for busyFor, want := range map[time.Duration]time.Duration{0: lull, time.Second: time.Second + lull, time.Minute: maxEarlyWait} {
		synctest.Test(t, func(t *testing.T) {
			n, began := &Node{ctx: t.Context(), store: db}, time.Now()
			for at := time.Duration(0); at <= busyFor; at += 100 * time.Millisecond {
				defer time.AfterFunc(at, func() { n.lastBatch.Store(time.Now().UnixMilli()) }).Stop()
			}
			b := &batch{node: n}
			for range 2 {
				if err := b.await(func(ctx context.Context) { <-ctx.Done() }); err != nil || time.Since(began) != want {
					t.Errorf("with peers busy for %v, it waited %v, and not %v: %v", busyFor, time.Since(began), want, err)
				}
			}
		})
	}
}
