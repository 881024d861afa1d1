package main

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"example.org/valid/harmony"
	"example.org/valid/internal/audit"
)

func printReport(p *page, r *audit.Report) {
	cut := either(&r.ContextCut, "\nThe list of warrants and other rounds reached its limit, so there may be more.", "")
	p.line("%s%s%s\n", headline(r), attemptLine(r), cut)
	if r.Record != nil {
		p.line("record\t%s", r.Record)
	}
	if r.SupersededBy != nil {
		p.line("superseded by\t%s", r.SupersededBy)
	}
	printTerms(p, r.Request, r.Researcher, r.Terms)
	isDefault := r.NetworkID == harmony.DefaultNetwork().ID()
	p.line("network\t%s (%.16s), %s", r.Network.Name, r.NetworkID, either(&isDefault, "the default", "not the default"))

	printLayers(p, r)
	printVerdicts(p, r, "Verdicts:", r.Verdicts)
	if r.Record == nil {
		printVerdicts(p, r, "Opened, but too few to give a record:", r.Uncounted)
	} else {
		printVerdicts(p, r, "Opened, and not in this record (sealed too late, opened since, or another panel's):", r.Uncounted)
	}
	printSealed(p, r)
	printWarrants(p, r.Warrants)
	if len(r.Rivals) > 0 {
		p.line("\nRecords of other panels for this request:")
	}
	for _, rival := range r.Rivals {
		p.line("  %s\t%s, %s", rival.Record, rival.Outcome, rival.Agreement)
	}
	printOthers(p, r)
	if r.Record != nil && r.Doubt == nil {
		printAssurance(p, r)
	}
}

// printAssurance keeps what the evidence proves apart from what it only states.
func printAssurance(p *page, r *audit.Report) {
	p.line("\nProved:")
	if r.Claim != nil && r.Claim.Registration != nil {
		p.line("  The claim was locked and signed before the request, and has not changed.")
	} else if r.Claim != nil {
		p.line("  The claim has not changed since the request.")
	}
	if r.Run != nil {
		p.line("  The researcher's bundle was fixed before any verdict. Whoever holds its\n  samples can be challenged on them: `valid bundle challenge`.")
	}
	p.line(`  Every action is signed by its author, for this request and network.
  Each verdict, with its numbers, is the one that its validator sealed.
  The record follows from these verdicts, and most seats' closes cite each.
  So each was sealed before any honest seat revealed, unless somebody signed
  two conflicting actions.`)
	if r.Vouched {
		p.line("  An issuer that you trust vouches for each validator.")
	}
	p.line(`Not proved:
  That this is all the evidence. Peers may hold a warrant, a revocation or
  another round for this work.`)
	switch {
	case r.Vouched:
	case slices.ContainsFunc(r.Verdicts, func(v audit.Verdict) bool { return v.Credential != nil }):
		p.line("  Who the keys are. They could all be one person, the researcher included,\n  since anyone can issue a credential. --trust ISSUER takes an issuer's word.")
	default:
		p.line("  Who the keys are. They could all be one person, the researcher included.\n  Nobody vouches for them.")
	}
	p.line(`  That the validators ran anything, or did not talk to each other.
  The dates, and whatever the request and the verdicts say in words.`)
	if beacon := r.Network.Beacon; beacon != nil && !bytes.Equal(beacon.PublicKey, harmony.Quicknet().PublicKey) {
		p.line("  That nobody read the escrows early. This network's beacon is not drand's\n  quicknet, and whoever runs it can.")
	}
	if r.Claim != nil {
		p.line("  That the researcher had seen no result before locking the claim.")
	}
}

func headline(r *audit.Report) string {
	seats := r.Terms.Validators
	if r.Record == nil {
		return fmt.Sprintf("No record: the round is %s, with %d of %d seats taken, %d sealed and %d opened.",
			r.Status, r.Seats, seats, r.Commitments, len(r.Uncounted))
	}
	text := fmt.Sprintf("%s, %s: %d of %d seats reproduced the work.", r.Outcome, r.Agreement, r.Tally.Reproduced, seats)
	if r.Doubt != nil {
		text = "Not to be relied on: " + r.Doubt.Error() + ".\nThe record says " + text
	}
	if r.Tie {
		text += "\nThe vote was tied, and a tie goes to the less favourable outcome."
	}
	if r.Status == audit.Partial {
		text += fmt.Sprintf("\nThe record is partial: it lacks %s, which could not change the outcome.", plural(seats-len(r.Verdicts), "verdict"))
	}
	if len(r.Warrants) > 0 {
		text += fmt.Sprintf("\nIts participants have %s against them, listed below.", plural(len(r.Warrants), "warrant"))
	}
	contradicted := 0
	for _, v := range r.Verdicts {
		contradicted += min(len(v.Contradictions), 1)
	}
	if contradicted > 0 {
		text += fmt.Sprintf("\nIn %s the validator's own numbers contradict it.", plural(contradicted, "verdict"))
	}
	return text
}

func printVerdicts(p *page, r *audit.Report, title string, verdicts []audit.Verdict) {
	if len(verdicts) > 0 {
		p.line("\n%s", title)
	}
	for _, v := range verdicts {
		facts := []string{string(v.Outcome)}
		if v.Observed != nil {
			facts = append(facts, fmt.Sprint("observed ", *v.Observed))
		}
		if v.Confidence != "" {
			facts = append(facts, strings.ToLower(string(v.Confidence))+" confidence")
		}
		p.line("  %s  %s", v.Validator, strings.Join(facts, ", "))
		if v.Credential != nil {
			p.line("      %s", describeCredential(v.Credential))
		}
		if v.Reveal.IsZero() {
			p.line("      opened from its escrow, as its validator had not revealed it")
		}
		if v.NotesMissing {
			p.line("      its notes were never revealed")
		}
		printComparison(p, r, v)
		p.quote(v.Details)
		for _, deviation := range v.Deviations {
			p.quote("Deviation: " + deviation)
		}
	}
}
