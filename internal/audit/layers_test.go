package audit_test

import (
	"fmt"
	"strings"
	"testing"

	"example.org/valid/bundle"
	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/audit"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/roundtest"
)

func reportOn(t *testing.T, s *roundtest.Script) *audit.Report {
	t.Helper()
	report, err := audit.File(s.Proof().Encode(), s.Terms.RevealBy)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestVerdictsAreSetAgainstTheirOwnNumbers(t *testing.T) {
	const reproduced, failed = harmony.Reproduced, harmony.FailedToReproduce
	misstate := func(change func(*harmony.Attestation, *[]byte)) func(*roundtest.Script, *roundtest.Validator) {
		return func(s *roundtest.Script, v *roundtest.Validator) {
			run, canonical := roundtest.Run(t, s.Terms.Claim, 0.5, "other")
			a := harmony.Attestation{Outcome: reproduced, Observed: new(0.9), Run: run}
			change(&a, &canonical)
			opening := v.Seal(a)
			opening.Bundle = canonical
			v.CommitTo(opening)
		}
	}
	ran := func(outcome harmony.Outcome, accuracy float64, outputs string) func(*roundtest.Script, *roundtest.Validator) {
		return func(_ *roundtest.Script, v *roundtest.Validator) { v.CommitRun(outcome, accuracy, outputs) }
	}
	for name, c := range map[string]struct {
		commit             func(*roundtest.Script, *roundtest.Validator)
		contradiction      string
		sameRoot, doubtful bool
	}{
		"on the bar":           {commit: ran(reproduced, 0.8, "original"), sameRoot: true},
		"other outputs":        {commit: ran(reproduced, 0.9, "other")},
		"an honest failure":    {commit: ran(failed, 0.79, "other")},
		"under the bar":        {commit: ran(reproduced, 0.799999, "other"), contradiction: "misses the bar", doubtful: true},
		"failed, over the bar": {commit: ran(failed, 0.9, "other"), contradiction: "clears the bar"},
		"another value": {
			commit: misstate(func(*harmony.Attestation, *[]byte) {}), contradiction: "not the one in its bundle", doubtful: true,
		},
		"a false summary": {
			commit:        misstate(func(a *harmony.Attestation, _ *[]byte) { a.Run.Value = a.Observed }),
			contradiction: "does not hold the figures", doubtful: true,
		},
		"no value but the bundle's": {
			commit:        misstate(func(a *harmony.Attestation, canonical *[]byte) { a.Observed, *canonical = nil, nil }),
			contradiction: "misses the bar", doubtful: true,
		},
	} {
		s := roundtest.Bound(t, 1, roundtest.Options{})
		v := s.SeatAll()[0]
		c.commit(s, v)
		s.Disclose(v.Close(v).Reveal(v))
		report := reportOn(t, s)
		got := report.Verdicts[0]
		found := strings.Join(got.Contradictions, "; ")
		if (found == "") != (c.contradiction == "") || !strings.Contains(found, c.contradiction) || *got.SameRoot != c.sameRoot || (report.Doubt != nil) != c.doubtful {
			t.Errorf("%s: contradictions %q, same root %t, doubt %v", name, found, *got.SameRoot, report.Doubt)
		}
	}
}

func TestABundleOlderThanItsRegistrationIsPointedOut(t *testing.T) {
	const day = 24 * 60 * 60_000
	for registered, want := range map[int]bool{0: false, 2: true} {
		s := roundtest.Bound(t, 1, roundtest.Options{Start: roundtest.Epoch + day*chain.Time(registered)})
		v := s.SeatAll()[0].Commit(harmony.Reproduced)
		s.Disclose(v.Close(v).Reveal(v))
		if found := fmt.Sprint(reportOn(t, s).Run.Contradictions); strings.Contains(found, "before the claim was registered") != want {
			t.Errorf("registered on day %d, bundled on day 1: %s", registered, found)
		}
	}
}

func TestAHeldBundleIsSetAgainstTheFiguresStatedForIt(t *testing.T) {
	claim := roundtest.Claim(t, 0.8)
	// Neither bundle travels with the round, so only the auditor's copy can tell.
	stated := func(accuracy, statedAccuracy float64, outputs string) (*harmony.Run, *bundle.Bundle) {
		run, canonical := roundtest.Run(t, claim, accuracy, outputs)
		b, err := bundle.Parse(canonical)
		must(t, err)
		run.Value = &statedAccuracy
		return run, b
	}
	for accuracy, honest := range map[float64]bool{0.9: true, 0.5: false} {
		researcherRun, researcherBundle := stated(accuracy, 0.9, "original")
		validatorRun, validatorBundle := stated(accuracy, 0.9, "other")
		s := roundtest.New(t, 1, roundtest.Options{Terms: func(r *harmony.Request) {
			r.Claim = claim
			r.OpenRun(researcherRun, nil)
		}})
		v := s.SeatAll()[0]
		v.CommitTo(v.Seal(harmony.Attestation{Outcome: R, Run: validatorRun})).Close(v).Reveal(v)
		report := reportOn(t, s)
		for want, b := range map[chain.Agent]*bundle.Bundle{s.Request.Author: researcherBundle, v.Agent: validatorBundle} {
			if owner, err := report.OwnerOf(b); honest && (err != nil || owner != want) || !honest && (err == nil || fault.Of(err) != fault.Tampered) {
				t.Errorf("0.9 stated for a bundle of %v: got %s, %v", accuracy, owner, err)
			}
		}
	}
}
