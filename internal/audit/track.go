package audit

import (
	"cmp"
	"slices"

	"example.org/valid/chain"
	"example.org/valid/harmony"
)

// A Part is what an agent did in one round.
type Part string

// The parts.
const (
	Requested Part = "requested"
	Unseated  Part = "got no seat"
	Working   Part = "in progress"
	GaveBack  Part = "gave the seat back"
	Delivered Part = "delivered a verdict"
	// Silent sealed a verdict, and let reveal_by pass without doing its part to open it.
	Silent Part = "went silent"
	NoShow Part = "sealed nothing in time"
	// Uncited is nobody's fault on the evidence: it may have sealed late, or the
	// others may have left it out.
	Uncited Part = "sealed, but not cited by enough seats"
)

// A TrackRecord is what the evidence shows of one agent. It has no score, and
// counts no agreement with others: a validator that is right against the
// majority, or that says FailedToReproduce, has done just as well.
type TrackRecord struct {
	Agent chain.Agent `json:"agent"`
	// Seats is the sum of the six that follow.
	Seats       int `json:"seats"`
	Verdicts    int `json:"verdicts"`
	Silences    int `json:"silences"`
	NoShows     int `json:"no_shows"`
	Uncited     int `json:"uncited"`
	Abstentions int `json:"abstentions"`
	InProgress  int `json:"in_progress"`
	// Outcomes counts what its opened verdicts said, silent ones included.
	Outcomes map[harmony.Outcome]int `json:"outcomes"`
	// Contradicted counts its verdicts that their own numbers contradict.
	Contradicted int          `json:"contradicted"`
	Requests     int          `json:"requests"`
	Warrants     []Warrant    `json:"warrants"`
	Credentials  []Credential `json:"credentials"`
	Rounds       []AgentRound `json:"rounds"`
	// NotFound counts rounds that its chain names and nobody had.
	NotFound     int  `json:"rounds_not_found"`
	ChainHasGaps bool `json:"chain_has_gaps"`

	// evidence is the actions behind Warrants, which can put a round in doubt.
	evidence []*harmony.Action
}

// An AgentRound is one round of a track record.
type AgentRound struct {
	Ending
	Part Part `json:"part"`
	// Verdict is the agent's own, once it is open.
	Verdict harmony.Outcome `json:"verdict,omitempty"`
}

// NewTrackRecord starts the record of an agent with the warrants against it.
func NewTrackRecord(agent chain.Agent, warrants []*harmony.Action) TrackRecord {
	return TrackRecord{
		Agent: agent, Outcomes: map[harmony.Outcome]int{}, Credentials: []Credential{}, Rounds: []AgentRound{},
		Warrants: addWarrants([]Warrant{}, warrants, []chain.Agent{agent}, nil), evidence: warrants,
	}
}

// Add counts what the agent did in a round.
func (t *TrackRecord) Add(round *harmony.Round, now chain.Time) {
	entry := AgentRound{Ending: endingOf(round, t.evidence, now), Part: partIn(round, t.Agent, now)}
	opened := round.Reveals()
	if i := slices.IndexFunc(opened, func(v harmony.Verdict) bool { return v.Validator == t.Agent }); i >= 0 {
		bar := &Report{Terms: round.Terms(), Claim: newClaim(round.Request())}
		v := bar.compared(opened[i : i+1])[0]
		entry.Verdict = v.Outcome
		t.Outcomes[v.Outcome]++
		t.Contradicted += min(len(v.Contradictions), 1)
	}
	counter := map[Part]*int{Delivered: &t.Verdicts, Silent: &t.Silences, NoShow: &t.NoShows, Uncited: &t.Uncited, GaveBack: &t.Abstentions, Working: &t.InProgress}
	if count := counter[entry.Part]; count != nil {
		*count++
		t.Seats++
	} else if entry.Part == Requested {
		t.Requests++
	}
	t.Rounds = append(t.Rounds, entry)
}

// Sort puts the latest round first.
func (t *TrackRecord) Sort() {
	slices.SortFunc(t.Rounds, func(a, b AgentRound) int {
		return cmp.Or(cmp.Compare(b.Published, a.Published), a.Request.Compare(b.Request))
	})
}

func partIn(round *harmony.Round, agent chain.Agent, now chain.Time) Part {
	terms, standing := round.Terms(), round.Standing(agent)
	switch {
	case agent == round.Request().Author:
		return Requested
	case !slices.Contains(round.Participants(), agent) || standing == harmony.Outside:
		return Unseated
	case standing == harmony.Abstained:
		return GaveBack
	case standing == harmony.Seated && now > terms.CommitBy:
		return NoShow
	case standing != harmony.Seated && round.TooLateToCount(agent):
		return Uncited
	case standing == harmony.Revealed:
		return Delivered
	case standing == harmony.Seated || now < terms.RevealBy:
		return Working
	case round.SignedBy(agent, harmony.KindClose) != nil && !round.WindowOpen():
		return Delivered // it did all that it could, and others let the round lapse
	}
	return Silent
}
