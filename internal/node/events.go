package node

import (
	"context"
	"errors"
	"io"
	"sync"

	"example.org/valid/chain"
	"example.org/valid/harmony"
)

// maxPending is how many changed rounds a Feed remembers for its reader.
const maxPending = 4096

// ErrTooSlow ends a Feed whose reader has fallen too far behind.
var ErrTooSlow = errors.New("more rounds changed than this reader kept up with: list them, and subscribe again")

// A Feed tells one reader of rounds as they change. It queues their names and
// not their states, so a slow reader skips to the latest and holds nobody up.
type Feed struct {
	node *Node
	// single is set for the Feed of one round, and ended once that has been shown to end.
	single, ended bool
	stop          func()

	mu      sync.Mutex
	queue   []chain.CID
	queued  map[chain.CID]bool
	failure error
	wake    chan struct{}
}

func (n *Node) newFeed() *Feed {
	return &Feed{node: n, queued: map[chain.CID]bool{}, wake: make(chan struct{}, 1)}
}

// feeds are the open Feeds of all rounds.
type feeds struct{ open sync.Map }

func (fs *feeds) changed(request chain.CID) {
	for f := range fs.open.Range {
		f.(*Feed).add(request, nil)
	}
}

// Events returns a Feed of each round that gains an action at this node, and of
// each request that it hears announced. The caller closes it.
func (n *Node) Events() *Feed {
	f := n.newFeed()
	n.feeds.open.Store(f, nil)
	f.stop = func() { n.feeds.open.Delete(f) }
	return f
}

// EventsOf returns a Feed of one round, from its present state to its end,
// whether or not this node has a part in it. ctx bounds only the search for the
// round. The caller closes the Feed.
func (n *Node) EventsOf(ctx context.Context, target chain.CID) (*Feed, error) {
	sought, err := n.find(ctx, target, unlessComplete)
	if err != nil {
		return nil, err
	}
	r, f := sought.round, n.newFeed()
	f.single = true
	f.add(r.request, nil)

	following, cancel := context.WithCancel(n.ctx)
	var running sync.WaitGroup
	if phase, _ := n.phase(sought); !phase.Ended() {
		running.Go(func() {
			f.add(r.request, n.observe(following, r, func() (chain.Time, bool, error) {
				f.add(r.request, nil)
				return r.nextDeadline(), !r.Phase(r.now()).Ended(), nil
			}))
		})
	}
	f.stop = func() {
		cancel()
		running.Wait()
		n.rounds.release(r)
	}
	return f, nil
}

// nextDeadline is when the round's phase may next change with no new action.
func (r *round) nextDeadline() chain.Time {
	if commitBy := r.Terms().CommitBy; now() <= commitBy {
		return commitBy + 1
	}
	return r.endsAt()
}

// add notes that a round has changed, or that the Feed has failed. It never blocks.
func (f *Feed) add(request chain.CID, failure error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.failure != nil || failure == nil && f.queued[request]:
	case failure != nil:
		f.failure = failure
	case len(f.queue) == maxPending:
		f.failure = ErrTooSlow
	default:
		f.queue, f.queued[request] = append(f.queue, request), true
	}
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

// take returns the round that has waited longest, or zero.
func (f *Feed) take() (request chain.CID, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.failure == nil && len(f.queue) > 0 {
		request, f.queue = f.queue[0], f.queue[1:]
		delete(f.queued, request)
	}
	return request, f.failure
}

// Next waits for a round to change, and returns it as it now stands, which may
// be as it was last returned. It returns io.EOF once a Feed's one round has
// ended. If ctx ends first, the Feed can still be read.
func (f *Feed) Next(ctx context.Context) (RoundView, error) {
	for !f.ended {
		request, err := f.take()
		if err != nil {
			return RoundView{}, err
		}
		if request.IsZero() {
			select {
			case <-f.wake:
				continue
			case <-ctx.Done():
				return RoundView{}, ctx.Err()
			}
		}
		if view, err := f.node.heard(request); !errors.Is(err, errUnknownRound) {
			f.ended = f.single && view.Phase.Ended()
			return view, err
		}
	}
	return RoundView{}, io.EOF
}

// Close ends the Feed.
func (f *Feed) Close() { f.stop() }

// heard returns a round as this node holds it, or as it was announced. It asks
// no peer and stores nothing, so a reader cannot make the node hold every request.
func (n *Node) heard(request chain.CID) (view RoundView, err error) {
	r := n.rounds.acquire(request)
	defer n.rounds.release(r)
	err = n.view(r, func() (err error) {
		shown := r
		if r.Round == nil {
			announcement, ok := n.announced.Peek(request)
			if !ok {
				return errUnknownRound
			}
			shown = &round{me: harmony.Actor{Agent: n.agent}}
			if shown.Round, err = n.rules.NewRound(announcement); err != nil {
				return errUnknownRound
			}
		}
		view = viewOf(shown, shown.Fullest(shown.now()))
		return nil
	})
	return view, err
}
