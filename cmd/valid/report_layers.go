package main

import (
	"strings"

	"example.org/valid/internal/audit"
)

// printLayers shows the claim and the researcher's run that a round is bound to.
func printLayers(p *page, r *audit.Report) {
	if c := r.Claim; c != nil {
		p.line("\nClaim (PRML):")
		p.line("  bar\t%s", c.Bar)
		p.line("  lock\t%s, intact", c.Lock)
		if c.Amends != "" {
			p.line("  amends\t%s", c.Amends)
		}
		for _, other := range c.OtherLocks[:min(len(c.OtherLocks), maxListed)] {
			p.line("  ANOTHER BAR\t%s was registered for this claim too, at %s", other.Bar, other.Registered)
		}
		if c.Registration == nil {
			p.line("  registered\tno: nothing shows that the lock is older than the request")
		} else {
			p.line("  registered\tbefore the request, and dated %s", c.Registered)
		}
	}
	if r.Run == nil {
		return
	}
	p.line("\nThe researcher's run (attestation bundle):")
	run := r.Run
	if run.Bundled == nil {
		p.line("  Still sealed on this evidence. The researcher's node opens it once the verdicts are open.")
		return
	}
	if run.Value != nil {
		p.line("  value\t%v%s", *run.Value, either(run.PassesBar, ", which clears the bar", ", which MISSES the bar"))
	}
	p.line("  samples\t%s", run.Samples())
	p.line("  outputs root\t%s", run.Root)
	p.line("  bundle hash\t%s (%s)", run.BundleHash, run.Format)
	if r.Claim != nil {
		p.line("  names the lock\t%s", either(&run.Locked, "yes, so it was built after the claim was locked", "no"))
	}
	p.line("  sealed\t%s", either(&run.WasSealed, "until the reveal window opened", "no: validators could read its root"))
	for _, contradiction := range run.Contradictions {
		p.line("  CONTRADICTED\t%s", contradiction)
	}
}

// printComparison sets one verdict against the bar and the researcher's run.
func printComparison(p *page, r *audit.Report, v audit.Verdict) {
	if facts := r.Compared(v); len(facts) > 0 {
		p.line("      %s", strings.Join(facts, "; "))
	}
	for _, contradiction := range v.Contradictions {
		p.line("      CONTRADICTED: %s", contradiction)
	}
}
