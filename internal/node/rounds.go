package node

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sync/errgroup"

	"example.org/valid/chain"
	"example.org/valid/harmony"
)

// idleRoundsKept is how many rounds stay in memory while nobody uses them.
const idleRoundsKept = 256

// A round is the in-memory copy of what the store holds about one request.
type round struct {
	request chain.CID
	// users is guarded by rounds.mu.
	users int
	// wanted counts the owner's calls that are joining the round.
	wanted atomic.Int32

	mu     sync.Mutex
	loaded bool
	// Round is nil while the request is unknown.
	*harmony.Round
	me harmony.Actor
	// records are those on disk.
	records  map[chain.CID]bool
	followed bool
	// triedEscrows says that the beacon has been asked, with or without success.
	triedEscrows bool
	// raised counts the conflicts that have their warrants.
	raised int
	// briefed are the participants that have been sent all that the node signed.
	briefed map[chain.Agent]bool
	// heard is when a peer last brought something new.
	heard time.Time
	// early are arrivals whose senders wait to see if what they refer to comes.
	early []*arrival
	// vetting has the offers whose look-up has begun.
	vetting map[chain.CID]bool
	// changed is closed, and replaced, whenever the round gains an action or a record.
	changed chan struct{}
	judged  judgment
}

// rounds makes sure that there is one copy of each round in memory.
type rounds struct {
	mu    sync.Mutex
	inUse map[chain.CID]*round
	idle  *simplelru.LRU[chain.CID, *round]
}

func newRounds() *rounds {
	idle, _ := simplelru.NewLRU[chain.CID, *round](idleRoundsKept, nil)
	return &rounds{inUse: map[chain.CID]*round{}, idle: idle}
}

func (rs *rounds) acquire(request chain.CID) *round {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	r := rs.inUse[request]
	if r == nil {
		if r, _ = rs.idle.Peek(request); r == nil {
			r = &round{request: request, changed: make(chan struct{})}
		}
		rs.idle.Remove(request)
		rs.inUse[request] = r
	}
	r.users++
	return r
}

func (rs *rounds) release(r *round) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if r.users--; r.users == 0 {
		delete(rs.inUse, r.request)
		if r.Round != nil {
			rs.idle.Add(r.request, r)
		}
	}
}

// load reads r from the store if it has not been. The caller holds r.mu.
func (n *Node) load(r *round) error {
	if r.loaded {
		return nil
	}
	r.Round, r.records = nil, map[chain.CID]bool{}
	r.me = harmony.Actor{Agent: n.agent, Convenes: n.convene, Vetted: map[chain.CID]bool{}}
	r.raised, r.vetting, r.briefed = 0, map[chain.CID]bool{}, map[chain.Agent]bool{}
	// In order of arrival, since a Close cites the commitments seen first.
	values, err := n.store.Arrivals(harmony.RoundBasis(r.request))
	for i := 0; i < len(values) && err == nil; i++ {
		err = n.restore(r, values[i])
	}
	if err == nil && r.Round != nil {
		var sealErr error
		var records []chain.CID
		r.me.Sealed, sealErr = n.store.Seal(r.request)
		records, err = n.store.Records(r.request)
		err = errors.Join(err, sealErr)
		for _, c := range records {
			r.records[c] = true
		}
	}
	if err != nil {
		return fmt.Errorf("loading round %s: %w", r.request, err)
	}
	r.loaded = true
	return nil
}

func (n *Node) restore(r *round, data []byte) error {
	a, err := n.rules.Decode(data)
	switch {
	case err != nil:
	case r.Round == nil:
		r.Round, err = n.rules.NewRound(a)
	default:
		err = r.Restore(a)
	}
	return err
}

// look calls read with the round locked. What read sees must not leave the node.
func (n *Node) look(r *round, read func() error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := n.load(r); err != nil {
		return err
	}
	return read()
}

// view is look, but what read saw is on disk when it returns, and may be shown to others.
func (n *Node) view(r *round, read func() error) error {
	if err := n.look(r, read); err != nil {
		return err
	}
	return n.store.Sync()
}

func (r *round) isFollowed() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.followed
}

// inParallel does network-bound work on each element, a few at a time.
func inParallel[T any](list []T, work func(T) error) error {
	var group errgroup.Group
	group.SetLimit(8)
	for _, element := range list {
		group.Go(func() error { return work(element) })
	}
	return group.Wait()
}

// inParallelUpTo is inParallel for each index below n.
func inParallelUpTo(n int, work func(i int) error) error {
	indexes := make([]int, n)
	for i := range indexes {
		indexes[i] = i
	}
	return inParallel(indexes, work)
}
