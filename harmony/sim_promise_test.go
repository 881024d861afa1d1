package harmony_test

import (
	"fmt"
	"math/bits"
	"slices"

	"example.org/valid/chain"
	"example.org/valid/harmony"
)

type promise int

const (
	bound promise = iota
	blind
	oneRecord
	sameHash
	noTrust
	noVeto
	// noFalseCharge: every conflict is real and has a warrant, and none names an honest agent.
	noFalseCharge
	// fairChance: an honest seat may commit until commit_by less the skew, and on a
	// steady network honest seats wait for it. Without it, promise 6 could hold
	// only because nobody ever held a commitment.
	fairChance
	// soundness: nothing panics, and nothing honest is invalid.
	soundness
)

var promiseNames = [...]string{
	bound: "promise 1 (bound)", blind: "promise 2 (blind)", oneRecord: "promise 3 (one record)",
	sameHash: "promise 4 (same verdicts, same hash)", noTrust: "promise 5 (no peer is trusted)", noVeto: "promise 6 (no veto)",
	noFalseCharge: "the rule of true charges", fairChance: "the rule of a fair chance", soundness: "the rule of soundness",
}

// findings are what the checks have seen in one schedule.
type findings struct {
	breaches [len(promiseNames)]string
	arose    [len(situationNames)]bool
	// recordOf has the record of each set of counted commitments.
	recordOf map[deedSet]chain.CID
	complete *harmony.Result
	// whole is the record of all the evidence there is, or nil.
	whole  *harmony.Result
	proved []harmony.Conflict
}

func (w *world) breach(p promise, format string, args ...any) {
	if w.breaches[p] == "" {
		w.breaches[p] = fmt.Sprintf(format, args...)
		w.log("BREACH of %s: %s", promiseNames[p], w.breaches[p])
	}
}

func (w *world) saw(s situation, happened bool) { w.arose[s] = w.arose[s] || happened }

// audit shows a new action to the auditor, and then to the cheats.
func (w *world) audit(d *deed) {
	if w.auditor.holds.has(d) {
		return
	}
	if err := w.auditor.restore(d); err != nil {
		w.log("%s is invalid: %v", d, err)
		return
	}
	w.whole = w.auditor.round.Fullest(chain.MaxTime)
	w.check(&w.auditor, w.now)
	w.react(d)
}

// check holds a view to every promise, and returns its records.
func (w *world) check(v *simView, clock chain.Time) []*harmony.Result {
	w.checkCharges(v)
	if v.holds.meets(w.openers) {
		counted := w.checkVerdicts(v)
		for _, c := range w.commitments {
			if !counted.has(c) && w.heldByHonestMajority(c, v.holds) && (c.openedBy.meets(v.holds) || v.holds.has(w.pulse)) {
				w.vetoed(v, c)
			}
		}
	}
	results := v.round.Results(clock)
	for _, result := range results {
		w.checkRecord(v, result)
	}
	return results
}

// checkVerdicts returns the commitments that give a verdict in v.
func (w *world) checkVerdicts(v *simView) (counted deedSet) {
	for verdict := range v.round.CountedVerdicts {
		c := w.byCID[verdict.Commitment]
		counted = counted.with(c)
		w.saw(openedByEscrow, verdict.Reveal.IsZero())
		if !c.sealed || verdict.Validator != c.by.agent || verdict.Outcome != c.secret.outcome || !slices.Equal(verdict.Opening.Attestation, c.secret.Attestation) {
			w.breach(bound, "%s counts %s as %s, which is not a verdict that its author sealed", v.name, c, verdict.Outcome)
		}
		if w.firstReveal != nil && c.id > w.firstReveal.id {
			if w.provably(c.by, harmony.CommittedTwice) || w.provablySplit() {
				w.saw(excusedUnblind, true)
			} else {
				w.breach(blind, "%s counts %s, made after %s", v.name, c, w.firstReveal)
			}
		}
		if w.beacon != nil && c.citedHonestly && c.born >= w.beacon.opensAt {
			w.breach(blind, "%s counts %s, which an honest seat cited though it was made after the escrows opened", v.name, c)
		}
	}
	return counted
}

// heldByHonestMajority is the premise of promise 6, by the closes in among. Seats
// are counted as on a panel: once each, and c's own seat only by c's author.
func (w *world) heldByHonestMajority(c *deed, among deedSet) bool {
	var seats uint
	for _, closed := range c.heldBy {
		if among.has(closed) && (closed.seat != c.seat || closed.by == c.by) {
			seats |= 1 << closed.seat
		}
	}
	return 2*bits.OnesCount(seats) > w.terms.Validators
}

// vetoed judges a commitment that promise 6 covers, and that gives no verdict in v.
func (w *world) vetoed(v *simView, c *deed) {
	if w.provably(c.by, harmony.CommittedTwice) || !c.openedBy.meets(v.holds) && w.provably(c.by, harmony.JunkEscrow) {
		w.saw(excusedVeto, true)
	} else {
		w.breach(noVeto, "%s has no verdict from %s, which was held at %v", v.name, c, c.heldBy)
	}
}

func (w *world) checkRecord(v *simView, result *harmony.Result) {
	var counted deedSet
	for _, verdict := range result.Verdicts {
		counted = counted.with(w.byCID[verdict.Commitment])
	}
	if known, ok := w.recordOf[counted]; !ok {
		if w.recordOf == nil {
			w.recordOf = map[deedSet]chain.CID{}
		}
		w.recordOf[counted] = result.CID
		w.checkArithmetic(v, result, counted)
	} else if known != result.CID {
		w.breach(sameHash, "%s derives another record from the commitments %v", v.name, counted)
	}

	switch {
	case result.Record.Status != harmony.PhaseComplete:
	case w.complete == nil:
		w.complete = result
	case w.complete.CID == result.CID:
	case w.provablySplit():
		w.saw(excusedSecondRecord, true)
	default:
		w.breach(oneRecord, "%s has a second complete record, of %v", v.name, counted)
	}
	// Any view is the whole evidence with some left out.
	w.checkOmission(v.name, result, w.whole)
}

var agreementsAscending = []harmony.Agreement{harmony.NotAssessed, harmony.Divergent, harmony.DirectionalMatch, harmony.WithinTolerance, harmony.ExactMatch}

func agreementRank(r *harmony.Result) int {
	return slices.Index(agreementsAscending, r.Record.Agreement)
}

func (w *world) checkOmission(who string, part, whole *harmony.Result) {
	switch {
	case whole != nil && part.Record.Outcome == whole.Record.Outcome && agreementRank(part) <= agreementRank(whole):
	case w.provablySplit():
		w.saw(excusedOmission, true)
	case whole == nil:
		w.breach(noTrust, "%s has a record, and more evidence gives none", who)
	default:
		w.breach(noTrust, "%s has %s, %s, and more evidence gives %s, %s", who,
			part.Record.Outcome, part.Record.Agreement, whole.Record.Outcome, whole.Record.Agreement)
	}
}

// checkArithmetic works the record out again from what was sealed.
func (w *world) checkArithmetic(v *simView, result *harmony.Result, counted deedSet) {
	seats := w.terms.Validators
	votesFor := map[harmony.Outcome]int{}
	var longest uint64
	var validators []chain.Agent
	for id := range counted.ids {
		c := w.deeds[id]
		votesFor[c.secret.outcome]++
		longest, validators = max(longest, c.secret.spent), append(validators, c.by.agent)
	}
	slices.SortFunc(validators, chain.Agent.Compare)
	most := max(votesFor[F], votesFor[U], votesFor[P], votesFor[R])
	leaders := slices.DeleteFunc(slices.Clone(simOutcomes), func(o harmony.Outcome) bool { return votesFor[o] < most })
	level := harmony.NotAssessed
	for i, percent := range []int{0, 50, 70, 90} {
		if leaders[0] != U && 100*votesFor[R] >= percent*seats {
			level = agreementsAscending[i+1]
		}
	}
	got := result.Record
	w.saw(endedTied, got.Tie)
	if got.Outcome != leaders[0] || got.Tie != (len(leaders) > 1) || got.Agreement != level || got.DurationSecs != longest ||
		got.Tally != (harmony.Tally{Reproduced: votesFor[R], PartiallyReproduced: votesFor[P], UnableToAssess: votesFor[U], FailedToReproduce: votesFor[F]}) ||
		!slices.Equal(got.Participants, slices.Compact(validators)) || 2*len(validators) <= seats ||
		(got.Status == harmony.PhaseComplete) != (len(validators) == seats) || result.CID != chain.Sum(result.Bytes) {
		w.breach(sameHash, "%s's record is not that of the commitments %v: %s, %s, %s, %+v", v.name, counted, got.Status, got.Outcome, got.Agreement, got.Tally)
	}
}

func (w *world) checkShutOut(n *simNode, why error) {
	if n.clock() < w.terms.CommitBy-simSkew && !w.provablyContested() {
		w.breach(fairChance, "%s may not commit, in good time: %v", n.party, why)
	}
}

// checkEnding is for when the network has healed and the beacon has come.
func (w *world) checkEnding() {
	beaconInReach := w.beacon != nil && slices.ContainsFunc(w.nodes, func(n *simNode) bool {
		return n.reachesBeacon && n.round.Involves(n.me)
	})
	for _, n := range w.nodes {
		w.checkLiveness(n, beaconInReach)
		w.checkWaitedFor(n)
		phase := n.round.Phase(n.clock())
		w.saw(endedComplete, phase == harmony.PhaseComplete)
		w.saw(endedPartial, phase == harmony.PhasePartial)
		w.saw(endedLapsed, phase == harmony.PhaseLapsed)
		if !phase.Ended() {
			w.breach(noVeto, "%s is stranded in the phase %s", n.party, phase)
		}
	}
	w.checkProofs()
	w.checkWarrants()
}

func (w *world) checkLiveness(n *simNode, beaconInReach bool) {
	counted := w.checkVerdicts(&n.simView)
	for _, c := range w.commitments {
		switch {
		case !w.heldByHonestMajority(c, w.auditor.holds):
		case counted.has(c):
			w.saw(vetoFailed, c.snubbed)
			w.saw(vetoFailedInContest, w.hasRival(c, n.holds))
			w.saw(withheldReveal, !c.by.honest && c.openedBy.isEmpty())
		case c.by.honest || beaconInReach: // nothing else can open a silent cheat's verdict
			w.vetoed(&n.simView, c)
		}
	}
}

// checkWaitedFor requires that, on a steady network, no honest seat closed without n's commitment.
func (w *world) checkWaitedFor(n *simNode) {
	c := n.party.first(harmony.KindCommitment)
	if c == nil {
		return
	}
	w.saw(missedTheClose, n.party.first(harmony.KindClose) == nil)
	for _, other := range w.nodes {
		if closed := other.party.first(harmony.KindClose); w.steady && closed != nil && !slices.Contains(c.heldBy, closed) && !w.provablyContested() {
			w.breach(fairChance, "%s did not wait for %s", closed, c)
		}
	}
}
