package audit_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/audit"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/roundtest"
)

func reportWith(t *testing.T, s *roundtest.Script, proof *harmony.Proof, related []*harmony.Action, others ...*harmony.Proof) *audit.Report {
	t.Helper()
	proof.Attach(related, others)
	report, err := audit.File(proof.Encode(), s.Terms.RevealBy)
	must(t, err)
	return report
}

func warrant(t *testing.T, s *roundtest.Script, offence harmony.Offence, exhibits ...*harmony.Action) *harmony.Action {
	t.Helper()
	w, err := s.Rules.NewWarrant(offence, exhibits...)
	must(t, err)
	return w
}

// otherWork returns requests by the researcher for other deposits, each with a bundle of this size.
func otherWork(s *roundtest.Script, count, size int) (requests []*harmony.Action) {
	padding := bytes.Repeat([]byte{' '}, size)
	for i := range count {
		terms := s.Terms
		terms.DataHash = chain.Hash{1, byte(i), byte(i >> 8)}
		terms.OpenRun(&harmony.Run{BundleHash: chain.Hash(chain.Sum(padding))}, padding)
		requests = append(requests, s.Declare("researcher", &terms))
	}
	return requests
}

func TestJunkBuriesNeitherAFailedRoundNorAWarrant(t *testing.T) {
	failed, _ := roundtest.Play(t, roundtest.Options{Start: roundtest.Epoch - 1000}, slices.Repeat([]harmony.Outcome{F}, 32)...)
	s, _ := roundtest.Play(t, roundtest.Options{}, R)
	junk := otherWork(s, harmony.MaxProofSize/harmony.MaxBundleSize, harmony.MaxBundleSize)
	junk = append(junk, otherWork(s, 100, 1)...)
	fork := warrant(t, s, harmony.Forked, failed.Request, s.Request)

	report := reportWith(t, s, s.Proof(), append(junk, fork), failed.Round().Proof(nil))
	saved, err := audit.File(report.Proof.Encode(), s.Terms.RevealBy)
	must(t, err)
	for _, r := range []*audit.Report{report, saved} {
		if r.Attempt.Of != 2 || r.Others[0].Outcome != F || len(r.Warrants) != 1 || !r.ContextCut {
			t.Errorf("it is %+v, after %q, with %d warrants; cut: %t", r.Attempt, r.Others[0].Outcome, len(r.Warrants), r.ContextCut)
		}
	}
}

func TestAListAsLongAsANodeGivesMayBeCut(t *testing.T) {
	s, _ := roundtest.Play(t, roundtest.Options{}, R)
	requests := otherWork(s, harmony.MaxListed-1, 1)
	if reportWith(t, s, s.Proof(), requests[1:]).ContextCut {
		t.Error("a list with room for one more is said to be cut")
	}
	if !reportWith(t, s, s.Proof(), requests).ContextCut {
		t.Error("a full list is not said to be cut")
	}
}

func TestAWarrantFromThisRoundCountsThoughItsActionsAreLeftOut(t *testing.T) {
	seat := func(s *roundtest.Script, by string, offer byte) *harmony.Action {
		return s.Sign(by, &harmony.Seat{Request: s.Request.CID, Offer: chain.CID{offer}})
	}
	for name, c := range map[string]struct {
		cheat   func(*roundtest.Script, []*roundtest.Validator) []*harmony.Action
		inRound bool
		doubts  []fault.Kind
	}{
		"a second panel": {func(s *roundtest.Script, v []*roundtest.Validator) []*harmony.Action {
			return []*harmony.Action{warrant(t, s, harmony.SeatedTwice, v[0].Grant, s.Seat("friend", 0).Grant)}
		}, true, []fault.Kind{fault.Tampered}},
		"a deciding validator's second commitment, behind one from elsewhere": {func(s *roundtest.Script, v []*roundtest.Validator) []*harmony.Action {
			elsewhere := func(hash byte) *harmony.Action {
				return s.Sign("v0", &harmony.Commitment{Request: chain.CID{1}, Hash: chain.Hash{hash}})
			}
			first := v[0].Commitment
			return []*harmony.Action{
				warrant(t, s, harmony.CommittedTwice, elsewhere(1), elsewhere(2)), warrant(t, s, harmony.CommittedTwice, first, v[0].Commit(F).Commitment),
			}
		}, true, []fault.Kind{fault.Unavailable}},
		"an outvoted validator that plays the convener": {func(s *roundtest.Script, _ []*roundtest.Validator) []*harmony.Action {
			return []*harmony.Action{warrant(t, s, harmony.SeatedTwice, seat(s, "v2", 1), seat(s, "v2", 2))}
		}, true, nil},
		"a fork with an action of another round": {func(s *roundtest.Script, v []*roundtest.Validator) []*harmony.Action {
			s.Rewind("v0", v[0].Offer)
			return []*harmony.Action{warrant(t, s, harmony.Forked, v[0].Commitment, s.Sign("v0", &harmony.Offer{Request: chain.CID{1}}))}
		}, false, nil},
	} {
		s, v := roundtest.Play(t, roundtest.Options{}, R, R, F)
		innocent := s.Proof()
		r := reportWith(t, s, innocent, c.cheat(s, v))
		var doubts []fault.Kind
		if r.Doubt != nil {
			doubts = append(doubts, fault.Of(r.Doubt))
		}
		if len(r.Warrants) != 1 || r.Warrants[0].InRound != c.inRound || !slices.Equal(doubts, c.doubts) {
			t.Errorf("%s: the warrants are %+v, and the doubt is %v", name, r.Warrants, r.Doubt)
		}
	}
}

func TestAnEndingSaysThatItsRecordIsInDoubt(t *testing.T) {
	for name, c := range map[string]struct {
		// cheat returns the warrants that are held outside the round.
		cheat   func(*roundtest.Script, []*roundtest.Validator) []*harmony.Action
		inDoubt bool
	}{
		"a cheat that decides nothing": {func(_ *roundtest.Script, v []*roundtest.Validator) []*harmony.Action {
			v[2].Commit(R)
			return nil
		}, false},
		"a cheat that decides the outcome": {func(_ *roundtest.Script, v []*roundtest.Validator) []*harmony.Action {
			v[0].Commit(F)
			return nil
		}, true},
		"one that only a warrant shows": {func(s *roundtest.Script, v []*roundtest.Validator) []*harmony.Action {
			second := s.Declare("v0", &harmony.Commitment{Request: s.Request.CID, Grant: v[0].Grant.CID, Hash: chain.Hash{1}})
			return []*harmony.Action{warrant(t, s, harmony.CommittedTwice, v[0].Commitment, second)}
		}, true},
	} {
		earlier, v := roundtest.Play(t, roundtest.Options{Start: roundtest.Epoch - 1000}, R, R, F)
		warrants := c.cheat(earlier, v)
		s, _ := roundtest.Play(t, roundtest.Options{}, F)
		r := reportWith(t, s, s.Proof(), warrants, earlier.Round().Proof(nil))
		caveats := strings.Join(r.Caveats(), " ")
		if other := r.Others[0]; other.Outcome != R || other.InDoubt != c.inDoubt || strings.Contains(caveats, "not to be relied on") != c.inDoubt || r.Doubt != nil {
			t.Errorf("%s: the other round is %+v, the caveats %q, and this round's doubt %v", name, other, caveats, r.Doubt)
		}
		track := audit.NewTrackRecord(v[0].Agent, warrants)
		if track.Add(earlier.Round(), earlier.Terms.RevealBy); track.Rounds[0].InDoubt != c.inDoubt {
			t.Errorf("%s: the agent's round is %+v", name, track.Rounds[0])
		}
	}
}
