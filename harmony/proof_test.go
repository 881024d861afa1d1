package harmony_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/roundtest"
)

func TestEveryByteOfAProofIsBound(t *testing.T) {
	s, _ := play(t, R, F)
	file := s.Proof().Encode()
	for i := range file {
		changed := bytes.Clone(file)
		changed[i] ^= 1 << (i % 8)
		if _, err := harmony.Verify(changed, late); !errors.Is(err, harmony.ErrTampered) && !errors.Is(err, harmony.ErrNotProof) {
			t.Fatalf("byte %d of %d: got %v", i, len(file), err)
		}
	}
}

func TestAnUnreadableProofSaysWhy(t *testing.T) {
	s, _ := play(t, R, R, R)
	file := s.Proof().Encode()
	for reason, damaged := range map[string][]byte{
		"GET /proof write one":  []byte(`{"outcome": "Reproduced"}`),
		"cut short":             file[:len(file)/2],
		"converting it as text": bytes.ReplaceAll(file, []byte("\n"), []byte("\r\n")),
		"over the limit":        make([]byte, harmony.MaxProofSize+1),
		"upgrade valid":         edited(func(p *harmony.Proof) { p.Version++ })(t),
	} {
		_, err := harmony.Verify(damaged, late)
		wantError(t, err, reason)
	}
}

func TestCheatsCannotSwellAProofPastItsLimit(t *testing.T) {
	s, v := seated(t, 3)
	leavers := []*roundtest.Validator{v[0]}
	for i := range 400 {
		leavers = append(leavers, leavers[i].Replace(fmt.Sprint("cheat", i), 0))
	}
	v[0] = leavers[400]
	roundtest.Finish(v, F, F, F)
	notes := harmony.Notes{Details: strings.Repeat("x", harmony.MaxNotesSize-16)}
	for _, cheat := range leavers[:400] {
		cheat.CommitTo(cheat.Seal(harmony.Attestation{Outcome: R, Notes: notes})).Reveal(v[1])
	}
	verified, err := harmony.Verify(s.Proof().Encode(), late)
	if must(t, err); verified.Result.Record.Tally.FailedToReproduce != 3 {
		t.Errorf("got %+v", verified.Result.Record)
	}
}

func TestTheLargestHonestProofFits(t *testing.T) {
	s, panel := seated(t, harmony.MaxValidators)
	notes := harmony.Notes{Details: strings.Repeat("x", harmony.MaxNotesSize-16)}
	for _, v := range panel {
		v.CommitTo(v.Seal(harmony.Attestation{Outcome: R, Notes: notes}))
	}
	for _, v := range panel {
		v.Close(panel...)
	}
	for _, v := range panel {
		v.Reveal(panel...)
	}
	file := s.Proof().Encode()
	verified, err := harmony.Verify(file, late)
	must(t, err)
	if len(file) > 4<<20 || verified.Result.Verdicts[0].Details != notes.Details {
		t.Errorf("the proof has %d bytes", len(file))
	}
}

func FuzzVerify(f *testing.F) {
	s, _ := play(f, R)
	f.Add(s.Proof().Encode())
	want := only(f, s.Round(), late).CID
	f.Fuzz(func(t *testing.T, file []byte) {
		if v, err := harmony.Verify(file, late); err == nil && v.Result != nil && v.Result.CID != want {
			t.Fatalf("verified another record: %+v", v.Result.Record)
		}
	})
}

// FuzzEntry signs its input, so that it gets past the signature to the rules.
func FuzzEntry(f *testing.F) {
	s := abstainsAndCommits(f)
	names := []string{"researcher", "v0", "v1", "stand-in"}
	for _, a := range s.Actions {
		for author := range names {
			f.Add(uint8(author), string(a.Kind), a.Entry)
		}
	}
	f.Fuzz(func(t *testing.T, author uint8, kind string, entry []byte) {
		header := chain.Header{Network: s.Rules.ID(), Seq: 99, Prev: chain.CID{1}, Time: s.Now, Kind: chain.Kind(kind)}
		signed, err := chain.Sign(roundtest.Key(names[int(author)%len(names)]), header, entry)
		if err != nil {
			return
		}
		a, err := s.Rules.Read(signed)
		if err != nil {
			return
		}
		round, err := s.Rules.NewRound(s.Request)
		must(t, err)
		round.Add(append([]*harmony.Action{a}, s.Actions...)...)
		round.Conflicts()
		round.Next(harmony.Actor{Agent: agent("researcher")}, s.Now)
		if _, err := harmony.Verify(round.Proof(round.Results(late)[0]).Encode(), late); err != nil {
			t.Fatalf("one more action spoiled the proof: %v", err)
		}
	})
}
