package main

import (
	"testing"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/audit"
)

func TestAListedRoundSaysThatItIsInDoubt(t *testing.T) {
	for _, status := range []audit.Status{audit.Complete, audit.Partial} {
		e := audit.Ending{Status: status, Record: &chain.CID{1}, Outcome: harmony.Reproduced, Agreement: harmony.ExactMatch, InDoubt: true}
		if got := describeEnding(e); got != "not to be relied on (it says Reproduced)" {
			t.Errorf("a %s record in doubt is listed as %q", status, got)
		}
	}
}
