package roundtest

import (
	"crypto/sha256"
	"fmt"

	"example.org/valid/bundle"
	"example.org/valid/harmony"
	"example.org/valid/prml"
)

// Claim returns the claim that accuracy is at least the threshold. All share one ID.
func Claim(t T, threshold float64) *harmony.Claim {
	t.Helper()
	manifest, err := prml.Parse(fmt.Appendf(nil, `{
		"version": "prml/0.1", "claim_id": "01900000-0000-7000-8000-000000000000", "created_at": "2023-11-01T00:00:00Z",
		"metric": "accuracy", "comparator": ">=", "threshold": %v, "seed": 42,
		"dataset": {"id": "test", "hash": "%x"}, "producer": {"id": "example.org"}}`, threshold, sha256.Sum256([]byte("test"))), prml.JSON)
	if err != nil {
		t.Fatalf("manifest: %v", err)
	}
	claim, err := harmony.NewClaim(manifest)
	if err != nil {
		t.Fatalf("claim: %v", err)
	}
	return claim
}

// Run returns a run with this accuracy, whose root is the hash of outputs, and
// its bundle. The bundle is dated a day after Epoch.
func Run(t T, claim *harmony.Claim, accuracy float64, outputs string) (*harmony.Run, []byte) {
	t.Helper()
	b, err := bundle.Parse(fmt.Appendf(nil, `{
		"format_version": "v2", "model_id": "model", "task_id": "task", "generated_at": "2023-11-15T22:13:20+00:00",
		"metrics": [{"key": "accuracy", "value": %v}], "samples": {"completed": 10, "total": 10},
		"outputs_merkle_root": "%x", "prml_lock_hash": "%s"}`, accuracy, sha256.Sum256([]byte(outputs)), claim.Lock))
	if err != nil {
		t.Fatalf("bundle: %v", err)
	}
	run, err := harmony.NewRun(b, claim)
	if err != nil {
		t.Fatalf("run: %v", err)
	}
	return run, b.Canonical()
}

// Bound starts a round of n seats whose request has a registered claim that
// accuracy is at least 0.8, and a sealed run of 0.9 with the outputs "original".
func Bound(t T, n int, o Options) *Script {
	t.Helper()
	s := Empty(t, o)
	claim := Claim(t, 0.8)
	registration := s.Declare("researcher", &harmony.Registration{Claim: *claim})
	s.Open(n, func(r *harmony.Request) {
		r.Claim, r.Registration, r.ModelHash = claim, registration.Bytes, sha256.Sum256([]byte("model"))
		run, canonical := Run(t, claim, 0.9, "original")
		s.SealedRun = r.SealRun(run, canonical, sha256.Sum256([]byte("nonce of researcher")))
		if o.Terms != nil {
			o.Terms(r)
		}
	})
	return s
}

// Disclose has the researcher open its run, on the strength of the given validators' Closes.
func (s *Script) Disclose(closers ...*Validator) *harmony.Action {
	e := &harmony.Disclosure{Request: s.Request.CID, Run: s.SealedRun.Attestation, Nonce: s.SealedRun.Nonce, Bundle: s.SealedRun.Bundle}
	for _, v := range closers {
		e.Closes = append(e.Closes, v.Closed.CID)
	}
	return s.Sign("researcher", e)
}

// CommitRun seals an outcome with a run of the validator's own.
func (v *Validator) CommitRun(outcome harmony.Outcome, accuracy float64, outputs string) *Validator {
	run, canonical := Run(v.script.t, v.script.Terms.Claim, accuracy, outputs)
	opening := v.Seal(harmony.Attestation{Outcome: outcome, Observed: run.Value, Run: run, ModelHash: v.script.Terms.ModelHash})
	opening.Bundle = canonical
	return v.CommitTo(opening)
}
