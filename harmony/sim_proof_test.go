package harmony_test

import (
	"errors"
	"slices"

	"example.org/valid/chain"
	"example.org/valid/chain/canon"
	"example.org/valid/harmony"
)

// afterAll is a time by which any record may be written.
const afterAll = simStart + 3_600_000

func (w *world) anyView() *simView {
	if len(w.nodes) == 0 || w.chance(40) {
		return &w.auditor
	}
	return &oneOf(w, w.nodes...).simView
}

// checkProofs hands one view's proof to a stranger, whole and then with evidence left out.
func (w *world) checkProofs() {
	v := w.anyView()
	if !v.holds.meets(w.openers) {
		return
	}
	results := v.round.Results(afterAll)
	result := oneOf(w, results...)
	proof := v.round.Proof(result)
	var evidence deedSet
	for _, data := range proof.Actions {
		evidence = evidence.with(w.byCID[chain.Sum(data)])
	}

	stranger := w.readProof("a stranger with "+v.name+"'s proof", evidence)
	sameCID := func(a, b *harmony.Result) bool { return a.CID == b.CID }
	if !slices.EqualFunc(results, w.check(&stranger, afterAll), sameCID) || w.checkVerdicts(&stranger) != w.checkVerdicts(v) {
		w.breach(sameHash, "%s's evidence counts otherwise in the order %v", v.name, stranger.disk)
	}
	if result == nil {
		return
	}
	if _, err := stranger.round.Confirm(result.Bytes, afterAll); err != nil {
		w.breach(noTrust, "%s cannot confirm its record: %v", stranger.name, err)
	}
	forgery := *result.Record
	if forgery.Outcome = oneOf(w, simOutcomes...); forgery.Outcome != result.Record.Outcome {
		if _, err := stranger.round.Confirm(canon.Marshal(&forgery), afterAll); err == nil {
			w.breach(noTrust, "%s confirms a record with a forged outcome", stranger.name)
		}
	}

	kept := w.leaveOut(evidence)
	deceived := w.readProof("a stranger with part of "+v.name+"'s proof", kept)
	w.log("%s lacks %v", deceived.name, evidence.minus(kept))
	lesser := w.check(&deceived, afterAll)
	for _, part := range lesser {
		w.checkOmission(deceived.name, part, results[0])
		w.saw(omissionLeftRecord, len(part.Verdicts) < len(result.Verdicts))
		w.saw(omissionLoweredAgreement, agreementRank(part) < agreementRank(result))
	}
	if w.realLock || w.chance(8) {
		w.checkFile(proof, evidence, result)
		var fullest *harmony.Result
		if proof.Record = nil; len(lesser) > 0 {
			fullest = lesser[0]
		}
		w.checkFile(proof, kept, fullest)
	}
}

// readProof takes evidence in a random order, each action after those it refers to.
func (w *world) readProof(name string, evidence deedSet) simView {
	v := w.newView(name)
	queue := slices.Collect(evidence.minus(v.holds).ids)
	w.rng.Shuffle(len(queue), func(i, j int) { queue[i], queue[j] = queue[j], queue[i] })
	var take func(*deed)
	take = func(d *deed) {
		for id := range d.needs.minus(v.holds).ids {
			take(w.deeds[id])
		}
		if !evidence.has(d) || !v.holds.has(d) && v.restore(d) != nil {
			w.breach(noTrust, "%s lacks or refuses %s", name, d)
		}
	}
	for _, id := range queue {
		take(w.deeds[id])
	}
	return v
}

// leaveOut drops actions, mostly those that open verdicts, and all that refer to them.
func (w *world) leaveOut(evidence deedSet) (kept deedSet) {
	percentOfOthers := oneOf(w, 0, 0, 5)
	for id := range evidence.ids {
		d := w.deeds[id]
		if d == w.request || d.needs.within(kept) && !w.chance(percentOfOthers) && (!w.openers.has(d) || w.chance(70)) {
			kept = kept.with(d)
		}
	}
	return kept
}

// checkFile requires Verify, with every signature, to find what readProof did.
func (w *world) checkFile(proof *harmony.Proof, evidence deedSet, want *harmony.Result) {
	if evidence.has(w.pulse) && !w.realLock {
		return // Verify knows only the real time lock
	}
	proof.Actions = nil
	for id := range evidence.ids {
		proof.Actions = append(proof.Actions, w.deeds[id].Bytes)
	}
	verified, err := harmony.Verify(proof.Encode(), afterAll)
	if err == nil && ((verified.Result == nil) != (want == nil) || want != nil && verified.Result.CID != want.CID) {
		err = errors.New("it gives another record")
	}
	if err != nil {
		w.breach(noTrust, "the proof file of %v: %v", evidence, err)
	}
	w.saw(verifiedFromBytes, true)
}
