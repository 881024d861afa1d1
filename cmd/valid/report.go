package main

import (
	"fmt"
	"strings"

	"example.org/valid/internal/audit"
)

func printReport(p *page, r *audit.Report) {
	p.line("%s\n", headline(r))
	if r.Record != nil {
		p.line("record\t%s", r.Record)
	}
	if r.SupersededBy != nil {
		p.line("superseded by\t%s", r.SupersededBy)
	}
	printTerms(p, r.Request, r.Researcher, r.Terms)
	p.line("network\t%s (%.16s)", r.Network.Name, r.NetworkID)

	printLayers(p, r)
	printVerdicts(p, r, "Verdicts:", r.Verdicts)
	printVerdicts(p, r, "Revealed, but in no record here:", r.Uncounted)
	if len(r.Warrants) > 0 {
		p.line("\nProven misbehaviour:")
	}
	for _, w := range r.Warrants {
		p.line("  %s %s:\n    %s\n    %s", w.Agent, w.Offence, w.Actions[0], w.Actions[1])
	}
	if len(r.Rivals) > 0 {
		p.line("\nRecords of other panels for this request:")
	}
	for _, rival := range r.Rivals {
		p.line("  %s\t%s, %s", rival.Record, rival.Outcome, rival.Agreement)
	}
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
	p.line(`  All %d actions are signed by their authors, for this request and network.
  Each verdict, with its numbers, is the one that its validator sealed.
  The record follows from these verdicts, and most seats' closes cite each.
  So each was sealed before any honest seat revealed, unless somebody signed
  two conflicting actions; this proof shows %s.
Not proved:
  That this proof has all the evidence. Other peers may hold such a conflict.
  That the keys are different people. Nobody vouches for them here.
  That the validators ran anything, or did not talk to each other.
  The dates, and whatever the request and the verdicts say in words.`, len(r.Proof.Actions), plural(len(r.Warrants), "conflict"))
	if r.Claim != nil {
		p.line("  That the researcher had seen no result before locking the claim.")
	}
}

func headline(r *audit.Report) string {
	seats := r.Terms.Validators
	if r.Record == nil {
		return fmt.Sprintf("No record: the round is %s, with %d of %d seats taken, %d sealed and %d revealed.",
			r.Status, r.Seats, seats, r.Commitments, len(r.Uncounted))
	}
	text := fmt.Sprintf("%s, %s: %d of %d validators reproduced the work.", r.Outcome, r.Agreement, r.Tally.Reproduced, seats)
	if r.Doubt != nil {
		text = "Not to be relied on: " + r.Doubt.Error() + ".\nThe record says " + text
	}
	if r.Tie {
		text += "\nThe vote was tied, and a tie goes to the less favourable outcome."
	}
	if r.Status == audit.Partial {
		text += fmt.Sprintf("\nThe record is partial: it lacks %s, which could not change the outcome.", plural(seats-len(r.Verdicts), "verdict"))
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
		printComparison(p, r, v)
		p.quote(v.Details)
		for _, deviation := range v.Deviations {
			p.quote("Deviation: " + deviation)
		}
	}
}
