package harmony_test

import (
	"fmt"
	"slices"
	"testing"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/roundtest"
)

func offences(round *harmony.Round) (found []harmony.Offence) {
	for _, c := range round.Conflicts() {
		found = append(found, c.Offence)
	}
	return found
}

func TestANoShowEndsTheRoundWithoutWaitingForRevealBy(t *testing.T) {
	s, _ := noShow(t)
	if record := only(t, s.Round(), early).Record; record.Status != harmony.PhasePartial || len(record.Verdicts) != 2 {
		t.Errorf("got %+v", record)
	}
}

func TestACommitmentMadeAfterTheRevealsDoesNotCount(t *testing.T) {
	s, v := noShow(t)
	before := only(t, s.Round(), early)
	s.Now = s.Terms.CommitBy - 1000 // backdated
	v[2].Commit(R).Close(v...).Reveal(v[2])
	round := s.Round()
	if only(t, round, late).CID != before.CID || len(round.Reveals()) != 3 {
		t.Error("the late verdict must show, and must not count")
	}
}

func TestHalfTheClosesAreNotEnoughToCount(t *testing.T) {
	s, v := seated(t, 4)
	for _, validator := range v {
		validator.Commit(R)
	}
	s.Now = s.Terms.CommitBy
	v[0].Close(v[:3]...)
	v[1].Close(v[:3]...)
	v[2].Close(v...)
	v[3].Close(v...)
	for _, validator := range v {
		validator.Reveal(v[3])
	}
	if record := only(t, s.Round(), early).Record; slices.Contains(record.Participants, v[3].Agent) {
		t.Error("a commitment cited by two seats of four counts")
	}
}

func TestTwoCountedCommitmentsGiveNoVerdict(t *testing.T) {
	s, v := play(t, R, R, R, R, F)
	v[4].Commit(R)
	for _, accomplice := range v[2:] {
		accomplice.Close(v...)
	}
	v[4].Reveal(v[4])
	round := s.Round()
	result := only(t, round, early)
	if slices.Contains(result.Record.Participants, v[4].Agent) {
		t.Error("the holder got to choose between two verdicts")
	}
	if got := offences(round); len(got) != 5 || !slices.Contains(got, harmony.CommittedTwice) || !slices.Contains(got, harmony.RevealedTwice) {
		t.Errorf("got %v", got)
	}
	if round.HoldsWithout(result, []chain.Agent{v[2].Agent, v[3].Agent}) || !round.HoldsWithout(result, []chain.Agent{v[3].Agent}) {
		t.Error("the outcome must hold on three honest verdicts of five, and not on two")
	}
}

func TestASecondPanelErasesNothing(t *testing.T) {
	round := twoPanels(t).Round()
	results := round.Results(late)
	if len(results) != 2 || results[0].Record.Outcome != F || results[1].Record.Outcome != R {
		t.Fatalf("got %d records, and want the first panel's failure first", len(results))
	}
	if got := offences(round); !slices.Equal(got, []harmony.Offence{harmony.SeatedTwice}) {
		t.Errorf("got %v", got)
	}
}

func TestAnAbstentionDoesNotWithdrawAVerdict(t *testing.T) {
	s, v := play(t, F, F, R)
	want := only(t, s.Round(), early)
	v[0].Replace("friend", 0).Commit(R)
	round := s.Round()
	if only(t, round, late).CID != want.CID || round.Holdings()[0].Validator != v[0].Agent {
		t.Error("the abstention unseated a holder who had committed")
	}
	if got := offences(round); !slices.Equal(got, []harmony.Offence{harmony.AbstainedAndActed}) {
		t.Errorf("got %v", got)
	}
}

func TestAReplacedHolderCannotComeBack(t *testing.T) {
	record := only(t, abstainsAndCommits(t).Round(), late).Record
	if record.Status != harmony.PhaseComplete || !slices.Contains(record.Participants, agent("stand-in")) {
		t.Errorf("got %+v", record)
	}
}

func TestOneKeyInTwoSeatsCountsOnce(t *testing.T) {
	s := roundtest.New(t, 3, roundtest.Options{})
	first, again, other := s.Seat("twice", 0), s.Seat("twice", 1), s.Seat("other", 2)
	for _, v := range []*roundtest.Validator{first, again, other} {
		v.Commit(R)
	}
	s.Now = s.Terms.CommitBy
	first.Close(first, other)
	again.Close(again)
	other.Close(again, other)
	for _, v := range []*roundtest.Validator{first, again, other} {
		v.Reveal(first, other)
	}
	if round := s.Round(); len(round.Results(late)) != 0 || !slices.Contains(offences(round), harmony.SeatedTwice) {
		t.Errorf("got %d records and %v", len(round.Results(late)), offences(round))
	}
}

func TestAForkInARoundIsAConflict(t *testing.T) {
	s, v := seated(t, 1)
	v[0].Commit(R)
	s.Rewind("v0", v[0].Offer)
	v[0].Close(v[0])
	if got := offences(s.Round()); !slices.Equal(got, []harmony.Offence{harmony.Forked}) {
		t.Errorf("got %v", got)
	}
}

// Two holders in each of 64 seats are 2^64 ways to choose a panel.
func TestEverySeatContested(t *testing.T) {
	s, _ := play(t, votes(harmony.MaxValidators, F)...)
	rivals := make([]*roundtest.Validator, harmony.MaxValidators)
	for i := range rivals {
		rivals[i] = s.Seat(fmt.Sprint("friend", i), i)
	}
	roundtest.Finish(rivals, votes(len(rivals), R)...)
	if results := s.Round().Results(late); len(results) != 2 || results[0].Record.Outcome != F {
		t.Errorf("got %d records", len(results))
	}
}
