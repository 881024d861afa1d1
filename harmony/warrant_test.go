package harmony_test

import (
	"bytes"
	"slices"
	"testing"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/roundtest"
)

var allOffences = []harmony.Offence{
	harmony.Forked, harmony.SeatedTwice, harmony.CommittedTwice, harmony.ClosedTwice, harmony.RevealedTwice,
	harmony.AbstainedTwice, harmony.AbstainedAndActed, harmony.FalseReveal, harmony.JunkEscrow,
}

type panel = []*roundtest.Validator

func abstain(s *roundtest.Script, v *roundtest.Validator, reason string) {
	s.Sign(v.Name, &harmony.Abstention{Request: s.Request.CID, Offer: v.Offer.CID, Reason: reason})
}

// falseReveal has v reveal another verdict, and puts the warrant in its place.
func falseReveal(t roundtest.T, s *roundtest.Script, v *roundtest.Validator) {
	v.Opening = v.Seal(harmony.Attestation{Outcome: U})
	reveal := v.Reveal().Revealed
	warrant, err := s.Rules.NewWarrant(harmony.FalseReveal, v.Commitment, reveal)
	must(t, err)
	s.Actions[len(s.Actions)-1] = warrant
}

func TestEachConflictGivesAWarrantThatStandsAlone(t *testing.T) {
	for name, c := range map[string]struct {
		by      string
		offence harmony.Offence
		cheat   func(*roundtest.Script, panel)
	}{
		"a fork": {"v0", harmony.Forked, func(s *roundtest.Script, v panel) {
			s.Rewind("v0", v[0].Commit(R).Offer)
			s.Offer("v0")
		}},
		"one vacancy": {"researcher", harmony.SeatedTwice, func(s *roundtest.Script, _ panel) { s.Seat("rival", 0) }},
		"one key, by two offers": {"researcher", harmony.SeatedTwice, func(_ *roundtest.Script, v panel) {
			v[1].Replace("v0", 1)
		}},
		"one vacancy, by two abstentions": {"researcher", harmony.SeatedTwice, func(_ *roundtest.Script, v panel) {
			v[0].Replace("first", 0)
			v[0].Replace("second", 0)
		}},
		"two commitments": {"v0", harmony.CommittedTwice, func(_ *roundtest.Script, v panel) { v[0].Commit(R).Commit(F) }},
		"two closes": {"v0", harmony.ClosedTwice, func(_ *roundtest.Script, v panel) {
			roundtest.Finish(v, R, R)
			v[0].Close(v...)
		}},
		"two reveals": {"v0", harmony.RevealedTwice, func(_ *roundtest.Script, v panel) {
			roundtest.Finish(v, R, R)
			v[0].Reveal(v[1])
		}},
		"two abstentions": {"v0", harmony.AbstainedTwice, func(s *roundtest.Script, v panel) {
			abstain(s, v[0], "busy")
			abstain(s, v[0], "ill")
		}},
		"commits, then abstains": {"v0", harmony.AbstainedAndActed, func(s *roundtest.Script, v panel) { abstain(s, v[0].Commit(F), "") }},
		"a false reveal":         {"v0", harmony.FalseReveal, func(s *roundtest.Script, v panel) { falseReveal(t, s, v[0].Commit(F)) }},
		"a junk escrow": {"v0", harmony.JunkEscrow, func(s *roundtest.Script, v panel) {
			v[0].CommitWithEscrow(v[0].Seal(harmony.Attestation{Outcome: F}), v[0].Seal(harmony.Attestation{Outcome: R}))
			s.Pulse()
		}},
		"a copied commitment": {"v0", harmony.JunkEscrow, func(s *roundtest.Script, v panel) {
			v[0].CommitTo(v[1].Commit(R).Opening)
			s.Pulse()
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := roundtest.New(t, 2, timeLocked())
			c.cheat(s, s.SeatAll())
			verified, err := harmony.Verify(s.Proof().Encode(), late)
			must(t, err)
			conflicts := verified.Round.Conflicts()
			i := slices.IndexFunc(conflicts, func(found harmony.Conflict) bool { return found.Agent == agent(c.by) && found.Offence == c.offence })
			if i < 0 {
				t.Fatalf("the conflicts are %v", conflicts)
			}
			made, err := verified.Round.Warrant(conflicts[i])
			must(t, err)
			warrant, err := s.Rules.Parse(made.Bytes)
			must(t, err)
			if got := warrant.Body.(*harmony.Warrant).Conflict(); got != conflicts[i] || warrant.Listings()[0].Basis != harmony.AgentBasis(agent(c.by)) {
				t.Errorf("the warrant is of %v, under %v", got, warrant.Listings())
			}
			elsewhere, err := harmony.NewRules(roundtest.Network)
			must(t, err)
			_, err = elsewhere.Parse(made.Bytes)
			wantError(t, err, "belongs to network")
		})
	}
}

// Every pair of honest actions, from two rounds and two networks, is tried as
// evidence of every offence, alone and with whatever else a warrant may hold.
func TestNoWarrantCanBeMadeAgainstAnHonestAgent(t *testing.T) {
	s := roundtest.New(t, 2, timeLocked())
	v := s.SeatAll()
	v[0] = v[0].Replace("leaver", 0).Replace("stand-in", 0)
	roundtest.Finish(v, R, silent)
	s.Pulse()
	actions := s.Actions

	s.Actions, s.Now = nil, s.Now+60_000
	s.Open(2, nil)
	roundtest.Finish(s.SeatAll(), F, silent)
	s.Pulse()
	foreign, _ := play(t, R, F)
	actions = slices.Concat(actions, s.Actions, foreign.Actions)

	find := func(c chain.CID) *harmony.Action {
		if i := slices.IndexFunc(actions, func(a *harmony.Action) bool { return a.CID == c }); i >= 0 {
			return actions[i]
		}
		return actions[0]
	}
	tried := 0
	for _, a := range actions {
		for _, b := range actions {
			extras := [][]*harmony.Action{nil}
			first, isSeat := a.Body.(*harmony.Seat)
			if second, both := b.Body.(*harmony.Seat); isSeat && both {
				extras = append(extras, []*harmony.Action{find(first.Offer), find(second.Offer)}, []*harmony.Action{find(first.Abstention), find(second.Abstention)})
			} else if a.Kind == harmony.KindCommitment && b.Kind == harmony.KindPulse {
				extras = append(extras, []*harmony.Action{find(a.Round)}, []*harmony.Action{find(b.Round)})
			} else if a.Author != b.Author || !a.Signed() {
				continue
			}
			for _, more := range extras {
				for _, offence := range append(allOffences, "") {
					if _, err := s.Rules.NewWarrant(offence, append([]*harmony.Action{a, b}, more...)...); err == nil {
						t.Errorf("a %s and a %s prove that their author %s", a.Kind, b.Kind, offence)
					}
					tried++
				}
			}
		}
	}
	if tried < 2000 {
		t.Errorf("only %d warrants were tried", tried)
	}
}

func TestAWarrantNamesTheAuthorOfItsEvidence(t *testing.T) {
	s, v := seated(t, 2)
	first := v[0].Commit(R).Commitment
	warrant, err := s.Rules.NewWarrant(harmony.CommittedTwice, first, v[0].Commit(F).Commitment)
	must(t, err)
	framed := bytes.Replace(warrant.Bytes, v[0].Agent[:], v[1].Agent[:], 1)
	_, err = s.Rules.Parse(framed)
	wantError(t, err, "does not show")
	_, err = s.Rules.NewWarrant(harmony.CommittedTwice, first, warrant)
	wantError(t, err, "a warrant is no evidence")
}

func FuzzUnsigned(f *testing.F) {
	s := roundtest.New(f, 1, timeLocked())
	v := s.SeatAll()[0].Commit(R)
	falseReveal(f, s, v)
	f.Add(s.Actions[len(s.Actions)-1].Bytes)
	f.Add(s.Pulse().Bytes)
	round := s.Round()
	f.Fuzz(func(t *testing.T, data []byte) {
		if a, err := s.Rules.Parse(data); err == nil {
			if w, ok := a.Body.(*harmony.Warrant); ok && w.Agent != v.Agent {
				t.Fatalf("a warrant against %s", w.Agent)
			}
			_ = round.Check(a)
		}
	})
}
