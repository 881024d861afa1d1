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
	from, err := n.syncFirstPage(ctx, &page.Page, cursor, 0, harmony.AgentBasis(agent))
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
