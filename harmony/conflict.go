package harmony

import "example.org/valid/chain"

// An Offence is a way of signing two actions that cannot both be honest.
type Offence string

// The offences that a round's own evidence can show.
const (
	Forked            Offence = "forked its chain"
	SeatedTwice       Offence = "seated twice"
	CommittedTwice    Offence = "committed twice"
	ClosedTwice       Offence = "closed twice"
	RevealedTwice     Offence = "revealed twice"
	AbstainedTwice    Offence = "abstained twice"
	AbstainedAndActed Offence = "abstained and also took part"
)

// A Conflict is two signed actions that together prove an offence.
type Conflict struct {
	Agent   chain.Agent  `json:"agent"`
	Offence Offence      `json:"offence"`
	Actions [2]chain.CID `json:"actions"`
}

var twice = map[chain.Kind]Offence{
	KindCommitment: CommittedTwice, KindClose: ClosedTwice, KindReveal: RevealedTwice, KindAbstention: AbstainedTwice,
}

// Conflicts returns one conflict for each agent and offence in the round.
func (r *Round) Conflicts() []Conflict {
	// Two actions that make the same claim prove its offence.
	type claim struct {
		offence Offence
		author  chain.Agent
		subject any
	}
	claimed := map[claim]chain.CID{}
	reported := map[claim]bool{}
	var conflicts []Conflict
	check := func(e *evidence, offence Offence, subject any) {
		earlier, ok := claimed[claim{offence, e.Author, subject}]
		if charge := (claim{offence: offence, author: e.Author}); ok && !reported[charge] {
			reported[charge] = true
			conflicts = append(conflicts, Conflict{e.Author, offence, [2]chain.CID{earlier, e.CID}})
		}
	}
	exclusive := func(e *evidence, offence Offence, subject any) {
		check(e, offence, subject)
		claimed[claim{offence, e.Author, subject}] = e.CID
	}
	for _, e := range r.sorted() {
		exclusive(e, Forked, e.Seq)
		if offence, ok := twice[e.Kind]; ok {
			exclusive(e, offence, nil)
		}
		switch e.Kind {
		case KindSeat:
			exclusive(e, SeatedTwice, e.slot())
			exclusive(e, SeatedTwice, e.holder)
		case KindAbstention:
			claimed[claim{offence: AbstainedAndActed, author: e.Author}] = e.CID
		case KindCommitment, KindClose:
			check(e, AbstainedAndActed, nil)
		}
	}
	return conflicts
}
