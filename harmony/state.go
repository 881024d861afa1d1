package harmony

import (
	"slices"

	"example.org/valid/chain"
)

// A Phase is how far a round has come.
type Phase string

// The phases.
const (
	PhaseSeating    Phase = "seating"    // some seat has no holder
	PhaseCommitting Phase = "committing" // every seat has one, and verdicts are being sealed
	PhaseClosing    Phase = "closing"    // commit_by has passed, and the window is shut
	PhaseRevealing  Phase = "revealing"  // the window is open
	PhaseComplete   Phase = "complete"   // there is a record with every verdict
	PhasePartial    Phase = "partial"    // there is a record that the missing verdicts could not change
	PhaseLapsed     Phase = "lapsed"     // the round ended with no record
)

// Ended reports whether the round has a record or has lapsed.
func (p Phase) Ended() bool { return p == PhaseComplete || p == PhasePartial || p == PhaseLapsed }

// Phase returns how far the round has come at this time.
func (r *Round) Phase(now chain.Time) Phase {
	if result := r.Fullest(now); result != nil {
		return result.Record.Status
	}
	switch {
	case r.clock(now) >= r.terms.RevealBy:
		return PhaseLapsed
	case r.WindowOpen():
		if slices.ContainsFunc(r.counts(), func(c count) bool { return !c.exhausted }) {
			return PhaseRevealing
		}
		return PhaseLapsed
	case now > r.terms.CommitBy:
		return PhaseClosing
	case slices.Contains(r.holders(), nil):
		return PhaseSeating
	}
	return PhaseCommitting
}

// holders returns the grant under which each seat is held, or nil. Callers
// must not modify them.
func (r *Round) holders() []*evidence {
	if r.seated != nil {
		return r.seated
	}
	holders := make([]*evidence, r.terms.Validators)
	for holder, grants := range r.grants {
		if r.hasLeft(holder) {
			continue
		}
		for _, grant := range grants {
			if other := holders[grant.seat]; other == nil || evidenceByRank(grant, other) < 0 {
				holders[grant.seat] = grant
			}
		}
	}
	r.seated = holders
	return holders
}

// hasLeft reports whether agent gave up its place. An Abstention does not
// unseat a holder who has committed or closed.
func (r *Round) hasLeft(agent chain.Agent) bool {
	return r.signedBy(agent, KindAbstention) != nil &&
		r.signedBy(agent, KindCommitment) == nil && r.signedBy(agent, KindClose) == nil
}

// A Holding is a seat and who holds it.
type Holding struct {
	Seat      int         `json:"seat"`
	Validator chain.Agent `json:"validator"`
	Since     chain.Time  `json:"since"`
}

// Holdings lists the seats that are held, in seat order.
func (r *Round) Holdings() []Holding {
	holdings := []Holding{}
	for seat, grant := range r.holders() {
		if grant != nil {
			holdings = append(holdings, Holding{seat, grant.holder, grant.Time})
		}
	}
	return holdings
}

// FreeSeats counts the seats that the convener may give to any Offer.
func (r *Round) FreeSeats() int { return len(r.vacancies()) }

// A Sealed is a commitment as anyone may see it.
type Sealed struct {
	Seat       int         `json:"seat"`
	Validator  chain.Agent `json:"validator"`
	Commitment chain.CID   `json:"commitment"`
	Hash       chain.Hash  `json:"commitment_hash"`
	Time       chain.Time  `json:"time"`
}

// Commitments lists every commitment, counted or not, in seat order.
func (r *Round) Commitments() []Sealed {
	sealed := []Sealed{}
	for _, c := range r.inSeatOrder(KindCommitment) {
		sealed = append(sealed, Sealed{c.seat, c.Author, c.CID, c.Body.(*Commitment).Hash, c.Time})
	}
	return sealed
}

// Reveals lists every opened commitment, counted or not, in seat order.
func (r *Round) Reveals() []Verdict {
	var verdicts []Verdict
	for _, c := range r.inSeatOrder(KindCommitment) {
		if verdict, ok := r.verdictOf(c); ok {
			verdicts = append(verdicts, verdict)
		}
	}
	return verdicts
}

func (r *Round) inSeatOrder(kind chain.Kind) []*evidence {
	return slices.SortedFunc(slices.Values(r.byKind[kind]), func(a, b *evidence) int {
		if a.seat != b.seat {
			return a.seat - b.seat
		}
		return evidenceByRank(a, b)
	})
}

// Audience lists the agents that are waiting to hear of an action of this kind.
func (r *Round) Audience(kind chain.Kind) []chain.Agent {
	audience := []chain.Agent{r.request.Author, r.Convener()}
	for holder := range r.grants {
		audience = append(audience, holder)
	}
	if kind == KindSeat {
		for _, offer := range r.byKind[KindOffer] {
			audience = append(audience, offer.Author)
		}
	}
	return audience
}

// Briefing returns what a new seat holder needs from agent to close: the Seats
// that it signed, each after its Offer, and its Commitment.
func (r *Round) Briefing(agent chain.Agent) (actions []*Action) {
	if agent == r.Convener() {
		for _, seat := range r.byKind[KindSeat] {
			actions = append(actions, seat.offer, seat.Action)
		}
	} else if commitment := r.signedBy(agent, KindCommitment); commitment != nil {
		actions = append(actions, commitment.offer, r.grantOf(commitment).Action, commitment.Action)
	}
	return actions
}
