package node

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"time"

	"example.org/valid/chain"
	"example.org/valid/harmony"
)

const (
	// maxOtherRounds is how many related rounds a proof shows the ending of.
	maxOtherRounds = 64
	// contextTimeout keeps a slow holder of another round from holding up this one's proof.
	contextTimeout = 10 * time.Second
)

type lookup func(context.Context) ([]*harmony.Action, error)

// Proof returns the proof file of a record, or of a request's round so far,
// with whatever the network knows of its participants and of related rounds.
func (n *Node) Proof(ctx context.Context, target chain.CID) ([]byte, error) {
	var proof *harmony.Proof
	var request *harmony.Action
	var lookups []lookup
	err := n.read(ctx, target, always, func(f found, result *harmony.Result) error {
		proof, request, lookups = f.Proof(result), f.Request(), n.lookupsFor(f.Round)
		return nil
	})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, contextTimeout)
	defer cancel()
	listed, requests, err := related(ctx, request, lookups)
	if err != nil {
		return nil, err
	}
	others := make([]*harmony.Proof, min(len(requests), maxOtherRounds))
	err = n.eachRound(ctx, requests[:len(others)], func(i int, f found) {
		if f.stale == nil || f.Fullest(f.now()) != nil {
			others[i] = f.Proof(nil)
		}
	})
	for i, other := range requests {
		if i >= len(others) || others[i] == nil {
			listed = append(listed, other)
		}
	}
	proof.Attach(listed, slices.DeleteFunc(others, func(p *harmony.Proof) bool { return p == nil }))
	return proof.Encode(), err
}

func (n *Node) lookupsFor(r *harmony.Round) (lookups []lookup) {
	under := func(basis chain.Hash, start, end uint64) {
		lookups = append(lookups, func(ctx context.Context) ([]*harmony.Action, error) { return n.syncLatest(ctx, basis, start, end) })
	}
	terms := r.Terms()
	under(harmony.DataBasis(terms.DataHash), 0, math.MaxUint64)
	if terms.Claim != nil {
		under(harmony.ClaimBasis(terms.Claim.ID), 0, math.MaxUint64)
	}
	if !terms.Relayed {
		under(harmony.AgentBasis(r.Request().Author), harmony.RequestsRank, harmony.WarrantsRank)
	}
	for _, agent := range r.Participants() {
		lookups = append(lookups, func(ctx context.Context) ([]*harmony.Action, error) { return n.warrants(ctx, agent) })
	}
	for _, credential := range r.Credentials() {
		lookups = append(lookups, func(ctx context.Context) ([]*harmony.Action, error) { return n.revocations(ctx, credential) })
	}
	return lookups
}

// related runs the lookups. It returns apart the other requests, with the
// researcher's own attempts at the same work first, since strangers could
// otherwise crowd those out.
func related(ctx context.Context, request *harmony.Action, lookups []lookup) (rest, requests []*harmony.Action, err error) {
	var mu sync.Mutex
	all := map[chain.CID]*harmony.Action{}
	err = inParallel(lookups, func(look lookup) error {
		actions, err := look(ctx)
		mu.Lock()
		defer mu.Unlock()
		for _, a := range actions {
			all[a.CID] = a
		}
		return err
	})
	for _, a := range all {
		switch {
		case a.CID == request.CID || request.Enclosed != nil && a.CID == request.Enclosed.CID:
		case a.Kind == harmony.KindRequest:
			requests = append(requests, a)
		case a.Kind != harmony.KindRegistration || a.Author == request.Author:
			rest = append(rest, a)
		}
	}
	byRelevance := func(a, b *harmony.Action) int {
		return cmp.Or(cmp.Compare(a.RelevanceTo(request), b.RelevanceTo(request)), cmp.Compare(b.Time, a.Time), a.CID.Compare(b.CID))
	}
	slices.SortFunc(rest, byRelevance)
	slices.SortFunc(requests, byRelevance)
	return rest, requests, err
}

// eachRound brings the round of each request up to date, a few at a time, and
// calls visit with it locked. It passes over those that the node has no room for.
func (n *Node) eachRound(ctx context.Context, requests []*harmony.Action, visit func(i int, f found)) error {
	return inParallelUpTo(len(requests), func(i int) error {
		f, err := n.findFrom(ctx, lead{data: requests[i].Bytes}, unlessComplete)
		if errors.Is(err, errNotTaken) {
			return nil
		} else if err != nil {
			return err
		}
		defer n.rounds.release(f.round)
		return n.view(f.round, func() error {
			visit(i, f)
			return nil
		})
	})
}
