package testnet_test

import (
	"testing"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/audit"
	"example.org/valid/internal/roundtest"
	"example.org/valid/testnet"
)

// The network has more nodes than a basis has holders, so nobody holds everything.
func TestRetriesShowWhateverTheResearcherChanges(t *testing.T) {
	l := newLab(t, 14)
	researcher, otherKey, validator := l.Nodes[0], l.Nodes[1], l.Nodes[2]
	round := func(by *testnet.Node, deposit byte, claim *harmony.Claim, outcome harmony.Outcome) chain.CID {
		sub := api.Submission{DataHash: chain.Hash{deposit}.String(), URL: "https://example.org/d", Validators: 1, Again: true}
		if claim != nil {
			manifest, err := claim.Read()
			l.must(err)
			_, err = by.Register(l.ctx, manifest)
			l.must(err)
			sub.Claim = claim.Manifest
		}
		request := l.submit(by, sub).Request
		l.commit(validator, request, outcome)
		return l.agreed(request, by).Request
	}
	want := map[chain.CID]harmony.Kinship{
		round(otherKey, 1, nil, F):                       {Deposit: true},
		round(researcher, 2, roundtest.Claim(t, 0.9), F): {Claim: true, Researcher: true},
		round(researcher, 3, nil, R):                     {Researcher: true},
	}
	round(otherKey, 4, nil, F)
	last := round(researcher, 1, roundtest.Claim(t, 0.5), R)
	l.settle()

	asked := l.audit(l.add(nil), last)
	saved, err := audit.File(asked.Proof.Encode(), asked.Terms.CommitBy)
	l.must(err)
	for _, report := range []*audit.Report{asked, saved} {
		if len(report.Others) != len(want) || report.Attempt != (audit.Attempt{Number: 3, Of: 3}) {
			t.Fatalf("it is %+v, beside %+v", report.Attempt, report.Others)
		}
		for _, other := range report.Others {
			if other.Kinship != want[other.Request] || other.SameWork() != (other.Outcome == F) {
				t.Errorf("got %+v", other)
			}
		}
		if locks := report.Claim.OtherLocks; len(locks) != 1 || locks[0].Bar != "accuracy >= 0.9" {
			t.Errorf("the other locks are %+v", locks)
		}
	}
}
