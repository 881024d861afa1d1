package harmony_test

import (
	"strings"
	"testing"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/roundtest"
)

func timeLocked() roundtest.Options { return roundtest.Options{Network: roundtest.TimeLocked()} }

func TestTheBeaconsFirstRoundAtOrAfterATime(t *testing.T) {
	b := harmony.Quicknet()
	genesis := chain.Time(1692803367_000)
	for at, want := range map[chain.Time]uint64{0: 1, genesis: 1, genesis + 1: 2, genesis + 3000: 2, genesis + 3001: 3} {
		if got := b.RoundAt(at); got != want || b.TimeOf(got) < at {
			t.Errorf("%d gives round %d at %d, want round %d", at, got, b.TimeOf(got), want)
		}
	}
}

func TestAnEscrowGivesTheRecordThatARevealWould(t *testing.T) {
	s := roundtest.New(t, 3, timeLocked())
	v := s.SeatAll()
	v[0].Commit(R)
	v[1].Commit(F)
	v[2].CommitTo(v[2].Seal(harmony.Attestation{Outcome: F, Notes: harmony.Notes{Details: strings.Repeat("Long notes. ", 200)}}))
	v[0].Close(v...).Reveal(v[0])
	v[1].Close(v...).Reveal(v[1])
	if _, at, needed := s.Round().AwaitsPulse(); !needed || at < s.Terms.RevealBy || s.Round().Fullest(late) != nil {
		t.Fatalf("the round awaits a pulse: %t, at %s", needed, at)
	}
	s.Pulse()
	// A pulse shows that reveal_by has come, whatever the clock says.
	verified, err := harmony.Verify(s.Proof().Encode(), early)
	must(t, err)
	v[2].Reveal(v[0])
	if revealed := only(t, s.Round(), early); verified.Result.CID != revealed.CID || revealed.Record.Status != harmony.PhaseComplete {
		t.Errorf("the escrow gives %+v, and the reveal %+v", verified.Result.Record, revealed.Record)
	}
}

func TestARoundWithNoSilenceNeedsNoBeacon(t *testing.T) {
	s, _ := roundtest.Play(t, timeLocked(), R, F, R)
	if _, _, needed := s.Round().AwaitsPulse(); needed {
		t.Error("it awaits a pulse")
	}
}

func TestALapsedRoundsVerdictsOpenAndDoNotCount(t *testing.T) {
	s := roundtest.New(t, 3, timeLocked())
	v := s.SeatAll()
	v[0].Commit(F)
	s.Pulse()
	round := s.Round()
	if opened := round.Reveals(); len(opened) != 1 || opened[0].Outcome != F || round.Phase(early) != harmony.PhaseLapsed {
		t.Errorf("the round is %s with %+v", round.Phase(early), opened)
	}
	// Seats whose clocks are slow must not commit or close once they can read it.
	_, err := round.Commit(v[1].Agent, v[1].Seal(harmony.Attestation{Outcome: F}), s.Now)
	wantError(t, err, "too late")
	if e := round.Next(harmony.Actor{Agent: v[1].Agent, SyncedAt: early}, early); e != nil {
		t.Errorf("a seat signs a %s", e.Kind())
	}
}

func TestOnlyTheBeaconsSignatureForRevealByIsAPulse(t *testing.T) {
	s, _ := roundtest.Play(t, timeLocked(), silent)
	pulse := s.Pulse()
	sooner := roundtest.New(t, 1, roundtest.Options{Network: s.Rules.Network, Terms: func(r *harmony.Request) { r.RevealBy -= 60_000 }}).Pulse()
	_, err := s.Round().NewPulse(sooner.Body.(*harmony.Pulse).Signature)
	wantError(t, err, "not the beacon's signature")
	wantError(t, s.Rules.CheckDate(pulse, s.Terms.CommitBy), "future")

	signed, err := chain.Sign(roundtest.Key("v0"), pulse.Header, pulse.Entry)
	must(t, err)
	_, err = s.Rules.Parse(signed.Bytes)
	wantError(t, err, "has no author")
}

func TestACommitmentHasAnEscrowIfTheNetworkHasABeacon(t *testing.T) {
	for want, c := range map[string]struct {
		network harmony.Network
		escrow  []byte
	}{"escrow has 0 bytes": {roundtest.TimeLocked(), nil}, "has no beacon": {roundtest.Network, []byte{1}}} {
		s := roundtest.New(t, 1, roundtest.Options{Network: c.network})
		honest := s.SeatAll()[0].Commit(R).Commitment
		entry := *honest.Body.(*harmony.Commitment)
		entry.Escrow = c.escrow
		signed, err := chain.Sign(roundtest.Key("v0"), honest.Header, harmony.Encode(&entry))
		must(t, err)
		_, err = s.Rules.Parse(signed.Bytes)
		wantError(t, err, want)
	}
}
