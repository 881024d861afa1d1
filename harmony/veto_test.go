package harmony_test

import (
	"slices"
	"testing"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/roundtest"
)

// closeHonestly has each validator sign the Close that its node would.
func closeHonestly(s script, closers ...*roundtest.Validator) {
	for _, v := range closers {
		v.Closed = s.Sign(v.Name, s.Round().Next(actor(v, s.Now), s.Now))
	}
}

func wantRecordOf(t *testing.T, s script, panel ...*roundtest.Validator) {
	t.Helper()
	var want []chain.Agent
	for _, v := range panel {
		want = append(want, v.Agent)
	}
	slices.SortFunc(want, chain.Agent.Compare)
	if !slices.ContainsFunc(s.Round().Results(late), func(r *harmony.Result) bool { return slices.Equal(r.Record.Participants, want) }) {
		t.Error("no record has the verdicts that the honest seats held")
	}
}

func TestARivalThatCommitsFirstVetoesNobody(t *testing.T) {
	s, v := seated(t, 3)
	standIn := v[0].Replace("stand-in", 0)
	v[0].Commit(R) // though it abstained
	panel := []*roundtest.Validator{standIn.Commit(F), v[1].Commit(F), v[2].Commit(R)}
	closeHonestly(s, panel...)
	for _, validator := range panel {
		validator.Reveal(validator)
	}
	wantRecordOf(t, s, panel...)
}

func TestACloseBacksOneCommitmentOfEachKey(t *testing.T) {
	s, v := seated(t, 1)
	first := v[0].Commit(R).Commitment
	second := v[0].Commit(F).Commitment
	round := s.Round()
	both := &harmony.Close{Request: s.Request.CID, Grant: v[0].Grant.CID, Cites: []chain.CID{first.CID}, Rivals: []chain.CID{second.CID}}
	wantError(t, round.Check(s.Sign("v0", both)), "at most one commitment for each seat and key")
}

func TestClosingFromASecondSeatWithdrawsNoVerdict(t *testing.T) {
	s := roundtest.New(t, 5, roundtest.Options{})
	v := []*roundtest.Validator{s.Seat("v1", 1), s.Seat("v2", 2), s.Seat("v3", 3), s.Seat("regretful", 4)}
	for _, validator := range v {
		validator.Commit(F)
	}
	s.Now = s.Terms.CommitBy.Add(s.Rules.Grace.Duration())
	closeHonestly(s, v[:3]...)
	for _, validator := range v {
		validator.Reveal(v[:3]...)
	}
	s.Seat("regretful", 0).Close()
	wantRecordOf(t, s, v...)
}

func TestPuppetsCannotCrowdOutASeatThatOnlyClosed(t *testing.T) {
	s := roundtest.New(t, 5, roundtest.Options{})
	s.Seat("before3", 3).Commit(R)
	s.Seat("before4", 4).Commit(R)
	v := s.SeatAll()
	s.Seat("after3", 3).Commit(R)
	s.Seat("after4", 4).Commit(R)
	panel := []*roundtest.Validator{v[0].Commit(F), v[1].Commit(F), v[2].Commit(F)}
	closeHonestly(s, v[0], v[3], v[4])
	for _, validator := range panel {
		validator.Reveal(v[0])
	}
	wantRecordOf(t, s, panel...)
}

func TestAnotherPanelsRecordLeavesNoEscrowShut(t *testing.T) {
	s := roundtest.New(t, 3, roundtest.Options{Network: roundtest.TimeLocked()})
	v := s.SeatAll()
	roundtest.Finish(v, R, F, silent)
	roundtest.Finish([]*roundtest.Validator{s.Seat("friend0", 0), s.Seat("friend1", 1), s.Seat("friend2", 2)}, R, R, R)
	round := s.Round()
	_, want, _ := round.AwaitsPulse()
	if due, more := round.Due(actor(v[0], s.Now), s.Now); !more || due != want {
		t.Errorf("due at %s (%t), want the beacon's time, %s", due, more, want)
	}
}
