// Package audit gathers proofs for `valid verify`, checks them, and reports
// what they show. It trusts none of its sources.
package audit

import (
	"slices"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/fault"
)

// A Status says what became of a round.
type Status string

// The statuses.
const (
	Complete   = Status(harmony.PhaseComplete)
	Partial    = Status(harmony.PhasePartial)
	Lapsed     = Status(harmony.PhaseLapsed)
	Unfinished = Status("unfinished")
	// Unknown is another round of which only the request is at hand.
	Unknown = Status("unknown")
)

// A Report is what the evidence shows of one round. Without a record, its
// outcome and agreement are empty.
type Report struct {
	Record       *chain.CID        `json:"record"`
	Request      chain.CID         `json:"request"`
	Status       Status            `json:"status"`
	Outcome      harmony.Outcome   `json:"outcome"`
	Agreement    harmony.Agreement `json:"agreement_level"`
	Tie          bool              `json:"tie"`
	Tally        harmony.Tally     `json:"tally"`
	Participants []chain.Agent     `json:"participating_validators"`
	Verdicts     []Verdict         `json:"verdicts"`
	// Uncounted are opened verdicts that are not in the record.
	Uncounted []Verdict `json:"uncounted_verdicts"`
	// Sealed are the commitments that nothing here opens.
	Sealed []harmony.Sealed `json:"unopened_commitments"`
	// Warrants are the proven offences of the round's participants.
	Warrants   []Warrant    `json:"warrants"`
	PassedOver []PassedOver `json:"offers_passed_over"`
	// Vouched says that trusted issuers vouch for every counted validator.
	Vouched bool         `json:"vouched"`
	Attempt Attempt      `json:"attempt"`
	Others  []OtherRound `json:"other_rounds"`
	// ContextCut says that the warrants and other rounds reached a limit, so
	// more may have been left out.
	ContextCut   bool       `json:"context_cut"`
	SupersededBy *chain.CID `json:"superseded_by,omitempty"`
	// Rivals are the records of other panels for the same request.
	Rivals []Rival `json:"other_records,omitempty"`

	// Claim and Run are the other two layers, if the request is bound to them.
	Claim *Claim         `json:"claim"`
	Run   *ResearcherRun `json:"run"`

	Researcher  chain.Agent      `json:"researcher"`
	Terms       *harmony.Request `json:"terms"`
	Network     harmony.Network  `json:"network"`
	NetworkID   chain.Hash       `json:"network_id"`
	Seats       int              `json:"seats_held"`
	Commitments int              `json:"commitments_held"`
	// Warnings name the sources that failed or lied, when others did not.
	Warnings []string `json:"warnings,omitempty"`

	// Proof is the proof file of all the evidence gathered.
	Proof *harmony.Proof `json:"-"`
	// Doubt is why the outcome cannot be relied on, or nil if it can.
	Doubt error `json:"-"`
}

// A Rival is another panel's record.
type Rival struct {
	Record       chain.CID         `json:"record"`
	Outcome      harmony.Outcome   `json:"outcome"`
	Agreement    harmony.Agreement `json:"agreement_level"`
	Participants []chain.Agent     `json:"participating_validators"`
}

// newReport reports on a record, or on the round so far if result is nil.
func newReport(round *harmony.Round, result *harmony.Result, context harmony.Context, now chain.Time) *Report {
	r := judge(round, result, context.Related, now)
	r.describeOthers(round.Request(), context, now)
	others := make([]*harmony.Proof, len(context.Others))
	for i, other := range context.Others {
		others[i] = other.Proof(nil)
	}
	r.Proof = round.Proof(result)
	r.Proof.Attach(context.Related, others)
	r.ContextCut = r.Proof.Full() || r.listsAllThatANodeGives()
	return r
}

// judge is the part of a report that is about the round itself, and settles its
// Doubt. It takes warrants and revocations from related.
func judge(round *harmony.Round, result *harmony.Result, related []*harmony.Action, now chain.Time) *Report {
	r := &Report{
		Request: round.Request().CID, Researcher: round.Request().Author, Terms: round.Terms(),
		Network: round.Network(), NetworkID: round.Request().Network,
		Seats: len(round.Holdings()), Commitments: len(round.Commitments()),
		Participants: []chain.Agent{}, Verdicts: []Verdict{}, Claim: newClaim(round.Request()),
		Warrants: []Warrant{},
	}
	for _, conflict := range round.Conflicts() {
		r.Warrants = append(r.Warrants, Warrant{conflict, true})
	}
	r.Warrants = addWarrants(r.Warrants, related, round.Participants(), &r.Request)
	r.describeRun(round)
	r.Uncounted = r.compared(round.Reveals())
	r.Sealed = slices.DeleteFunc(round.Commitments(), func(c harmony.Sealed) bool {
		return slices.ContainsFunc(r.Uncounted, func(v Verdict) bool { return v.Commitment == c.Commitment })
	})
	switch {
	case result != nil:
		r.describe(round, result, now)
	case round.Phase(now) == harmony.PhaseLapsed:
		r.Status = Lapsed
		r.Doubt = fault.Unavailable.Errorf("on this evidence the round lapsed with no record; another --peer may hold more")
	default:
		r.Status = Unfinished
		r.Doubt = fault.Unavailable.Errorf("the round has no record yet: `valid round %s --wait` waits for one", r.Request)
	}
	// Anyone can sign two seats, and only the convener's may condemn the round.
	seatedTwice := func(w Warrant) bool {
		return w.InRound && w.Offence == harmony.SeatedTwice && w.Agent == round.Convener()
	}
	if slices.ContainsFunc(r.Warrants, seatedTwice) {
		r.Doubt = fault.Tampered.Errorf("the convener seated twice, so it could choose between panels")
	}
	r.describePeople(round, related)
	return r
}

func (r *Report) describe(round *harmony.Round, result *harmony.Result, now chain.Time) {
	record := result.Record
	r.Record, r.Status, r.Outcome, r.Agreement = &result.CID, Status(record.Status), record.Outcome, record.Agreement
	r.Tie, r.Tally, r.Participants, r.Verdicts = record.Tie, record.Tally, record.Participants, r.compared(result.Verdicts)
	r.Uncounted = slices.DeleteFunc(r.Uncounted, func(v Verdict) bool {
		return slices.ContainsFunc(r.Verdicts, func(counted Verdict) bool { return counted.Commitment == v.Commitment })
	})
	if successor := round.Successor(result, now); successor != nil {
		r.SupersededBy = &successor.CID
	}
	for _, other := range round.Results(now) {
		if other.CID != result.CID && (r.SupersededBy == nil || other.CID != *r.SupersededBy) {
			r.Rivals = append(r.Rivals, Rival{other.CID, other.Record.Outcome, other.Record.Agreement, other.Record.Participants})
		}
	}
	var cheats []chain.Agent
	for _, w := range r.Warrants {
		if w.InRound {
			cheats = append(cheats, w.Agent)
		}
	}
	if len(cheats) > 0 && !round.HoldsWithout(result, cheats) {
		r.Doubt = fault.Unavailable.Errorf("the outcome would not hold without the validators that misbehaved in this round")
		return
	}
	unsound := cheats
	for _, v := range r.Verdicts {
		if v.Outcome == harmony.Reproduced && len(v.Contradictions) > 0 {
			unsound = append(unsound, v.Validator)
		}
	}
	if len(unsound) > 0 && r.Outcome == harmony.Reproduced && !round.HoldsWithout(result, unsound) {
		r.Doubt = fault.Unavailable.Errorf("the outcome would not hold without the verdicts that their own numbers contradict")
	}
}
