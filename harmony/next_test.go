package harmony_test

import (
	"errors"
	"reflect"
	"testing"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/roundtest"
)

func actor(v *roundtest.Validator, syncedAt chain.Time) harmony.Actor {
	return harmony.Actor{Agent: v.Agent, Sealed: &v.Opening, SyncedAt: syncedAt}
}

func wantNext(t *testing.T, s script, me harmony.Actor, now chain.Time, want harmony.Entry) {
	t.Helper()
	if got := s.Round().Next(me, now); !reflect.DeepEqual(got, want) {
		t.Fatalf("next is %+v, want %+v", got, want)
	}
}

func TestTheConvenerSeatsOffersAsTheyCome(t *testing.T) {
	s := roundtest.New(t, 1, roundtest.Options{})
	researcher := harmony.Actor{Agent: agent("researcher")}
	first, withdrawn, third := s.Offer("first"), s.Offer("withdrawn"), s.Offer("third")
	seat := &harmony.Seat{Request: s.Request.CID, Offer: first.Offer.CID}
	wantNext(t, s, researcher, s.Terms.CommitBy+1, nil)
	wantNext(t, s, researcher, s.Now, seat)
	grant := s.Sign("researcher", seat)
	wantNext(t, s, researcher, s.Now, nil)
	if got := s.Round().Standing(third.Agent); got != harmony.Standby {
		t.Errorf("the third is %s", got)
	}

	s.Sign("withdrawn", &harmony.Abstention{Request: s.Request.CID, Offer: withdrawn.Offer.CID})
	left := s.Sign("first", &harmony.Abstention{Request: s.Request.CID, Offer: first.Offer.CID})
	wantNext(t, s, researcher, s.Now, &harmony.Seat{Request: s.Request.CID, Offer: third.Offer.CID, Replaces: grant.CID, Abstention: left.CID})
}

func TestANamedConvenerSeatsOnlyIfWilling(t *testing.T) {
	s := roundtest.New(t, 1, roundtest.Options{Terms: func(r *harmony.Request) { r.Convener = agent("journal") }})
	offer := s.Offer("v").Offer
	wantNext(t, s, harmony.Actor{Agent: agent("researcher"), Convenes: true}, s.Now, nil)
	wantNext(t, s, harmony.Actor{Agent: agent("journal")}, s.Now, nil)
	wantNext(t, s, harmony.Actor{Agent: agent("journal"), Convenes: true}, s.Now, &harmony.Seat{Request: s.Request.CID, Offer: offer.CID})
}

func TestCloseAndRevealFollowTheLastCommitment(t *testing.T) {
	s, v := seated(t, 3)
	commitAll(v[:2])
	wantNext(t, s, actor(v[0], s.Now), s.Now, nil)
	v[2].Commit(F)
	cites := []chain.CID{v[0].Commitment.CID, v[1].Commitment.CID, v[2].Commitment.CID}
	v[2].Commit(R) // a second one, seen later
	wantNext(t, s, actor(v[0], 0), s.Now, &harmony.Close{Request: s.Request.CID, Grant: v[0].Grant.CID, Cites: cites})
	v[0].Close(v...)
	wantNext(t, s, actor(v[0], 0), s.Now, &harmony.Reveal{
		Request: s.Request.CID, Commitment: v[0].Commitment.CID, Closes: []chain.CID{v[0].Closed.CID}, Opening: v[0].Opening,
	})
	v[0].Reveal(v[0])
	wantNext(t, s, actor(v[0], 0), s.Now, nil)
}

func TestClosingAtTheDeadline(t *testing.T) {
	s, v := seated(t, 3)
	v[0].Commit(R)
	closeAt, tooLate := s.Terms.CommitBy+2000, s.Terms.RevealBy-1000
	want := &harmony.Close{Request: s.Request.CID, Grant: v[0].Grant.CID, Cites: []chain.CID{v[0].Commitment.CID}}
	if due, more := s.Round().Due(actor(v[0], 0), s.Now); due != closeAt || !more {
		t.Errorf("due at %d, %t", due, more)
	}
	wantNext(t, s, actor(v[0], closeAt-1), closeAt, nil) // it must sync first
	wantNext(t, s, actor(v[0], closeAt), closeAt, want)
	wantNext(t, s, actor(v[0], closeAt), tooLate-1, want)
	wantNext(t, s, actor(v[0], closeAt), tooLate, nil)

	s.Now = closeAt
	v[0].Close(v[0])
	wantNext(t, s, actor(v[0], closeAt), s.Now, nil) // one close of three opens nothing
	v[1].Close(v[0])
	if _, ok := s.Round().Next(actor(v[0], closeAt), s.Now).(*harmony.Reveal); !ok {
		t.Error("two closes of three must open the window")
	}
	// A slow clock must not let a node commit once verdicts can be out.
	if _, err := s.Round().Commit(v[2].Agent, v[0].Opening, s.Terms.CommitBy); !errors.Is(err, harmony.ErrTooLate) {
		t.Errorf("got %v", err)
	}
}

func TestANodeNeverSignsAConflict(t *testing.T) {
	s, v := seated(t, 3)
	v[0].Commit(R)
	v[1].Replace("next", 1)
	s.Now = s.Terms.CommitBy
	v[2].Close(v[0])
	round := s.Round()

	_, err := round.Commit(v[0].Agent, v[0].Opening, roundtest.Epoch)
	wantError(t, err, "already")
	_, err = round.Abstain(v[0].Agent, "")
	wantError(t, err, "cannot be withdrawn")
	_, err = round.Commit(v[1].Agent, v[0].Opening, roundtest.Epoch)
	wantError(t, err, "abstained")
	_, err = round.Abstain(v[2].Agent, "")
	wantError(t, err, "has closed")
	wantNext(t, s, actor(v[1], early), early, nil)
}

func TestALateNodeIsNotDoneUntilItHasRevealed(t *testing.T) {
	s, v := seated(t, 3)
	commitAll(v)
	v[0].Close(v...)
	late := s.Terms.RevealBy + 1
	if _, more := s.Round().Due(actor(v[1], late), late); !more {
		t.Error("it gives up with its verdict sealed")
	}
	v[1].Reveal(v[0])
	if _, more := s.Round().Due(actor(v[1], late), late); more {
		t.Error("it goes on after its reveal")
	}
}

func TestPhases(t *testing.T) {
	s := roundtest.New(t, 1, roundtest.Options{})
	want := func(now chain.Time, phase harmony.Phase) {
		t.Helper()
		if got := s.Round().Phase(now); got != phase {
			t.Errorf("got %s, want %s", got, phase)
		}
	}
	want(s.Now, harmony.PhaseSeating)
	v := s.Seat("v", 0).Commit(R)
	want(s.Terms.CommitBy, harmony.PhaseCommitting)
	want(s.Terms.CommitBy+1, harmony.PhaseClosing)
	want(s.Terms.RevealBy, harmony.PhaseLapsed)
	v.Close(v)
	want(s.Now, harmony.PhaseRevealing)
	v.Reveal(v)
	want(s.Now, harmony.PhaseComplete)
	if _, more := s.Round().Due(actor(v, 0), s.Now); more {
		t.Error("a complete round is still followed")
	}
}
