package node

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/audit"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/store"
)

// An AgentView is an agent's track record.
type AgentView struct {
	audit.TrackRecord
	// More says that its chain has earlier rounds than these.
	More bool `json:"more"`
	// Stale says why the chain's holders could not be asked, if they could not.
	Stale string `json:"stale,omitempty"`
}

// TrackRecord works out what an agent did in its latest rounds, from its chain
// and those rounds' evidence.
func (n *Node) TrackRecord(ctx context.Context, agent chain.Agent, limit int) (view AgentView, err error) {
	var page Page
	if _, err := n.syncChain(ctx, &page, agent, ""); err != nil {
		return view, err
	}
	length, hasGaps, err := n.chainHeld(agent)
	rounds, roundsErr := n.latestRounds(agent, limit+1)
	warrants, warrantsErr := n.latest(harmony.AgentBasis(agent), harmony.WarrantsRank, math.MaxUint64, maxLatest)
	if err := errors.Join(err, roundsErr, warrantsErr); err != nil {
		return view, err
	}
	if length == 0 && len(warrants) == 0 && agent != n.agent {
		return view, fault.NotFound.Errorf("no action by %s was found on this network", agent)
	}
	view = AgentView{TrackRecord: audit.NewTrackRecord(agent, warrants), More: len(rounds) > limit, Stale: page.Stale}
	view.ChainHasGaps = hasGaps
	credentials, err := n.addRounds(ctx, &view.TrackRecord, rounds[:min(len(rounds), limit)])
	if err == nil && agent == n.agent {
		var own []*harmony.Action
		own, err = n.latest(walletBasis, 0, math.MaxUint64, maxLatest)
		credentials = append(credentials, own...)
	}
	slices.SortFunc(credentials, func(a, b *harmony.Action) int { return a.CID.Compare(b.CID) })
	for _, credential := range slices.CompactFunc(credentials, func(a, b *harmony.Action) bool { return a.CID == b.CID }) {
		revocations, lookErr := n.revocations(ctx, credential)
		view.Credentials, err = append(view.Credentials, audit.NewCredential(credential, revocations)), errors.Join(err, lookErr)
	}
	return view, err
}

// latestRounds returns up to limit rounds that an agent last acted in, other than
// as their convener. It reads the chain from its end.
func (n *Node) latestRounds(agent chain.Agent, limit int) (rounds []chain.CID, err error) {
	seen := map[chain.CID]bool{}
	for end := harmony.RequestsRank; len(rounds) < limit; {
		actions, err := n.latest(harmony.AgentBasis(agent), 0, end, actionsPerPage)
		if err != nil || len(actions) == 0 {
			return rounds, err
		}
		for _, a := range actions {
			if end = a.Seq; !a.Round.IsZero() && a.Kind != harmony.KindSeat && !seen[a.Round] {
				seen[a.Round], rounds = true, append(rounds, a.Round)
			}
		}
	}
	return rounds[:limit], nil
}

// absentees returns, once the round has ended, the offers of those who took a
// seat and did not reveal. They are to be placed on their authors' chains, so
// that nobody keeps a silence off its record by keeping its chain to itself.
func (s *step) absentees() (offers []store.Value, err error) {
	if now() <= s.Terms().CommitBy || !s.Phase(s.now()).Ended() {
		return nil, nil
	}
	for _, holding := range s.Holdings() {
		if s.Standing(holding.Validator) == harmony.Revealed {
			continue
		}
		offer := s.SignedBy(holding.Validator, harmony.KindOffer)
		listed, err := s.node.filedAt(offer.Listings()[0])
		if err != nil {
			return nil, err
		}
		if len(listed) == 0 {
			offers = append(offers, toPlace(offer, offer.Listings()...))
		}
	}
	return offers, nil
}

// addRounds returns the credentials that the agent showed in them.
func (n *Node) addRounds(ctx context.Context, record *audit.TrackRecord, rounds []chain.CID) (credentials []*harmony.Action, err error) {
	var mu sync.Mutex
	err = inParallel(rounds, func(request chain.CID) error {
		err := n.read(ctx, request, unlessComplete, func(f found, _ *harmony.Result) error {
			mu.Lock()
			defer mu.Unlock()
			record.Add(f.Round, f.now())
			if offer := f.SignedBy(record.Agent, harmony.KindOffer); offer != nil && offer.Enclosed != nil {
				credentials = append(credentials, offer.Enclosed)
			}
			return nil
		})
		// An agent can sign for a round that does not exist.
		if kind := fault.Of(err); kind == fault.NotFound || kind == fault.Invalid {
			mu.Lock()
			defer mu.Unlock()
			record.NotFound++
			return nil
		}
		return err
	})
	record.Sort()
	return credentials, err
}
