package node

import (
	"context"
	"errors"
	"math"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
	"example.org/valid/internal/store"
)

// maxCharges is how many warrants a holder keeps for one offence by one agent,
// and how many revocations for one credential.
const maxCharges = 2

// filedAt returns the first few CIDs at exactly this filing.
func (n *Node) filedAt(f harmony.Filing) ([]chain.CID, error) {
	filed, err := n.store.FiledAt(maxCharges, f)
	if err != nil {
		return nil, err
	}
	return filed[0], nil
}

// raise keeps a warrant, and places it under the offender's basis, unless the
// node holds one for that offence already. prove is called only if need be.
func (n *Node) raise(agent chain.Agent, offence harmony.Offence, prove func() (*harmony.Action, error)) error {
	filing := harmony.OffenceFiling(agent, offence)
	if held, err := n.filedAt(filing); err != nil || len(held) > 0 {
		return err
	}
	warrant, err := prove()
	if err != nil {
		return err
	}
	outgoing, err := n.store.Apply(store.Change{Values: []store.Value{toPlace(warrant, filing)}})
	if err = errors.Join(err, n.store.Sync()); err != nil {
		return err
	}
	n.log.Warn("raised a warrant", "agent", agent, "offence", offence, "warrant", warrant.CID)
	n.dht.Place(outgoing, 0)
	return nil
}

// raiseConflicts raises a warrant for what the round has come to prove.
func (s *step) raiseConflicts() (err error) {
	conflicts := s.Conflicts()
	if len(conflicts) == s.raised {
		return nil
	}
	for _, c := range conflicts {
		err = errors.Join(err, s.node.raise(c.Agent, c.Offence, func() (*harmony.Action, error) { return s.Warrant(c) }))
	}
	if err == nil {
		s.raised = len(conflicts)
	}
	return err
}

// keepFalseReveal turns a reveal that the round refused into a warrant in it.
func (s *step) keepFalseReveal(reveal *harmony.Action) error {
	commitment := s.Get(reveal.Body.(*harmony.Reveal).Commitment)
	if commitment == nil || commitment.Round != reveal.Round || s.Charged(reveal.Author, harmony.FalseReveal) {
		return nil
	}
	warrant, err := s.node.rules.NewWarrant(harmony.FalseReveal, commitment, reveal)
	if err != nil {
		return nil // it named somebody else's commitment, or none, which is merely invalid
	}
	return s.state(warrant)
}

// raiseForks raises a warrant for each action that shares its place on its author's chain.
func (n *Node) raiseForks(actions []*harmony.Action) error {
	places := make([]harmony.Filing, len(actions))
	for i, a := range actions {
		places[i] = harmony.Filing{Basis: harmony.AgentBasis(a.Author), Rank: a.Seq}
	}
	filed, err := n.store.FiledAt(2, places...)
	for i, cids := range filed {
		if len(cids) < 2 {
			continue
		}
		err = errors.Join(err, n.raise(actions[i].Author, harmony.Forked, func() (*harmony.Action, error) {
			first, firstErr := n.stored(cids[0])
			second, secondErr := n.stored(cids[1])
			if err := errors.Join(firstErr, secondErr); err != nil {
				return nil, err
			}
			return n.rules.ForkWarrant(first, second)
		}))
	}
	return err
}

// warrants returns those against an agent, once its holders have been asked.
func (n *Node) warrants(ctx context.Context, agent chain.Agent) ([]*harmony.Action, error) {
	return n.syncLatest(ctx, harmony.AgentBasis(agent), harmony.WarrantsRank, math.MaxUint64)
}

// revocations returns those of a credential, once its holders have been asked.
func (n *Node) revocations(ctx context.Context, credential *harmony.Action) ([]*harmony.Action, error) {
	return n.syncLatest(ctx, harmony.CredentialBasis(credential.CID), 0, math.MaxUint64)
}

// unvetted returns the offers that the node must look up before it seats them.
func (r *round) unvetted() (offers []*harmony.Action) {
	for _, offer := range r.Candidates(r.me, now()) {
		if _, vetted := r.me.Vetted[offer.CID]; !vetted {
			offers = append(offers, offer)
		}
	}
	return offers
}

// startVetting looks up new offers. That sends nothing of the round, so it need
// not wait for the disk.
func (s *step) startVetting() {
	for _, offer := range s.unvetted() {
		if s.vetting[offer.CID] {
			continue
		}
		s.vetting[offer.CID] = true
		s.node.spawn(func() {
			if err := s.node.vet(s.node.ctx, offer); err != nil && s.node.ctx.Err() == nil {
				s.node.log.Error("cannot look up an offer", "request", s.request, "error", err)
			}
		})
	}
}

// vet seats an offer's author, unless it is warranted or its credential revoked.
func (n *Node) vet(ctx context.Context, offer *harmony.Action) error {
	r := n.rounds.acquire(offer.Round)
	defer n.rounds.release(r)
	// If the holders cannot be asked, the node's own copies decide.
	basis := harmony.AgentBasis(offer.Author)
	_ = n.dht.Sync(ctx, dht.Query{Basis: basis, From: harmony.WarrantsRank, Nearest: dht.Few})
	charges, err := n.latest(basis, harmony.WarrantsRank, math.MaxUint64, 1)
	if err == nil && len(charges) == 0 && offer.Enclosed != nil {
		charges, err = n.revocations(ctx, offer.Enclosed)
	}
	if err = errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	if len(charges) > 0 {
		n.log.Info("refused an offer", "request", offer.Round, "agent", offer.Author, "for", charges[0].Kind)
	}
	_, err = n.advance(r, func(s *step) error {
		s.me.Vetted[offer.CID] = len(charges) == 0
		return nil
	})
	return err
}

// vetAll returns once no offer waits to be looked up.
func (n *Node) vetAll(ctx context.Context, r *round) error {
	for {
		var offers []*harmony.Action
		_, more, _, err := n.peek(r, func() (chain.Time, bool, error) {
			offers = r.unvetted()
			return 0, len(offers) > 0, nil
		})
		if err == nil {
			err = inParallel(offers, func(offer *harmony.Action) error { return n.vet(ctx, offer) })
		}
		if err != nil || !more {
			return err
		}
	}
}
