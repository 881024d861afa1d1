package node

import (
	"context"
	"errors"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
)

// maxLatest bounds what is read of one basis for an audit.
const maxLatest = harmony.MaxListed

// stored returns an action that an index of the store names.
func (n *Node) stored(c chain.CID) (*harmony.Action, error) {
	data, err := n.store.Get(c)
	if err != nil {
		return nil, err
	}
	return n.rules.Decode(data)
}

// scanActions visits the actions under a basis in order, until visit returns
// false. They are on disk when it returns.
func (n *Node) scanActions(basis chain.Hash, from dht.Position, visit func(*harmony.Action) bool) error {
	return n.scanBelow(basis, from, ^uint64(0), visit)
}

// scanChain is scanActions for an agent's chain alone.
func (n *Node) scanChain(agent chain.Agent, from dht.Position, visit func(*harmony.Action) bool) error {
	return n.scanBelow(harmony.AgentBasis(agent), from, harmony.RequestsRank, visit)
}

func (n *Node) scanBelow(basis chain.Hash, from dht.Position, end uint64, visit func(*harmony.Action) bool) (err error) {
	scanErr := n.store.Scan(basis, from, func(at dht.Position) bool {
		if at.Rank >= end {
			return false
		}
		var a *harmony.Action
		a, err = n.stored(at.CID)
		return err == nil && visit(a)
	})
	return errors.Join(err, scanErr, n.store.Sync())
}

// syncLatest returns the actions under a basis with a rank from start to below
// end, the highest first, and at most maxLatest. If its holders cannot be asked,
// these are the ones that the node holds itself.
func (n *Node) syncLatest(ctx context.Context, basis chain.Hash, start, end uint64) ([]*harmony.Action, error) {
	_ = n.dht.Sync(ctx, dht.Query{Basis: basis, From: start})
	return n.latest(basis, start, end, maxLatest)
}

func (n *Node) latest(basis chain.Hash, start, end uint64, limit int) (actions []*harmony.Action, err error) {
	cids, err := n.store.Latest(basis, start, end, limit)
	actions = make([]*harmony.Action, len(cids))
	for i := 0; i < len(cids) && err == nil; i++ {
		actions[i], err = n.stored(cids[i])
	}
	if err == nil && len(actions) > 0 {
		err = n.store.Sync()
	}
	if err != nil {
		return nil, err
	}
	return actions, nil
}
