package node

import (
	"cmp"
	"context"

	"example.org/valid/chain"
	"example.org/valid/harmony"
)

const maxCandidates = 10

// A Candidate is a request or a record that a prefix may stand for.
type Candidate struct {
	CID   chain.CID `json:"cid"`
	Round Summary   `json:"round"`
}

// Candidates are the first few that a prefix may stand for.
type Candidates struct {
	Candidates []Candidate `json:"candidates"`
	More       bool        `json:"more"`
}

// Resolve lists the requests and records with a prefix. It asks no peer, since
// the DHT finds a value only by its whole CID.
func (n *Node) Resolve(ctx context.Context, prefix chain.Prefix) (Candidates, error) {
	list := Candidates{Candidates: []Candidate{}}
	err := n.store.WithPrefix(prefix, func(c chain.CID, data []byte) bool {
		if request := requestNamedBy(data); !request.IsZero() {
			if list.More = len(list.Candidates) == maxCandidates; !list.More {
				list.Candidates = append(list.Candidates, Candidate{c, Summary{Request: request}})
			}
		}
		return !list.More && ctx.Err() == nil
	})
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return list, err
	}
	for i, candidate := range list.Candidates {
		r := n.rounds.acquire(candidate.Round.Request)
		err := n.show(found{round: r}, func(_ found, result *harmony.Result) error {
			list.Candidates[i].Round = summarize(r, result)
			return nil
		})
		if n.rounds.release(r); err != nil {
			return list, err
		}
	}
	return list, nil
}

// requestNamedBy returns the request that data is, or is a record of, or else zero.
func requestNamedBy(data []byte) chain.CID {
	if record, err := harmony.DecodeRecord(data); err == nil {
		return record.Request
	}
	if a, err := chain.Decode(data); err == nil && a.Kind == harmony.KindRequest {
		return a.CID
	}
	return chain.CID{}
}
