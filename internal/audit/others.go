package audit

import (
	"cmp"
	"slices"

	"example.org/valid/chain"
	"example.org/valid/harmony"
)

// An Ending is what became of a round, on the evidence at hand.
type Ending struct {
	Request    chain.CID         `json:"request"`
	Researcher chain.Agent       `json:"researcher"`
	Published  chain.Time        `json:"published"`
	Status     Status            `json:"status"`
	Record     *chain.CID        `json:"record"`
	Outcome    harmony.Outcome   `json:"outcome,omitempty"`
	Agreement  harmony.Agreement `json:"agreement_level,omitempty"`
	// InDoubt says that the record is not to be relied on.
	InDoubt bool `json:"in_doubt,omitempty"`
	// Opened counts the verdicts of a round with no record, which still tell.
	Opened map[harmony.Outcome]int `json:"uncounted_verdicts,omitempty"`
}

// InDoubt reports whether an audit would doubt a record, on its round's evidence
// and any warrants among related.
func InDoubt(round *harmony.Round, result *harmony.Result, related []*harmony.Action, now chain.Time) bool {
	return judge(round, result, related, now).Doubt != nil
}

func endingOf(round *harmony.Round, related []*harmony.Action, now chain.Time) Ending {
	request := round.Request()
	e := Ending{Request: request.CID, Researcher: request.Author, Published: request.Time, Status: Unfinished}
	if result := round.Fullest(now); result != nil {
		e.Status, e.Record, e.Outcome, e.Agreement = Status(result.Record.Status), &result.CID, result.Record.Outcome, result.Record.Agreement
		e.InDoubt = InDoubt(round, result, related, now)
		return e
	}
	if round.Phase(now) == harmony.PhaseLapsed {
		e.Status = Lapsed
	}
	e.Opened = map[harmony.Outcome]int{}
	for _, v := range round.Reveals() {
		e.Opened[v.Outcome]++
	}
	return e
}

// An OtherRound is a round for the same deposit, claim or researcher.
type OtherRound struct {
	Ending
	harmony.Kinship
}

// An Attempt places a round among all those for the same deposit or claim.
type Attempt struct {
	Number int `json:"number"`
	Of     int `json:"of"`
}

// An OtherLock is another bar that the researcher registered for the claim.
type OtherLock struct {
	Lock       chain.Hash `json:"lock"`
	Bar        string     `json:"bar"`
	Registered chain.Time `json:"registered"`
}

// describeOthers takes from the context only what bears on the round.
func (r *Report) describeOthers(request *harmony.Action, context harmony.Context, now chain.Time) {
	r.Others, r.Attempt = []OtherRound{}, Attempt{1, 1}
	listed := map[chain.CID]bool{}
	add := func(other *harmony.Action, ending Ending) {
		kin := harmony.Kin(request, other)
		if kin == (harmony.Kinship{}) || listed[other.CID] {
			return
		}
		listed[other.CID], r.Others = true, append(r.Others, OtherRound{ending, kin})
		if !kin.SameWork() {
			return
		}
		// One researcher's chain orders its own requests, whatever their dates,
		// unless it forked to give two of them one place.
		r.Attempt.Of++
		if chained := other.Author == request.Author && other.Seq != request.Seq; chained && other.Seq < request.Seq || !chained && other.Time < request.Time {
			r.Attempt.Number++
		}
	}
	for _, round := range context.Others {
		add(round.Request(), endingOf(round, context.Related, now))
	}
	for _, a := range context.Related {
		add(a, Ending{Request: a.CID, Researcher: a.Author, Published: a.Time, Status: Unknown})
		if claim := a.Claim(); a.Kind == harmony.KindRegistration && a.Author == r.Researcher && r.Claim != nil && claim.ID == r.Claim.ID && claim.Lock != r.Claim.Lock {
			r.Claim.OtherLocks = append(r.Claim.OtherLocks, OtherLock{claim.Lock, newClaim(a).Bar, a.Time})
		}
	}
	slices.SortFunc(r.Others, func(a, b OtherRound) int {
		return cmp.Or(cmp.Compare(a.Published, b.Published), a.Request.Compare(b.Request))
	})
}

// listsAllThatANodeGives reports whether the rounds of one kinship, with this
// one, are as many as a node gathers.
func (r *Report) listsAllThatANodeGives() bool {
	var deposit, claim, researcher int
	for _, other := range r.Others {
		if other.Deposit {
			deposit++
		}
		if other.Claim {
			claim++
		}
		if other.Kinship.Researcher {
			researcher++
		}
	}
	return max(deposit, claim, researcher)+1 >= harmony.MaxListed
}
