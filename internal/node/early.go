package node

import (
	"context"
	"errors"
	"slices"
	"time"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
)

// In a quick round a value often overtakes another author's action that it rests
// on. To wait a moment for that costs less than to have it sent twice. The wait
// ends with a lull in what peers send: until then, it may be queued behind the rest.
const (
	maxEarly     = 32
	lull         = 250 * time.Millisecond
	maxEarlyWait = 2 * time.Second
)

func (a *arrival) isEarly() bool {
	_, isMissing := errors.AsType[*harmony.MissingError](a.refusal)
	return isMissing || errors.Is(a.refusal, errUnknownRound)
}

// expects reports whether the batch may wait for more of a round: its sender is
// patient, and every author in the round sends to this node.
func (b *batch) expects(s *step) bool {
	return !slices.ContainsFunc(b.items, func(item dht.Item) bool { return !item.Patient }) &&
		(s.Round != nil && s.Involves(s.me) || s.node.dht.IsHolder(harmony.RoundBasis(s.request)))
}

// keepEarly has the round try those of arrivals again that are early, whenever it
// gains something. It reports whether it had room. If so, awaitEarly must follow.
func (r *round) keepEarly(arrivals []*arrival) bool {
	early := slices.DeleteFunc(slices.Clone(arrivals), func(a *arrival) bool { return !a.isEarly() })
	if len(r.early)+len(early) > maxEarly {
		return false
	}
	r.early = append(r.early, early...)
	return true
}

// awaitEarly returns once none of arrivals is early, or ctx has ended.
func (r *round) awaitEarly(ctx context.Context, arrivals []*arrival) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waitWhile(ctx, func() bool { return slices.ContainsFunc(arrivals, (*arrival).isEarly) })
	r.early = slices.DeleteFunc(r.early, func(a *arrival) bool { return slices.Contains(arrivals, a) })
}

// awaitRecord returns once the node has derived a record, or ctx has ended.
func (r *round) awaitRecord(ctx context.Context, record chain.CID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waitWhile(ctx, func() bool { return !r.records[record] })
}

// waitWhile lets go of r.mu, which the caller holds, between the round's changes.
func (r *round) waitWhile(ctx context.Context, waiting func() bool) {
	for waiting() && ctx.Err() == nil {
		changed := r.changed
		r.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		r.mu.Lock()
	}
}

// await calls wait with a context that ends at the lull. A batch has one such
// time for all its waits. The rest of it is not held up for long meanwhile.
func (b *batch) await(wait func(context.Context)) error {
	if b.waitingSince.IsZero() {
		b.waitingSince = time.Now()
	}
	ctx, cancel := context.WithDeadline(b.node.ctx, b.waitingSince.Add(maxEarlyWait))
	defer cancel()
	b.node.atLull(ctx, b.waitingSince, cancel)
	waited := make(chan struct{})
	go func() {
		defer close(waited)
		wait(ctx)
	}()
	defer func() { <-waited }()
	if b.canWait() {
		select {
		case <-waited:
			return nil
		case <-time.After(time.Until(b.waitingSince.Add(lull))):
		}
	}
	return b.sendSteps()
}

// atLull calls end at the first lull after since, or once ctx has ended.
func (n *Node) atLull(ctx context.Context, since time.Time, end func()) {
	left := lull - min(time.Since(since), time.Since(time.UnixMilli(n.lastBatch.Load())))
	if left <= 0 || ctx.Err() != nil {
		end()
		return
	}
	time.AfterFunc(left, func() { n.atLull(ctx, since, end) })
}
