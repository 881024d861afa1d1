package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
)

// Start joins the network in the background, and takes up the node's rounds.
func (n *Node) Start() {
	n.spawn(n.keepWarning)
	n.spawn(func() {
		n.dht.Join()
		n.keepRecovering(func() {
			close(n.ready)
			n.resume()
			if n.convene {
				n.spawn(n.keepConvening)
			}
		})
	})
}

// resume follows each of the node's rounds, and does what is due in it.
func (n *Node) resume() {
	followed, err := n.store.Followed()
	for _, request := range followed {
		r := n.rounds.acquire(request)
		_, stepErr := n.advance(r, func(s *step) error {
			s.follow = true
			return nil
		})
		n.rounds.release(r)
		err = errors.Join(err, stepErr)
	}
	if err != nil {
		n.log.Error("cannot take up the node's rounds", "error", err)
	}
}

// Ready waits until the node has tried its peers and, if it has any, compared
// its chain with theirs.
func (n *Node) Ready(ctx context.Context) error {
	for _, stage := range []chan struct{}{n.ready, n.recovered} {
		if n.hasCompared() {
			return nil
		}
		select {
		case <-stage:
		case <-ctx.Done():
		}
	}
	if !n.hasCompared() {
		return errors.New("the node is still catching up with its peers: try again in a few seconds")
	}
	return nil
}

func (n *Node) maySign() bool { return n.hasCompared() && n.Barred() == nil }

// hasCompared holds for a node with no peers: it has nobody to compare its chain with.
func (n *Node) hasCompared() bool {
	return isClosed(n.ready) && (isClosed(n.recovered) || !n.dht.HasPeers())
}

func isClosed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// CatchUp syncs each of the node's rounds once, does what is due, and tries to
// deliver it.
func (n *Node) CatchUp(ctx context.Context) error {
	if err := cmp.Or(n.Ready(ctx), n.Barred()); err != nil {
		return err
	}
	if !n.dht.HasPeers() {
		return fmt.Errorf("nothing was synced or delivered: %w", dht.ErrNoPeers)
	}
	var err error
	if n.convene {
		err = n.dht.Sync(ctx, dht.Query{Basis: harmony.ConvenerBasis(n.agent), From: uint64(now()), Patience: dht.Patient})
	}
	followed, readErr := n.store.Followed()
	err = errors.Join(err, readErr, inParallel(followed, func(request chain.CID) error {
		r := n.rounds.acquire(request)
		defer n.rounds.release(r)
		synced := n.syncRound(r, func(dht.Patience) error {
			return n.dht.Sync(ctx, dht.Query{Basis: harmony.RoundBasis(request), Patience: dht.Patient})
		})
		return errors.Join(synced, n.vetAll(ctx, r), n.openEscrows(ctx, r))
	}))
	return errors.Join(err, n.dht.Flush(ctx))
}

// Drain tries once to place what is in the outbox, as before a stop.
func (n *Node) Drain(ctx context.Context) error { return n.dht.Flush(ctx) }

// Repair hands the node's new neighbours what they lack, without the usual wait.
func (n *Node) Repair(ctx context.Context) error { return n.dht.Repair(ctx) }

// Quiet reports whether repair is done with every peer that has come.
func (n *Node) Quiet() bool { return n.dht.Quiet() }
