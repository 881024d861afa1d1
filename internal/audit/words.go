package audit

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.org/valid/harmony"
)

// This file words a report, once for the terminal and the pages. A newline in a
// sentence is where a terminal breaks it.

// Finding says how many seats reproduced the work, or how far the round came.
func (r *Report) Finding() string {
	if r.Record == nil {
		return fmt.Sprintf("No record: the round is %s, with %d of %d seats taken, %d sealed and %d opened.",
			r.Status, r.Seats, r.Terms.Validators, r.Commitments, len(r.Uncounted))
	}
	return fmt.Sprintf("%d of %d seats reproduced the work.", r.Tally.Reproduced, r.Terms.Validators)
}

// Caveats are what nobody should read the finding without.
func (r *Report) Caveats() (caveats []string) {
	add := func(format string, args ...any) { caveats = append(caveats, fmt.Sprintf(format, args...)) }
	if r.Tie {
		add("The vote was tied, and a tie goes to the less favourable outcome.")
	}
	if r.Status == Partial {
		add("The record is partial: it lacks %s, which could not change the outcome.", Plural(r.Terms.Validators-len(r.Verdicts), "verdict"))
	}
	if r.Record != nil && len(r.Warrants) > 0 {
		add("Its participants have %s against them, listed below.", Plural(len(r.Warrants), "warrant"))
	}
	contradicted := 0
	for _, v := range r.Verdicts {
		contradicted += min(len(v.Contradictions), 1)
	}
	if contradicted > 0 {
		add("In %s the validator's own numbers contradict it.", Plural(contradicted, "verdict"))
	}
	if r.Attempt.Of > 1 {
		add("This is round %d of %d for this deposit or claim. The others: %s.", r.Attempt.Number, r.Attempt.Of, Counts(r.otherEndings()))
	}
	if r.ContextCut {
		add("The list of warrants and other rounds reached its limit, so there may be more.")
	}
	return caveats
}

func (r *Report) otherEndings() map[string]int {
	endings := map[string]int{}
	for _, other := range r.Others {
		switch {
		case !other.SameWork():
		case other.InDoubt:
			endings[string(other.Outcome)+" but not to be relied on"]++
		case other.Record != nil:
			endings[string(other.Outcome)]++
		default:
			endings[string(other.Status)]++
		}
	}
	return endings
}

// Proved lists what the evidence proves of a record that is not in doubt.
func (r *Report) Proved() (proved []string) {
	if r.Claim != nil && r.Claim.Registration != nil {
		proved = append(proved, "The claim was locked and signed before the request, and has not changed.")
	} else if r.Claim != nil {
		proved = append(proved, "The claim has not changed since the request.")
	}
	if r.Run != nil {
		proved = append(proved, "The researcher's bundle was fixed before any verdict. Whoever holds its\nsamples can be challenged on them: `valid bundle challenge`.")
	}
	proved = append(proved,
		"Every action is signed by its author, for this request and network.",
		"Each verdict, with its numbers, is the one that its validator sealed.",
		"The record follows from these verdicts, and most seats' closes cite each.",
		"So each was sealed before any honest seat revealed, unless somebody signed\ntwo conflicting actions.")
	if r.Vouched {
		proved = append(proved, "An issuer that you trust vouches for each validator.")
	}
	return proved
}

// NotProved lists what the evidence only states, or says nothing of.
func (r *Report) NotProved() []string {
	const who = "Who the keys are. They could all be one person, the researcher included"
	open := []string{"That this is all the evidence. Peers may hold a warrant, a revocation or\nanother round for this work."}
	switch {
	case r.Vouched:
	case slices.ContainsFunc(r.Verdicts, func(v Verdict) bool { return v.Credential != nil }):
		open = append(open, who+",\nsince anyone can issue a credential. --trust ISSUER takes an issuer's word.")
	default:
		open = append(open, who+".\nNobody vouches for them.")
	}
	open = append(open,
		"That the validators ran anything, or did not talk to each other.",
		"The dates, and whatever the request and the verdicts say in words.")
	if beacon := r.Network.Beacon; beacon != nil && !bytes.Equal(beacon.PublicKey, harmony.Quicknet().PublicKey) {
		open = append(open, "That nobody read the escrows early. This network's beacon is not drand's\nquicknet, and whoever runs it can.")
	}
	if r.Claim != nil {
		open = append(open, "That the researcher had seen no result before locking the claim.")
	}
	return open
}

// Compared sets a verdict against the bar, and the researcher's run and model.
func (r *Report) Compared(v Verdict) (facts []string) {
	if r.Claim != nil {
		facts = append(facts, Either(v.PassesBar, "clears the bar", "misses the bar", "no observed value"))
	}
	switch {
	case v.Run != nil && v.SameRoot == nil:
		facts = append(facts, fmt.Sprintf("outputs root %.16s (%s samples), not comparable", v.Run.Root, v.Run.Samples()))
	case v.Run != nil && !*v.SameRoot:
		facts = append(facts, fmt.Sprintf("other outputs than the researcher (%s samples)", v.Run.Samples()))
	case r.Run != nil:
		facts = append(facts, Either(v.SameRoot, "same outputs as the researcher", "", "no bundle"))
	}
	if !r.Terms.ModelHash.IsZero() {
		facts = append(facts, Either(v.SameModel, "same model", "ANOTHER MODEL", "model not stated"))
	}
	return facts
}

// Samples says how many of its samples a run completed.
func (b *Bundled) Samples() string {
	if b.Completed == b.Total {
		return fmt.Sprint(b.Completed)
	}
	return fmt.Sprintf("only %d of %d", b.Completed, b.Total)
}

// Counts returns "2 FailedToReproduce, 1 Reproduced".
func Counts[K ~string](counts map[K]int) string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[key], key))
	}
	return strings.Join(parts, ", ")
}

// Either words a finding that is true, false, or unknown.
func Either(finding *bool, yes, no string, unknown ...string) string {
	switch {
	case finding == nil:
		return strings.Join(unknown, "")
	case *finding:
		return yes
	}
	return no
}

// Plural returns "1 peer" or "3 peers".
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
