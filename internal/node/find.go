package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
	"example.org/valid/internal/fault"
)

// found is the round that a CID belongs to. The finder releases it.
type found struct {
	*round
	// record is set if the CID named a record. It is not yet confirmed.
	record []byte
	// stale says why the holders could not be asked, if they could not.
	stale error
}

// A resync says when a round that the node holds is synced again.
type resync int

const (
	unlessComplete resync = iota
	// unlessFollowed is for one who goes on to watch the round: it also trusts the node's follower.
	unlessFollowed
	// unlessSeating is for one who joins: it also trusts one holder's word that
	// seats are free, since the convener has the last.
	unlessSeating
	// always is for an audit: proof of cheating can come after the record.
	always
)

// A lead is the value that a CID names, and how it was come by.
type lead struct {
	data []byte
	// synced says that it came with its whole round.
	synced bool
	// from has the peer that gave it by its CID, if the round's holders did not.
	from []peer.ID
}

// find returns the round of a request or a record, up to date with its holders.
func (n *Node) find(ctx context.Context, target chain.CID, when resync) (found, error) {
	if err := n.Ready(ctx); err != nil {
		return found{}, err
	}
	r := n.rounds.acquire(target)
	if when == unlessFollowed && r.isFollowed() || when == unlessSeating && n.isSeating(ctx, r) {
		return found{round: r}, nil
	}
	n.rounds.release(r)
	l, err := n.fetch(ctx, target)
	if err != nil {
		return found{}, err
	}
	return n.findFrom(ctx, l, when)
}

const (
	// recently is how long after a round's last news a node trusts it to be current.
	recently = time.Second
	// oneHolderWait is how long the nearest holder has to answer, before all are asked.
	oneHolderWait = 500 * time.Millisecond
)

// isSeating reports whether a round takes offers, and has none of this node's.
func (n *Node) isSeating(ctx context.Context, r *round) bool {
	r.mu.Lock()
	current := time.Since(r.heard) < recently
	r.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, oneHolderWait)
	defer cancel()
	if !current && n.dht.Sync(ctx, dht.Query{Basis: harmony.RoundBasis(r.request), Nearest: 1}) != nil {
		return false
	}
	_, seating, _, err := n.peek(r, func() (chain.Time, bool, error) {
		return 0, r.Phase(r.now()) == harmony.PhaseSeating && r.Standing(n.agent) == harmony.Outside, nil
	})
	return seating && err == nil
}

// fetch looks for target here, then as a request at its round's holders, then
// at the holders of its CID, and last at the round's slow and former holders.
func (n *Node) fetch(ctx context.Context, target chain.CID) (l lead, err error) {
	if l.data, err = n.store.Get(target); l.data != nil || err != nil {
		return l, err
	}
	var unasked error
	asRequest := func(q dht.Query) bool {
		q.Basis = harmony.RoundBasis(target)
		unasked = n.dht.Sync(ctx, q)
		l.data, err = n.store.Get(target)
		l.synced = l.data != nil
		return l.synced || err != nil
	}
	if asRequest(dht.Query{}) {
		return l, err
	}
	if data, from, err := n.dht.Get(ctx, target); err == nil {
		return lead{data: data, from: []peer.ID{from}}, nil
	}
	if asRequest(dht.Query{Patience: dht.Patient, Former: true}) {
		return l, err
	}
	if full := n.nearlyFull(); full != nil && ctx.Err() == nil {
		return l, fmt.Errorf("%s is not held here, and cannot be fetched: %w", target, full)
	}
	return l, notFound(target, cmp.Or(unasked, ctx.Err()))
}

func (n *Node) findFrom(ctx context.Context, l lead, when resync) (found, error) {
	f, err := n.open(l.data)
	if err != nil {
		return f, err
	}
	sync := func(q dht.Query) {
		f.stale = n.syncRound(f.round, func(p dht.Patience) error {
			q.Basis, q.Also, q.Patience = harmony.RoundBasis(f.request), l.from, max(q.Patience, p)
			return n.dht.Sync(ctx, q)
		})
	}
	if phase, _ := n.phase(f); !l.synced && (when == always || phase != harmony.PhaseComplete) {
		sync(dht.Query{})
	}
	_ = n.openEscrows(ctx, f.round) // until it has, the round shows as unfinished
	phase, err := n.phase(f)
	if f.stale == nil && (phase == "" || phase == harmony.PhaseLapsed || l.from != nil && !phase.Ended()) {
		// The quickest holders may have less than there is.
		sync(dht.Query{Patience: dht.Patient, Former: true})
		_ = n.openEscrows(ctx, f.round)
		_, err = n.phase(f)
	}
	if err != nil {
		n.rounds.release(f.round)
		return found{}, errors.Join(err, f.stale)
	}
	return f, nil
}

var errNotTaken = errors.New("the round cannot be fetched")

// open returns the round of a record's or request's bytes.
func (n *Node) open(data []byte) (found, error) {
	if harmony.IsRecord(data) {
		record, err := harmony.DecodeRecord(data)
		if err != nil {
			return found{}, fault.Invalid.Wrap(err)
		}
		return found{round: n.rounds.acquire(record.Request), record: data}, nil
	}
	request, err := n.parse(data)
	if err == nil {
		_, err = n.rules.NewRound(request) // which says what it is, if not a request
	}
	if err != nil {
		return found{}, fault.Invalid.Wrap(err)
	}
	receipts, err := n.hold("", []dht.Item{{Data: data, Bases: []chain.Hash{harmony.RoundBasis(request.CID)}}})
	if err != nil {
		return found{}, err
	}
	if refusal := receipts[0].Refused; refusal != "" {
		return found{}, fmt.Errorf("%w: %s", errNotTaken, refusal)
	}
	return found{round: n.rounds.acquire(request.CID)}, nil
}

// phase fails unless the round is held, and gives the record that was asked for.
func (n *Node) phase(f found) (harmony.Phase, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := n.load(f.round); err != nil {
		return "", err
	}
	if _, err := f.result(); err != nil {
		return "", err
	}
	return f.Phase(f.now()), nil
}

func notFound(target chain.CID, cause error) error {
	if cause == nil {
		return fault.NotFound.Errorf("%s was not found here or at its holders: check the CID, and that this node is on its network", target)
	}
	return fault.NotFound.Errorf("%s is not held here, and its holders could not be asked: %w", target, cause)
}

// result returns the record that was asked for: the one named, or else the
// round's fullest, or nil. The caller has the round locked.
func (f found) result() (*harmony.Result, error) {
	if f.record != nil {
		result, err := f.confirm(f.record)
		if err != nil {
			return nil, fault.NotFound.Errorf("record %s cannot be confirmed from what its holders have: %w", chain.Sum(f.record), err)
		}
		return result, nil
	}
	return f.Fullest(f.now()), nil
}

// read finds target's round, and calls show with it locked and with the record
// that target asks for, which is nil if the round has none.
func (n *Node) read(ctx context.Context, target chain.CID, when resync, show func(found, *harmony.Result) error) error {
	f, err := n.find(ctx, target, when)
	if err != nil {
		return err
	}
	defer n.rounds.release(f.round)
	return n.show(f, show)
}

func (n *Node) show(f found, show func(found, *harmony.Result) error) error {
	return n.view(f.round, func() error {
		result, err := f.result()
		if err != nil {
			return err
		}
		return show(f, result)
	})
}
