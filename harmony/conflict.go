package harmony

import (
	"cmp"
	"slices"

	"example.org/valid/chain"
)

// An Offence is something that an honest node never signs, and that its own
// signatures prove.
type Offence string

// The offences.
const (
	Forked            Offence = "forked its chain"
	SeatedTwice       Offence = "seated twice"
	CommittedTwice    Offence = "committed twice"
	ClosedTwice       Offence = "closed twice"
	RevealedTwice     Offence = "revealed twice"
	AbstainedTwice    Offence = "abstained twice"
	AbstainedAndActed Offence = "abstained and also took part"
	FalseReveal       Offence = "revealed what it had not sealed"
	JunkEscrow        Offence = "put no opening in its escrow"
)

// offences gives each its rank under an agent's basis.
var offences = []Offence{
	Forked, SeatedTwice, CommittedTwice, ClosedTwice, RevealedTwice, AbstainedTwice, AbstainedAndActed, FalseReveal, JunkEscrow,
}

var twice = map[chain.Kind]Offence{
	KindCommitment: CommittedTwice, KindClose: ClosedTwice, KindReveal: RevealedTwice, KindAbstention: AbstainedTwice,
}

// A Conflict names two actions that together prove an offence.
type Conflict struct {
	Agent   chain.Agent  `json:"agent"`
	Offence Offence      `json:"offence"`
	Actions [2]chain.CID `json:"actions"`
}

// Conflicts returns one conflict for each agent and offence in the round.
func (r *Round) Conflicts() []Conflict {
	return slices.SortedFunc(slices.Values(r.conflicts), func(a, b Conflict) int {
		return cmp.Or(a.Agent.Compare(b.Agent), cmp.Compare(a.Offence, b.Offence))
	})
}

// Charged reports whether the round proves this offence by agent.
func (r *Round) Charged(agent chain.Agent, offence Offence) bool {
	return r.conflict(agent, offence) >= 0
}

func (r *Round) conflict(agent chain.Agent, offence Offence) int {
	return slices.IndexFunc(r.conflicts, func(c Conflict) bool { return c.Agent == agent && c.Offence == offence })
}

// charge keeps the least pair that proves an offence, so that every holder
// raises the same warrant whatever the order of arrival.
func (r *Round) charge(agent chain.Agent, offence Offence, first, second chain.CID) {
	pair := [2]chain.CID{first, second}
	if i := r.conflict(agent, offence); i < 0 {
		r.conflicts = append(r.conflicts, Conflict{agent, offence, pair})
	} else if slices.CompareFunc(pair[:], r.conflicts[i].Actions[:], chain.CID.Compare) < 0 {
		r.conflicts[i].Actions = pair
	}
}

// maxCompared is more than a holder keeps of one author in a round.
const maxCompared = 16

// A position is a place on one chain.
type position struct {
	author chain.Agent
	seq    uint64
}

// findConflicts compares e with the evidence so far, before e joins it.
func (r *Round) findConflicts(e *evidence) {
	if w, ok := e.Body.(*Warrant); ok {
		r.charge(w.Agent, w.Offence, w.exhibits[0].CID, w.exhibits[1].CID)
	}
	if !e.Signed() {
		return
	}
	against := func(offence Offence, rivals []*evidence) {
		// A proof may hold thousands at one place, and any two prove it.
		for _, rival := range rivals[:min(len(rivals), maxCompared)] {
			first, second := rival, e
			if evidenceByRank(e, rival) < 0 {
				first, second = e, rival
			}
			r.charge(e.Author, offence, first.CID, second.CID)
		}
	}
	own := func(kind chain.Kind) []*evidence { return r.bySlot[slot{kind: kind, agent: e.Author}] }
	against(Forked, r.byPosition[position{e.Author, e.Seq}])
	if offence, ok := twice[e.Kind]; ok {
		against(offence, own(e.Kind))
	}
	switch e.Kind {
	case KindSeat:
		// A holder's other grants are Seats too, since a named validator gets none.
		against(SeatedTwice, slices.Concat(r.bySlot[e.slot()], r.grants[e.holder]))
	case KindAbstention:
		against(AbstainedAndActed, slices.Concat(own(KindCommitment), own(KindClose)))
	case KindCommitment, KindClose:
		against(AbstainedAndActed, own(KindAbstention))
	}
}
