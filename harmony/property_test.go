package harmony_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"example.org/valid/harmony"
	"example.org/valid/internal/roundtest"
)

// drawRound scripts a round with abstentions, no-shows, differing views and
// silent seats. With cheats, some seats are given twice and some commit twice.
func drawRound(t *rapid.T, cheats bool) script {
	often := func(what string) bool { return rapid.IntRange(0, 7).Draw(t, what) < 7 }
	outcome := rapid.SampledFrom([]harmony.Outcome{R, R, R, P, U, F})
	s, panel := seated(t, rapid.IntRange(1, 7).Draw(t, "seats"))
	seats := make([]validators, len(panel))
	for i, v := range panel {
		if !often("stays") {
			v = v.Replace(fmt.Sprint("stand-in", i), i)
		}
		if seats[i] = (validators{v}); cheats && !often("seated once") {
			seats[i] = append(seats[i], s.Seat(fmt.Sprint("rival", i), i))
		}
	}
	holders := slices.Concat(seats...)
	for _, v := range holders {
		if cheats && !often("commits once") {
			v.Commit(outcome.Draw(t, "first thought"))
		}
		if often("commits") {
			v.Commit(outcome.Draw(t, "outcome"))
		}
	}
	s.Now = s.Terms.CommitBy
	var closers validators
	for _, v := range holders {
		var seen validators
		for _, rivals := range seats {
			if other := rapid.SampledFrom(rivals).Draw(t, "holder"); other.Commitment != nil && often("sees") {
				seen = append(seen, other)
			}
		}
		if often("closes") {
			closers = append(closers, v.Close(seen...))
		}
	}
	if phase := s.Round().Phase(early); phase == harmony.PhaseClosing {
		return s
	}
	for _, v := range holders {
		if v.Commitment != nil && often("reveals") {
			v.Reveal(closers...)
		}
	}
	return s
}

func records(round *harmony.Round) (all [][]byte) {
	for _, result := range slices.Concat(round.Results(early), round.Results(late)) {
		all = append(all, result.Bytes)
	}
	return all
}

// deliver adds actions in batches, as peers would: a sender that is told of
// something missing tries again later.
func deliver(t *rapid.T, round *harmony.Round, queue []*harmony.Action) {
	for stalled := 0; len(queue) > 0 && stalled <= len(queue); {
		size := rapid.IntRange(1, min(4, len(queue))).Draw(t, "batch")
		batch := queue[:size]
		queue = slices.Clone(queue[size:])
		added, refused := round.Add(batch...)
		for _, a := range batch {
			if _, missing := errors.AsType[*harmony.MissingError](refused[a.CID]); missing {
				queue = append(queue, a)
			} else {
				must(t, refused[a.CID])
			}
		}
		if stalled++; len(added) > 0 || len(refused) < size {
			stalled = 0
		}
	}
}

func TestAnyOrderAndDuplicationGivesTheSameRecord(t *testing.T) {
	withRecord := 0
	rapid.Check(t, func(t *rapid.T) {
		s := drawRound(t, rapid.Bool().Draw(t, "cheats"))
		want := s.Round()
		repeats := rapid.SliceOfN(rapid.SampledFrom(s.Actions), 0, 20).Draw(t, "repeats")
		shuffled := rapid.Permutation(slices.Concat(s.Actions, repeats)).Draw(t, "order")

		held, err := s.Rules.NewRound(s.Request)
		must(t, err)
		deliver(t, held, shuffled)

		proof := want.Proof(nil)
		proof.Actions = nil
		for _, a := range shuffled {
			proof.Actions = append(proof.Actions, a.Bytes)
		}
		verified, err := harmony.Verify(proof.Encode(), late)
		must(t, err)

		for _, got := range []*harmony.Round{held, verified.Round} {
			if !slices.EqualFunc(records(got), records(want), bytes.Equal) || !slices.Equal(got.Conflicts(), want.Conflicts()) ||
				got.Phase(early) != want.Phase(early) || !bytes.Equal(got.Proof(nil).Encode(), want.Proof(nil).Encode()) {
				t.Fatal("the order of arrival changed the round")
			}
		}
		withRecord += min(len(records(want)), 1)
	})
	if withRecord == 0 {
		t.Error("no drawn round had a record")
	}
}

func TestOmissionNeverChangesTheOutcomeOrRaisesAgreement(t *testing.T) {
	levels := []harmony.Agreement{harmony.NotAssessed, harmony.Divergent, harmony.DirectionalMatch, harmony.WithinTolerance, harmony.ExactMatch}
	rapid.Check(t, func(t *rapid.T) {
		s := drawRound(t, false)
		whole := s.Round()
		if conflicts := whole.Conflicts(); len(conflicts) > 0 {
			t.Fatalf("an honest round shows %v", conflicts)
		}
		part, err := s.Rules.NewRound(s.Request)
		must(t, err)
		// Later actions are the ones that can go without taking the rest along.
		omitted := rapid.SliceOfN(rapid.SampledFrom(s.Actions[len(s.Actions)/2:]), 1, 3).Draw(t, "omitted")
		part.Add(slices.DeleteFunc(slices.Clone(s.Actions), func(a *harmony.Action) bool { return slices.Contains(omitted, a) })...)

		for _, result := range part.Results(late) {
			got, want := result.Record, only(t, whole, late).Record
			if got.Outcome != want.Outcome || slices.Index(levels, got.Agreement) > slices.Index(levels, want.Agreement) {
				t.Fatalf("part of the evidence gives %+v, and all of it %+v", got, want)
			}
		}
		// A record written before reveal_by claims to be final.
		for _, result := range part.Results(early) {
			if result.CID != only(t, whole, early).CID {
				t.Fatal("part of the evidence ended the round early")
			}
		}
	})
}

func TestACommitmentsSizeTellsNothing(t *testing.T) {
	s, v := seated(t, 1)
	want := len(v[0].Commit(R).Commitment.Bytes)
	rapid.Check(t, func(t *rapid.T) {
		s.Rewind("v0", v[0].Offer)
		opening, err := harmony.Seal(harmony.Attestation{
			Request: s.Request.CID, Validator: roundtest.Key("v0").Agent(), Confidence: harmony.Medium,
			Outcome:       rapid.SampledFrom([]harmony.Outcome{R, P, U, F}).Draw(t, "outcome"),
			TimeSpentSecs: uint64(rapid.Uint32().Draw(t, "spent")), Observed: new(0.5),
			Notes: harmony.Notes{Details: string(bytes.Repeat([]byte("x"), rapid.IntRange(0, 40000).Draw(t, "details")))},
		}, nil, [harmony.NonceSize]byte{})
		must(t, err)
		if got := len(v[0].CommitTo(opening).Commitment.Bytes); got != want {
			t.Fatalf("%d bytes, and another verdict's has %d", got, want)
		}
	})
}
