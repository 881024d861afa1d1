package harmony

import (
	"slices"

	"example.org/valid/chain"
)

// An Actor is what a node knows about itself in one round.
type Actor struct {
	Agent chain.Agent
	// Convenes says that the node seats validators for others who name it.
	Convenes bool
	// Sealed is the opening of the node's commitment, or of its request's run.
	Sealed *Opening
	// Vetted has the offers that a convener has looked up: false if the key is
	// warranted or its credential revoked. A nil map seats without looking.
	Vetted map[chain.CID]bool
	// SyncedAt is when the node began its last successful sync of the round.
	SyncedAt chain.Time
}

// Next returns the entry that me must sign now without being asked, or nil.
// The caller signs it, adds it to the round, and asks again.
func (r *Round) Next(me Actor, now chain.Time) Entry {
	if r.owesDisclosure(me) {
		return r.disclosure(me.Sealed)
	}
	if r.convenedBy(me) {
		return r.nextSeat(me, now)
	}
	if e := r.nextClose(me, now); e != nil {
		return e
	}
	return r.nextReveal(me)
}

// Involves reports whether me has a part in the round.
func (r *Round) Involves(me Actor) bool {
	return me.Agent == r.request.Author || r.convenedBy(me) || r.signedBy(me.Agent, KindOffer) != nil
}

// Due returns the next deadline at which me must sync the round and call Next,
// which may have passed. It returns false once me has nothing left to do.
func (r *Round) Due(me Actor, now chain.Time) (chain.Time, bool) {
	if r.owesDisclosure(me) {
		return now.Add(r.rules.Grace.Duration()), true
	}
	// With every verdict open, even an unsigned Close could add nothing. One panel
	// may be complete while another's verdict is still in escrow.
	_, at, needed := r.AwaitsPulse()
	if !r.Involves(me) || !needed && r.Standing(me.Agent) != Committed && r.Phase(now) == PhaseComplete {
		return 0, false
	}
	if r.OwesClose(me.Agent, now) {
		return r.closeAt(), true
	}
	if needed {
		if me.SyncedAt >= at {
			at = now.Add(r.rules.Grace.Duration()) // the beacon was out of reach
		}
		return at, true
	}
	// A node that returns late may have synced before it was free to sign.
	return r.terms.RevealBy, me.SyncedAt < r.terms.RevealBy || r.nextReveal(me) != nil
}

func (r *Round) convenedBy(me Actor) bool {
	return me.Agent == r.Convener() && (me.Convenes || me.Agent == r.request.Author)
}

func (r *Round) closeAt() chain.Time { return r.terms.CommitBy.Add(r.rules.Grace.Duration()) }

// vacancies returns, for each seat that the convener may fill, a Seat that
// lacks only its Offer.
func (r *Round) vacancies() []*Seat {
	var vacancies []*Seat
	for index, holder := range r.holders() {
		if holder != nil {
			continue
		}
		vacancy := &Seat{Request: r.request.CID, Index: index}
		if last := r.lastGrants[index]; last != nil {
			vacancy.Replaces, vacancy.Abstention = last.CID, r.signedBy(last.holder, KindAbstention).CID
		} else if index < len(r.terms.Panel) {
			continue
		}
		vacancies = append(vacancies, vacancy)
	}
	return vacancies
}

// Candidates returns, if me convenes, the eligible offers that have waited
// longest, one for each vacancy. It must vet each before Next seats it.
func (r *Round) Candidates(me Actor, now chain.Time) (offers []*Action) {
	if !r.convenedBy(me) {
		return nil
	}
	free := r.FreeSeats()
	if free == 0 || r.checkTakingCommitments(now) != nil {
		return nil
	}
	for _, offer := range r.waiting() {
		cleared, vetted := me.Vetted[offer.CID]
		if (cleared || !vetted) && r.admits(offer.Enclosed, now) == nil && !r.clashes(offer.Credential()) {
			if offers = append(offers, offer.Action); len(offers) == free {
				break
			}
		}
	}
	return offers
}

// nextSeat gives the lowest vacancy to the first candidate.
func (r *Round) nextSeat(me Actor, now chain.Time) Entry {
	candidates := r.Candidates(me, now)
	if len(candidates) == 0 || me.Vetted != nil && !me.Vetted[candidates[0].CID] {
		return nil
	}
	seat := r.vacancies()[0]
	seat.Offer = candidates[0].CID
	return seat
}

// OwesClose reports whether agent holds a seat, and has still to sign its Close.
func (r *Round) OwesClose(agent chain.Agent, now chain.Time) bool {
	return len(r.grants[agent]) > 0 &&
		r.signedBy(agent, KindAbstention) == nil && r.signedBy(agent, KindClose) == nil &&
		r.clock(now) < r.terms.RevealBy.Add(-r.rules.Skew.Duration())
}

func (r *Round) nextClose(me Actor, now chain.Time) Entry {
	if !r.OwesClose(me.Agent, now) {
		return nil
	}
	grant := r.grants[me.Agent][0]
	commitments := r.byKind[KindCommitment]
	if own := r.signedBy(me.Agent, KindCommitment); own != nil {
		// A rival for its own seat must not displace the node's commitment.
		grant, commitments = r.grantOf(own), append([]*evidence{own}, commitments...)
	}
	firstSeen := make([]chain.CID, r.terms.Validators)
	cited := map[chain.Agent]bool{}
	for _, c := range commitments {
		if firstSeen[c.seat].IsZero() && !cited[c.Author] {
			firstSeen[c.seat], cited[c.Author] = c.CID, true
		}
	}
	if len(cited) < r.terms.Validators && min(now, me.SyncedAt) < r.closeAt() {
		return nil
	}
	e := &Close{Request: r.request.CID, Grant: grant.CID, Cites: slices.DeleteFunc(firstSeen, chain.CID.IsZero)}
	for _, c := range commitments {
		if !cited[c.Author] && len(e.Rivals) < MaxValidators {
			e.Rivals, cited[c.Author] = append(e.Rivals, c.CID), true
		}
	}
	return e
}

func (r *Round) nextReveal(me Actor) Entry {
	if me.Sealed == nil || r.Standing(me.Agent) != Committed {
		return nil
	}
	// Its own Close goes first: it leaves with the Reveal, so no holder lacks it.
	closes := r.window(slices.Concat(r.bySlot[slot{kind: KindClose, agent: me.Agent}], r.byKind[KindClose]))
	if closes == nil {
		return nil
	}
	commitment := r.signedBy(me.Agent, KindCommitment)
	return &Reveal{Request: r.request.CID, Commitment: commitment.CID, Closes: closes, Opening: *me.Sealed}
}
