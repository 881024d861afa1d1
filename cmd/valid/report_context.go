package main

import (
	"fmt"
	"slices"

	"example.org/valid/harmony"
	"example.org/valid/internal/audit"
)

// maxListed keeps a list readable. --json has all of it.
const maxListed = 20

func describeEnding(e audit.Ending) string {
	switch {
	case e.InDoubt:
		return fmt.Sprintf("not to be relied on (it says %s)", e.Outcome)
	case e.Status == audit.Partial:
		return fmt.Sprintf("%s, %s (partial)", e.Outcome, e.Agreement)
	case e.Record != nil:
		return fmt.Sprintf("%s, %s", e.Outcome, e.Agreement)
	case len(e.Opened) > 0:
		return fmt.Sprintf("%s, with %s", e.Status, audit.Counts(e.Opened))
	}
	return string(e.Status)
}

func printOthers(p *page, r *audit.Report) {
	var sameWork, rest []audit.OtherRound
	for _, other := range r.Others {
		if other.SameWork() {
			sameWork = append(sameWork, other)
		} else {
			rest = append(rest, other)
		}
	}
	row := func(other audit.OtherRound) {
		by := ""
		if !other.Kinship.Researcher {
			by = "\tby " + other.Ending.Researcher.String()
		}
		p.line("  %s\t%s\t%s%s", other.Request, other.Published, describeEnding(other.Ending), by)
	}
	printList(p, "Other rounds for this deposit or claim:", sameWork, row)
	printList(p, "The researcher's rounds for other work:", rest, row)
	printList(p, "Offers that got no seat:", r.PassedOver, func(offer audit.PassedOver) {
		p.line("  %s\t%s%s", offer.Validator, offer.Time, either(&offer.Earlier, ", dated before one that got a seat", ""))
	})
}

func printWarrants(p *page, warrants []audit.Warrant) {
	printList(p, "Proven misbehaviour:", warrants, func(w audit.Warrant) {
		p.line("  %s %s%s:\n    %s\n    %s", w.Agent, w.Offence, either(&w.InRound, ", in this round", ""), w.Actions[0], w.Actions[1])
	})
}

func printSealed(p *page, r *audit.Report) {
	printList(p, "Sealed, and not opened on this evidence:", r.Sealed, func(c harmony.Sealed) { p.line("  %s  seat %d", c.Validator, c.Seat) })
	junk := slices.ContainsFunc(r.Warrants, func(w audit.Warrant) bool { return w.InRound && w.Offence == harmony.JunkEscrow })
	if len(r.Sealed) > 0 && r.Network.Beacon != nil && !junk {
		p.line("  From %s, any node that reaches the beacon opens their escrows.", r.Terms.RevealBy)
	}
}

func printList[T any](p *page, title string, list []T, row func(T)) {
	if len(list) > 0 {
		p.line("\n%s", title)
	}
	for _, element := range list[:min(len(list), maxListed)] {
		row(element)
	}
	if len(list) > maxListed {
		p.line("  and %d more, which --json lists", len(list)-maxListed)
	}
}
