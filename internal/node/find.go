package node

import (
	"context"
	"errors"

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

// find returns the round of a request or a record, brought up to date with its
// holders unless it is complete.
func (n *Node) find(ctx context.Context, target chain.CID) (found, error) {
	if err := n.Ready(ctx); err != nil {
		return found{}, err
	}
	data, err := n.store.Get(target)
	if err != nil {
		return found{}, err
	}
	var further []peer.ID
	if data == nil {
		// Most targets are requests, and then the round's holders have it all.
		if f, err := n.findRound(ctx, target); fault.Of(err) != fault.NotFound {
			return f, err
		}
		var from peer.ID
		if data, from, err = n.dht.Get(ctx, target); err != nil {
			return found{}, notFound(target, err)
		}
		further = append(further, from)
	}

	if harmony.IsRecord(data) {
		record, err := harmony.DecodeRecord(data)
		if err != nil {
			return found{}, fault.Invalid.Errorf("%s: %w", target, err)
		}
		f, err := n.findRound(ctx, record.Request, further...)
		f.record = data
		return f, err
	}
	request, err := n.parse(data)
	if err == nil && request.Kind != harmony.KindRequest {
		_, err = n.rules.NewRound(request) // which says what it is instead
	}
	if err != nil {
		return found{}, fault.Invalid.Wrap(err)
	}
	return n.findRoundOf(ctx, request, further...)
}

// findRoundOf is findRound for a request that is at hand.
func (n *Node) findRoundOf(ctx context.Context, request *harmony.Action, further ...peer.ID) (found, error) {
	if _, err := n.hold("", []dht.Item{{Data: request.Bytes, Bases: []chain.Hash{harmony.RoundBasis(request.CID)}}}); err != nil {
		return found{}, err
	}
	return n.findRound(ctx, request.CID, further...)
}

func (n *Node) findRound(ctx context.Context, request chain.CID, further ...peer.ID) (found, error) {
	f := found{round: n.rounds.acquire(request)}
	basis := harmony.RoundBasis(request)
	phase, err := n.phase(f.round)
	if err == nil && (phase != harmony.PhaseComplete || len(further) > 0) {
		f.stale = n.syncRound(f.round, func() error { return n.dht.Sync(ctx, basis, 0, further...) })
		phase, err = n.phase(f.round)
	}
	if err == nil && f.stale == nil && (phase == harmony.PhaseLapsed || len(further) > 0 && !phase.Ended()) {
		// The holders have less than they might. Ask those who held it in its day.
		_ = n.dht.SyncFormer(ctx, basis)
	}
	if err == nil && phase == "" {
		err = notFound(request, f.stale)
	}
	if err != nil {
		n.rounds.release(f.round)
		return found{}, err
	}
	return f, nil
}

// phase is empty for a round whose request is unknown.
func (n *Node) phase(r *round) (phase harmony.Phase, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err = n.load(r); err == nil && r.Round != nil {
		phase = r.Phase(now())
	}
	return phase, err
}

func notFound(target chain.CID, cause error) error {
	if cause == nil || errors.Is(cause, dht.ErrNotFound) {
		return fault.NotFound.Errorf("%s was not found here or at its holders: check the CID, and that this node is on its network", target)
	}
	return fault.NotFound.Errorf("%s is not held here, and its holders could not be asked: %w", target, cause)
}

// result returns the record that was asked for: the one named, or else the
// round's fullest, or nil. The caller has the round locked.
func (f found) result() (*harmony.Result, error) {
	if f.record != nil {
		result, err := f.Confirm(f.record, now())
		if err != nil {
			return nil, fault.NotFound.Errorf("record %s cannot be confirmed from what its holders have: %w", chain.Sum(f.record), err)
		}
		return result, nil
	}
	if results := f.Results(now()); len(results) > 0 {
		return results[0], nil
	}
	return nil, nil
}

// read finds target's round, and calls show with it locked and with the record
// that target asks for, which is nil if the round has none.
func (n *Node) read(ctx context.Context, target chain.CID, show func(found, *harmony.Result) error) error {
	f, err := n.find(ctx, target)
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

// scanActions visits the actions under a basis in order, until visit returns
// false. They are on disk when it returns.
func (n *Node) scanActions(basis chain.Hash, from dht.Position, visit func(*harmony.Action) bool) (err error) {
	scanErr := n.store.Scan(basis, from, func(at dht.Position) bool {
		var data []byte
		var a *harmony.Action
		if data, err = n.store.Get(at.CID); err == nil {
			a, err = n.decode(data)
		}
		return err == nil && visit(a)
	})
	return errors.Join(err, scanErr, n.store.Sync())
}
