package main

import (
	"fmt"
	"strings"

	"example.org/valid/harmony"
	"example.org/valid/internal/audit"
)

func printReport(p *page, r *audit.Report) {
	p.line("%s\n", strings.Join(append([]string{headline(r)}, r.Caveats()...), "\n"))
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
	indent := func(sentences []string) string {
		return strings.ReplaceAll("\n"+strings.Join(sentences, "\n"), "\n", "\n  ")
	}
	p.line("\nProved:%s\nNot proved:%s", indent(r.Proved()), indent(r.NotProved()))
}

func headline(r *audit.Report) string {
	if r.Record == nil {
		return r.Finding()
	}
	text := fmt.Sprintf("%s, %s: %s", r.Outcome, r.Agreement, r.Finding())
	if r.Doubt != nil {
		return "Not to be relied on: " + r.Doubt.Error() + ".\nThe record says " + text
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
