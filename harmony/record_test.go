package harmony_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"

	"example.org/valid/chain"
	"example.org/valid/harmony"
)

func TestAgreementThresholds(t *testing.T) {
	for _, c := range []struct {
		reproduced, seats int
		want              harmony.Agreement
	}{
		{10, 10, harmony.ExactMatch},
		{9, 10, harmony.ExactMatch},
		{53, 59, harmony.WithinTolerance}, // 89.8%
		{8, 9, harmony.WithinTolerance},
		{7, 10, harmony.WithinTolerance},
		{44, 63, harmony.DirectionalMatch}, // 69.8%
		{2, 3, harmony.DirectionalMatch},
		{5, 10, harmony.DirectionalMatch},
		{31, 63, harmony.Divergent}, // 49.2%
		{1, 3, harmony.Divergent},
		{0, 1, harmony.Divergent},
		{58, 64, harmony.ExactMatch},
		{57, 64, harmony.WithinTolerance},
	} {
		// Only Reproduced counts toward agreement, so the rest come close.
		s, _ := play(t, votes(c.reproduced, R, votes(c.seats-c.reproduced, P)...)...)
		if got := only(t, s.Round(), early).Record.Agreement; got != c.want {
			t.Errorf("%d of %d: got %s, want %s", c.reproduced, c.seats, got, c.want)
		}
	}
}

func TestEachTieAndEitherSideOfIt(t *testing.T) {
	leastFavourableFirst := []harmony.Outcome{F, U, P, R}
	for i, worse := range leastFavourableFirst {
		for _, better := range leastFavourableFirst[i+1:] {
			for _, c := range []struct {
				votes []harmony.Outcome
				want  harmony.Outcome
				tie   bool
			}{
				{votes(2, better, worse, worse), worse, true},
				{votes(3, better, worse, worse), better, false},
				{votes(2, better, worse, worse, worse), worse, false},
			} {
				s, _ := play(t, c.votes...)
				record := only(t, s.Round(), early).Record
				if record.Outcome != c.want || record.Tie != c.tie || (record.Agreement == harmony.NotAssessed) != (c.want == U) {
					t.Errorf("%v: got %s, tie %t, %s", c.votes, record.Outcome, record.Tie, record.Agreement)
				}
			}
		}
	}
}

func TestWiderTies(t *testing.T) {
	for _, c := range []struct {
		votes []harmony.Outcome
		want  harmony.Outcome
		tie   bool
	}{
		{[]harmony.Outcome{R, P, U, F}, F, true},
		{[]harmony.Outcome{R, P, U}, U, true},
		{[]harmony.Outcome{R, R, U, F}, R, false}, // a tie among the losers is none
	} {
		s, _ := play(t, c.votes...)
		if record := only(t, s.Round(), early).Record; record.Outcome != c.want || record.Tie != c.tie {
			t.Errorf("%v: got %s, tie %t", c.votes, record.Outcome, record.Tie)
		}
	}
}

func TestRecordFields(t *testing.T) {
	s, panel := play(t, R, F, R)
	record := only(t, s.Round(), early).Record
	var longest uint64
	for _, v := range panel {
		verdict, err := v.Opening.Read()
		must(t, err)
		longest = max(longest, verdict.TimeSpentSecs)
		if !slices.Contains(record.Verdicts, harmony.RecordedVerdict{Validator: v.Agent, CommitmentHash: v.Opening.Hash(), Outcome: verdict.Outcome}) {
			t.Errorf("the record lacks the verdict of %s", v.Name)
		}
	}
	if record.Request != s.Request.CID || record.DataHash != s.Terms.DataHash || record.DurationSecs != longest ||
		record.Tally != (harmony.Tally{Reproduced: 2, FailedToReproduce: 1}) ||
		len(record.Participants) != 3 || !slices.IsSortedFunc(record.Participants, chain.Agent.Compare) {
		t.Errorf("got %+v", record)
	}
}

func TestPartialRecords(t *testing.T) {
	for _, c := range []struct {
		votes []harmony.Outcome
		want  string
	}{
		{votes(2, R, silent), "partial Reproduced DirectionalMatch"},
		{votes(2, F, silent), "partial FailedToReproduce Divergent"},
		{votes(1, R, F, silent), "lapsed"},
		{votes(1, R, silent), "lapsed"},                                     // half is no majority
		{votes(2, R, F, silent), "lapsed"},                                  // it could lose a tie
		{votes(2, F, R, silent), "partial FailedToReproduce Divergent"},     // it would win one
		{votes(9, R, silent), "partial Reproduced ExactMatch"},              // out of 10
		{votes(8, R, silent, silent), "partial Reproduced WithinTolerance"}, // not out of 8
		{votes(2, F, silent, silent), "lapsed"},                             // decided, yet no majority
		{votes(3, R, P, silent, silent), "lapsed"},
		{votes(4, R, P, silent, silent), "partial Reproduced DirectionalMatch"},
	} {
		s, _ := play(t, c.votes...)
		round := s.Round()
		if phase := round.Phase(s.Terms.RevealBy - 1); phase != harmony.PhaseRevealing {
			t.Errorf("%v: %s while verdicts can still come", c.votes, phase)
		}
		got := string(round.Phase(s.Terms.RevealBy))
		for _, result := range round.Results(s.Terms.RevealBy) {
			got += fmt.Sprint(" ", result.Record.Outcome, " ", result.Record.Agreement)
		}
		if got != c.want {
			t.Errorf("%v: got %q, want %q", c.votes, got, c.want)
		}
	}
}

func TestALateRevealSupersedesAPartialRecord(t *testing.T) {
	s, v := play(t, R, R, silent)
	partial := only(t, s.Round(), late)
	if _, err := s.Round().Confirm(partial.Bytes, early); !errors.Is(err, harmony.ErrPremature) {
		t.Errorf("before reveal_by: got %v", err)
	}

	v[2].Reveal(v[2])
	round := s.Round()
	complete := only(t, round, late)
	confirmed, err := round.Confirm(partial.Bytes, late)
	must(t, err)
	if !bytes.Equal(confirmed.Bytes, partial.Bytes) || round.Successor(confirmed, late).CID != complete.CID || round.Successor(complete, late) != nil {
		t.Error("the partial record does not stay readable and point to the complete one")
	}
}
