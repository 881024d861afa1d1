package testnet_test

import (
	"bytes"
	"testing"
	"time"

	"example.org/valid/chain"
	"example.org/valid/internal/audit"
	"example.org/valid/internal/roundtest"
)

func TestASealedRunIsOpenedByAResearcherThatWasAway(t *testing.T) {
	l := newLab(t, 3)
	researcher, validator, bystander := l.Nodes[0], l.Nodes[1], l.Nodes[2]
	claim := roundtest.Claim(t, 0.8)
	run, canonical := roundtest.Run(t, claim, 0.9, "original")
	sub := submission(1)
	sub.Claim, sub.Bundle, sub.Panel = claim.Manifest, canonical, []string{validator.Agent.String()}
	request := l.submit(researcher, sub).Request
	l.must(researcher.Stop())
	l.commit(validator, request, R)
	l.agreed(request, validator, bystander)

	shown := func() (*audit.Report, bool) {
		proof, err := bystander.Proof(l.ctx, request)
		l.must(err)
		report, err := audit.File(proof, chain.At(time.Now()))
		l.must(err)
		return report, bytes.Contains(proof, run.Root[:])
	}
	if report, leaked := shown(); leaked || report.Run.Bundled != nil || report.Doubt != nil {
		t.Fatalf("with the researcher away, the run is %+v and the doubt %v", report.Run, report.Doubt)
	}
	l.must(researcher.Start(l.ctx, nil))
	l.settle()
	if report, _ := shown(); report.Run.Bundled == nil || report.Run.Root != run.Root {
		t.Fatalf("with the researcher back, the run is %+v", report.Run)
	}
}
