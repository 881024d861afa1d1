package node

import (
	"context"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
)

const actionsPerPage = 1000

// A Link is one action of a chain.
type Link struct {
	Seq     uint64     `json:"seq"`
	CID     chain.CID  `json:"cid"`
	Time    chain.Time `json:"time"`
	Kind    chain.Kind `json:"kind"`
	Request chain.CID  `json:"request,omitzero"`
	// Action is the signed bytes, from which a reader can check all the rest.
	Action []byte `json:"action"`
}

// A ChainPage is part of an agent's chain, in order of seq.
type ChainPage struct {
	Agent   chain.Agent `json:"agent"`
	Actions []Link      `json:"actions"`
	Page
}

// Chain lists an agent's actions.
func (n *Node) Chain(ctx context.Context, agent chain.Agent, cursor string) (ChainPage, error) {
	page := ChainPage{Agent: agent, Actions: []Link{}}
	from, err := n.syncChain(ctx, &page.Page, agent, cursor)
	if err != nil {
		return page, err
	}
	size := 0
	err = n.scanChain(agent, from, func(a *harmony.Action) bool {
		if len(page.Actions) == actionsPerPage || size > 16*chain.MaxActionSize {
			page.Next = formatCursor(dht.Position{Rank: a.Seq, CID: a.CID})
			return false
		}
		page.Actions = append(page.Actions, Link{a.Seq, a.CID, a.Time, a.Kind, a.Round, a.Bytes})
		size += len(a.Bytes)
		return true
	})
	return page, err
}

// syncChain is syncFirstPage for a chain. A holder whose copy differs at all
// sends the whole of it, so the end of a long one is fetched first.
func (n *Node) syncChain(ctx context.Context, page *Page, agent chain.Agent, cursor string) (dht.Position, error) {
	basis := harmony.AgentBasis(agent)
	if cursor == "" {
		last, err := n.latest(basis, actionsPerPage, harmony.RequestsRank, 1)
		if err == nil && len(last) > 0 {
			_, err = n.syncFirstPage(ctx, new(Page), "", last[0].Seq, basis)
		}
		if err != nil {
			return dht.Position{}, err
		}
	}
	return n.syncFirstPage(ctx, page, cursor, 0, basis)
}

// chainHeld says, from the index alone, how far the node's copy of a chain
// reaches, and whether any place before that is empty.
func (n *Node) chainHeld(agent chain.Agent) (length uint64, hasGaps bool, err error) {
	err = n.store.Scan(harmony.AgentBasis(agent), dht.Position{}, func(at dht.Position) bool {
		if at.Rank < harmony.RequestsRank {
			length, hasGaps = at.Rank+1, hasGaps || at.Rank > length
		}
		return at.Rank < harmony.RequestsRank
	})
	return length, hasGaps, err
}
