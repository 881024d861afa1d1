package node

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
	"example.org/valid/internal/store"
)

// A node restored from a backup has lost actions that its peers hold. Signing
// without them would fork its chain, or conflict with them in their rounds.

func (n *Node) loadHead() error {
	last, err := n.latest(harmony.AgentBasis(n.agent), 0, harmony.RequestsRank, 1)
	if err != nil {
		return fmt.Errorf("reading this node's chain: %w", err)
	}
	if len(last) == 0 {
		return nil
	}
	head := last[0]
	n.source.Adopt(head.Action)
	n.startLength = head.Seq + 1
	return nil
}

// keepRecovering tries recoverChain until a peer has answered and any probation
// is over, and calls tried after the first attempt.
func (n *Node) keepRecovering(tried func()) {
	// The watch is never synced. It only tells when the chain's holders change.
	holders := n.dht.Watch(harmony.AgentBasis(n.agent))
	defer holders.Stop()
	for retry := retrySync; ; retry = n.backOff(retry) {
		err := n.recoverChain()
		if err == nil && !isClosed(n.recovered) {
			close(n.recovered)
		} else if err != nil && !errors.Is(err, dht.ErrNoPeers) && n.ctx.Err() == nil {
			n.log.Warn("cannot compare this node's chain with its peers' copies; will try again", "error", err)
		}
		err = n.serveProbation(err)
		if !isClosed(n.ready) {
			tried()
		} else if err == nil {
			n.resume()
		}
		if err == nil {
			return
		}
		select {
		case <-holders.Stale():
		case <-time.After(retry):
		case <-n.ctx.Done():
			return
		}
	}
}

// recoverChain takes back the node's later actions, and their rounds.
func (n *Node) recoverChain() error {
	basis := harmony.AgentBasis(n.agent)
	if err := n.dht.Sync(n.ctx, dht.Query{Basis: basis, From: n.startLength, Patience: dht.Patient}); err != nil {
		return err
	}
	return n.recoverRounds()
}

// recoverRounds takes back the rounds of the actions that the node has gained since its start.
func (n *Node) recoverRounds() error {
	later := map[chain.CID][]dht.Item{}
	err := n.scanChain(n.agent, dht.Position{Rank: n.startLength}, func(a *harmony.Action) bool {
		if !a.Round.IsZero() {
			later[a.Round] = append(later[a.Round], dht.Item{Data: a.Bytes, Bases: []chain.Hash{harmony.RoundBasis(a.Round)}})
		}
		return true
	})
	return errors.Join(err, inParallel(slices.Collect(maps.Keys(later)), func(request chain.CID) error {
		synced := n.dht.Sync(n.ctx, dht.Query{Basis: harmony.RoundBasis(request), Patience: dht.Patient})
		_, held := n.hold("", later[request])
		return errors.Join(synced, held)
	}))
}

var errAstray = errors.New("this node signed an action in the round that it has since lost the evidence for, so it signs no more there until its peers supply that")

// checkNoneAstray fails if the round lacks one of the node's own actions, since
// the round is all that keeps the node from signing a conflicting one.
func (s *step) checkNoneAstray() (err error) {
	scanErr := s.node.store.Scan(store.ReturnedBasis(s.request), dht.Position{}, func(at dht.Position) bool {
		if !s.Has(at.CID) {
			err = errAstray
		}
		return err == nil
	})
	return errors.Join(err, scanErr)
}
