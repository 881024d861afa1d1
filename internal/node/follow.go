package node

import (
	"context"
	"errors"
	"time"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
)

const (
	// retrySync is the first wait after a sync that reached nobody.
	retrySync = 250 * time.Millisecond
	// A push may have gone by an outdated lookup, so a round that was entered by
	// one is synced when it first falls still, and in any case a little later.
	stillFor, checkAfter = 3 * time.Second, 30 * time.Second
)

func (n *Node) backOff(wait time.Duration) time.Duration { return min(2*wait, n.poll, renewal) }

// follow keeps a round in sync, and meets its deadlines, for as long as the
// node has a part to play in it. It returns the round's watch if that is new. A
// caller that is about to register it by a push says so, and spares the first sync.
func (n *Node) follow(request chain.CID, pushing bool) *dht.Watch {
	r := n.rounds.acquire(request)
	r.mu.Lock()
	already := r.followed
	r.followed = true
	r.mu.Unlock()
	if already {
		n.rounds.release(r)
		return nil
	}

	watch := n.dht.Watch(harmony.RoundBasis(request))
	started := n.spawn(func() {
		defer n.rounds.release(r)
		defer watch.Stop()
		err := n.keepInSync(n.ctx, r, watch, pushing, func() (chain.Time, bool, error) {
			due, more := r.Due(r.me, now())
			if more {
				return due, true, nil
			}
			r.followed = false
			n.convened.release(request)
			return 0, false, n.store.Unfollow(request)
		})
		if err != nil && n.ctx.Err() == nil {
			n.log.Error("stopped following a round until the next start", "request", request, "error", err)
		}
	})
	if !started {
		watch.Stop()
		n.rounds.release(r)
	}
	return watch
}

// observe is keepInSync for a reader, whether or not the node follows the round.
func (n *Node) observe(ctx context.Context, r *round, next func() (chain.Time, bool, error)) error {
	watch := n.dht.Watch(harmony.RoundBasis(r.request))
	defer watch.Stop()
	return n.keepInSync(ctx, r, watch, r.isFollowed(), next)
}

// keepInSync watches a round until next, which is called with the round locked
// after each change, says that there is no more to wait for. The holders push
// what is new. It syncs at first, unless they are pushing already, and then only
// when they change, at the time that next returns, and now and then in case a
// push was lost.
func (n *Node) keepInSync(ctx context.Context, r *round, watch *dht.Watch, pushed bool, next func() (due chain.Time, more bool, err error)) error {
	renew := time.NewTicker(renewal)
	defer renew.Stop()
	var still, check <-chan time.Time
	if pushed {
		still, check = time.After(stillFor), time.After(checkAfter)
	}
	for retry, overdue := retrySync, retrySync; ; pushed = false {
		started := time.Now()
		poll, earliest := started.Add(n.poll), started
		sync := func(p dht.Patience) error { return watch.Sync(ctx, 0, p) }
		if pushed || errors.Join(n.syncRound(r, sync), n.openEscrows(ctx, r)) == nil {
			retry = retrySync
		} else {
			poll, earliest = time.Now().Add(retry), time.Now().Add(retry)
			retry = n.backOff(retry)
		}

		for current := true; current; {
			due, more, changed, err := n.peek(r, next)
			if err != nil || !more {
				return err
			}
			wake := poll
			if !pushed && due < chain.At(started) {
				// The sync did not settle it, as when the node may not sign.
				due, overdue = now().Add(overdue), n.backOff(overdue)
			}
			if due.UTC().Before(poll) {
				wake = due.UTC()
			}
			select {
			case <-changed:
				if still != nil {
					still = time.After(stillFor)
				}
			case <-still:
				watch.LookAfresh()
				still, current = nil, false
			case <-check:
				watch.LookAfresh()
				still, current = nil, false
			case <-renew.C:
				current = !watch.IsAstray() && watch.Renew(ctx, 0) == nil
			case <-watch.Stale():
				current = false
			case <-time.After(max(time.Until(wake), time.Until(earliest))):
				current = false
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
}

func (n *Node) peek(r *round, next func() (chain.Time, bool, error)) (due chain.Time, more bool, changed <-chan struct{}, err error) {
	err = n.look(r, func() (err error) {
		if changed = r.changed; r.Round == nil {
			return errUnknownRound
		}
		due, more, err = next()
		return err
	})
	return due, more, changed, err
}

// syncRound runs sync, and then does what is due in the round.
func (n *Node) syncRound(r *round, sync func(dht.Patience) error) error {
	started, patience := now(), dht.Hasty
	r.mu.Lock()
	if n.load(r) == nil && r.Round != nil && r.OwesClose(n.agent, started) && started >= r.Terms().CommitBy {
		// A Close is final, so it hears slow holders out. It has over a skew to spare.
		patience = dht.Patience(n.rules.Skew.Duration() / 2)
	}
	r.mu.Unlock()
	syncErr := sync(patience)
	_, err := n.advance(r, func(s *step) error {
		if syncErr == nil {
			s.me.SyncedAt = max(s.me.SyncedAt, started)
		}
		return nil
	})
	if err != nil {
		n.log.Error("cannot do what is due in a round", "request", r.request, "error", err)
	}
	return errors.Join(syncErr, err)
}
