package audit_test

import (
	"testing"

	"example.org/valid/internal/audit"
	"example.org/valid/internal/roundtest"
)

func TestOthersCannotMakeANoShowOfAValidatorByNotCitingIt(t *testing.T) {
	s := roundtest.New(t, 5, roundtest.Options{})
	v := s.SeatAll()
	clique, shunned, absent := v[:3], v[3], v[4]
	for _, v := range v[:4] {
		v.Commit(R)
	}
	s.Now = s.Terms.CommitBy
	for _, member := range clique {
		member.Close(clique...)
	}
	shunned.Close(v[:4]...).Reveal(clique...)

	for validator, want := range map[*roundtest.Validator]struct {
		part             audit.Part
		uncited, noShows int
	}{shunned: {audit.Uncited, 1, 0}, absent: {audit.NoShow, 0, 1}} {
		got := audit.NewTrackRecord(validator.Agent, nil)
		got.Add(s.Round(), s.Terms.RevealBy)
		if got.Rounds[0].Part != want.part || got.Uncited != want.uncited || got.NoShows != want.noShows || got.Seats != 1 {
			t.Errorf("%s: got %+v", validator.Name, got)
		}
	}
}
