package harmony_test

import (
	"bytes"
	"crypto/sha256"
	"strings"
	"testing"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/roundtest"
)

// boundRound has a claim, a registration, and a run from the researcher and the one seat.
func boundRound(t roundtest.T) (*roundtest.Script, *roundtest.Validator) {
	s := roundtest.Bound(t, 1, roundtest.Options{})
	v := s.SeatAll()[0].CommitRun(R, 0.85, "rerun")
	return s, v.Close(v).Reveal(v)
}

func TestARequestIsHeldToItsClaimAndRegistration(t *testing.T) {
	s := roundtest.Bound(t, 1, roundtest.Options{})
	other := roundtest.Claim(t, 0.5)
	run, canonical := roundtest.Run(t, s.Terms.Claim, 0.9, "original")
	for want, change := range map[string]func(*harmony.Request, *chain.Header){
		"does not have its lock": func(r *harmony.Request, _ *chain.Header) {
			r.Claim = &harmony.Claim{ID: r.Claim.ID, Lock: r.Claim.Lock, Manifest: other.Manifest}
		},
		"the claim's manifest":             func(r *harmony.Request, _ *chain.Header) { r.Claim = &harmony.Claim{Manifest: []byte("{}")} },
		"registration is of another claim": func(r *harmony.Request, _ *chain.Header) { r.Claim = other },
		"not earlier":                      func(_ *harmony.Request, h *chain.Header) { h.Seq, h.Prev = 0, chain.CID{} },
		"researcher's chain": func(r *harmony.Request, _ *chain.Header) {
			r.Registration = s.Sign("somebody", &harmony.Registration{Claim: *r.Claim}).Bytes
		},
		"is of the kind": func(r *harmony.Request, _ *chain.Header) { r.Registration = s.Request.Bytes },
		"signature does not match": func(r *harmony.Request, _ *chain.Header) {
			r.Registration = bytes.Replace(r.Registration, []byte("0.8"), []byte("0.5"), 1)
		},
		"both open and sealed": func(r *harmony.Request, _ *chain.Header) { r.OpenRun(run, canonical) },
		"not the one named":    func(r *harmony.Request, _ *chain.Header) { r.Bundle = canonical },
	} {
		terms, header := s.Terms, s.Request.Header
		change(&terms, &header)
		signed, err := chain.Sign(roundtest.Key("researcher"), header, harmony.Encode(&terms))
		must(t, err)
		_, err = s.Rules.Parse(signed.Bytes)
		wantError(t, err, want)
	}
}

func TestTheResearchersRunOpensWithTheWindowAndNoSooner(t *testing.T) {
	s := roundtest.Bound(t, 2, roundtest.Options{})
	run, _ := roundtest.Run(t, s.Terms.Claim, 0.9, "original")
	if bytes.Contains(s.Request.Bytes, run.Root[:]) || bytes.Contains(s.Request.Bytes, []byte(run.Root.String())) {
		t.Fatal("the request shows the sealed root")
	}
	v := s.SeatAll()
	v[0].Commit(R)
	v[1].Commit(R)
	me := harmony.Actor{Agent: agent("researcher"), Sealed: &s.SealedRun}
	if e := s.Round().Next(me, s.Now); e != nil {
		t.Fatalf("the researcher signs a %s while the window is shut", e.Kind())
	}
	v[0].Close(v...)
	round := s.Round()
	wantError(t, round.Check(s.Disclose()), "do not open the window")
	honest := round.Next(me, s.Now).(*harmony.Disclosure)
	wantError(t, round.Check(s.Sign("v0", honest)), "only the researcher")
	changed := *honest
	changed.Nonce = make([]byte, harmony.NonceSize)
	wantError(t, round.Check(s.Sign("researcher", &changed)), "not the run that the request sealed")

	must(t, round.Restore(s.Sign("researcher", honest)))
	if opened, canonical := round.ResearcherRun(); opened.Root != run.Root || sha256.Sum256(canonical) != run.BundleHash {
		t.Errorf("the round shows the run %+v", opened)
	}
	if e := round.Next(me, s.Now); e != nil {
		t.Errorf("the researcher signs another %s", e.Kind())
	}
}

func TestTheRecordHasTheLockAndIgnoresTheDisclosure(t *testing.T) {
	s, v := boundRound(t)
	before := only(t, s.Round(), early)
	s.Disclose(v)
	if after := only(t, s.Round(), early); before.CID != after.CID || after.Record.Lock != s.Terms.Claim.Lock {
		t.Errorf("the record went from %+v to %+v", before.Record, after.Record)
	}
}

func TestTheLongestVerdictFitsItsReveal(t *testing.T) {
	s := roundtest.Bound(t, 1, roundtest.Options{})
	v := s.SeatAll()[0]
	long := bytes.Repeat([]byte("b"), harmony.MaxBundleSize)
	run, _ := roundtest.Run(t, s.Terms.Claim, 0.9, "original")
	run.BundleHash = sha256.Sum256(long)
	for notes, travels := range map[int]bool{1000: true, 32000: true, harmony.MaxNotesSize - 100: false} {
		opening, err := harmony.Seal(harmony.Attestation{
			Request: s.Request.CID, Validator: v.Agent, Outcome: P, Confidence: harmony.Medium, Observed: run.Value,
			ModelHash: s.Terms.ModelHash, Run: run, Notes: harmony.Notes{Details: strings.Repeat("n", notes)},
		}, long, [harmony.NonceSize]byte{})
		must(t, err)
		_, err = harmony.Open(v.CommitTo(opening).Close(v).Reveal(v).Revealed, v.Commitment)
		if must(t, err); travels != (opening.Bundle != nil) {
			t.Errorf("beside notes of %d bytes the bundle has %d", notes, len(opening.Bundle))
		}
	}
}
