package node

import (
	"context"
	"errors"
	"fmt"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
)

// Start joins the network in the background, and takes up the node's rounds.
func (n *Node) Start() {
	n.spawn(func() {
		n.dht.Join()
		if err := n.recoverChain(); err != nil && !errors.Is(err, dht.ErrNoPeers) && n.ctx.Err() == nil {
			n.log.Warn("cannot compare this node's chain with its peers' copies", "error", err)
		}
		close(n.ready)
		followed, err := n.store.Followed()
		if err != nil {
			n.log.Error("cannot read the node's rounds", "error", err)
		}
		for _, request := range followed {
			n.follow(request)
		}
		if n.convene {
			n.keepConvening()
		}
	})
}

// Ready waits until the node has tried its peers.
func (n *Node) Ready(ctx context.Context) error {
	select {
	case <-n.ready:
	case <-ctx.Done():
	}
	if !n.isReady() {
		return errors.New("the node is still trying its peers: try again in a few seconds")
	}
	return nil
}

func (n *Node) isReady() bool {
	select {
	case <-n.ready:
		return true
	default:
		return false
	}
}

func (n *Node) loadHead() error {
	data, err := n.store.Last(harmony.AgentBasis(n.agent))
	if data == nil {
		return err
	}
	head, err := n.decode(data)
	if err != nil {
		return fmt.Errorf("reading this node's chain: %w", err)
	}
	n.source.Adopt(head.Action)
	return nil
}

// recoverChain takes back the actions that peers hold and this node has lost,
// as after restoring a backup. Signing without them would fork the chain.
func (n *Node) recoverChain() error {
	length, _ := n.source.Head()
	basis := harmony.AgentBasis(n.agent)
	if err := n.dht.Sync(n.ctx, basis, length); err != nil {
		return err
	}
	lost := map[chain.CID][]dht.Item{}
	err := n.scanActions(basis, dht.Position{Rank: length}, func(a *harmony.Action) bool {
		lost[a.Round] = append(lost[a.Round], dht.Item{Data: a.Bytes, Bases: []chain.Hash{harmony.RoundBasis(a.Round)}})
		return true
	})
	for request, items := range lost {
		n.log.Warn("recovered actions that this node had lost", "request", request, "actions", len(items))
		synced := n.dht.Sync(n.ctx, harmony.RoundBasis(request), 0)
		_, held := n.hold("", items)
		err = errors.Join(err, synced, held)
	}
	return err
}

// CatchUp syncs each of the node's rounds once, does what is due, and tries to
// deliver it.
func (n *Node) CatchUp(ctx context.Context) error {
	if err := n.Ready(ctx); err != nil {
		return err
	}
	if len(n.dht.Peers()) == 0 {
		return fmt.Errorf("nothing was synced or delivered: %w", dht.ErrNoPeers)
	}
	var err error
	if n.convene {
		err = n.dht.Sync(ctx, harmony.ConvenerBasis(n.agent), uint64(now()))
	}
	followed, readErr := n.store.Followed()
	err = errors.Join(err, readErr, inParallel(followed, func(request chain.CID) error {
		r := n.rounds.acquire(request)
		defer n.rounds.release(r)
		return n.syncRound(r, func() error { return n.dht.Sync(ctx, harmony.RoundBasis(request), 0) })
	}))
	return errors.Join(err, n.dht.Flush(ctx))
}
