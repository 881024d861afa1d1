package harmony_test

import (
	"slices"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/harmony/escrow"
)

// The coalition is every dishonest party. It sees each action as it is signed,
// and reaches any node that is up.
type coalition struct {
	cheats []*party
	// recklessness is how often, in percent, it takes a chance to leave proof
	// against itself. It is often zero, since proof excuses a broken promise.
	recklessness int
	// secrecy is how often it shows an action only to some.
	secrecy int
	// postdating is how often it dates a short Close at commit_by, to make it valid.
	postdating int
	// patience is how often a seat keeps its Commitment and Close for a strike.
	patience int
}

// firstCheatSeq leaves room to slip an action in earlier, without a fork.
const firstCheatSeq = 50

func (w *world) planCheating() {
	w.recklessness, w.secrecy = oneOf(w, 0, 0, 15, 50), oneOf(w, 0, 30, 80)
	w.postdating, w.patience = oneOf(w, 0, 80, 100), oneOf(w, 0, 0, 30, 100)
	if w.blackout {
		w.patience, w.secrecy = 100, 0
	}
	for _, p := range w.parties {
		if p.honest {
			continue
		}
		p.nextSeq = firstCheatSeq
		if p.validates {
			w.cheats = append(w.cheats, p)
			w.plot(w.between(simStart, simStart+1500), func() { w.offer(p) })
		}
	}
	w.planSeatingTricks()
	if len(w.cheats) == 0 {
		return
	}
	for range w.rng.IntN(4) {
		w.plot(w.between(simStart+1000, w.healAt), func() { w.improvise(oneOf(w, w.cheats...)) })
	}
	if w.chance(35) {
		w.plot(w.between(simStart+2000, oneOf(w, simStart+3000, w.terms.RevealBy)), w.strike)
	}
	if w.recklessness > 0 && w.chance(50) {
		w.plot(w.between(simStart+1500, simStart+3000), func() { w.equivocate(oneOf(w, w.cheats...)) })
	}
	if w.beacon != nil && w.chance(80) {
		w.plot(w.escrowsDue(), w.strike)
	}
}

// plot is at, for as long as there is cheating.
func (w *world) plot(t chain.Time, do func()) {
	if max(t, w.now) < w.healAt {
		w.at(t, do)
	}
}

// react is told of each valid action.
func (w *world) react(d *deed) {
	switch {
	case d.holder != nil && !d.holder.honest:
		w.planTerm(d)
	case d == w.firstReveal && w.chance(70):
		w.plot(w.now+w.between(0, 200), w.strike)
	}
	if !w.convener.honest && (d.Kind == harmony.KindOffer || d.Kind == harmony.KindAbstention) {
		w.plot(w.now+w.between(0, 300), w.fillVacancies)
	}
}

// planTerm plans what a cheat does with a seat. What it puts off, it may do in a strike.
func (w *world) planTerm(grant *deed) {
	p := grant.holder
	if w.chance(8 + w.recklessness/3) {
		for range oneOf(w, 1, 1, 2) {
			w.plot(w.now+w.between(0, 1000), func() { w.abstain(p) })
		}
	}
	if w.chance(w.patience) {
		return
	}
	if w.chance(85) {
		w.plot(w.between(w.now, oneOf(w, w.now+1500, w.terms.CommitBy+simGrace)), func() { w.commit(p, grant) })
	}
	closeAt := oneOf(w, w.between(w.now, w.terms.CommitBy), w.terms.CommitBy+w.between(-simSkew, simGrace))
	if w.chance(60) {
		w.plot(closeAt, func() { w.close(p, grant, w.chooseCites()) })
	}
	if w.chance(65) {
		w.plot(w.between(closeAt, w.healAt), func() { w.reveal(p, oneOf(w, w.valid(harmony.KindCommitment, p)...)) })
	}
}

// strike has the cheats commit on what they now know, cite each other, and reveal.
func (w *world) strike() {
	w.log("the cheats strike")
	for _, p := range w.cheats {
		w.commit(p, w.grantOf(p))
	}
	cites := w.cite(func(candidates []*deed) *deed { return candidates[len(candidates)-1] })
	for _, p := range w.cheats {
		w.close(p, w.grantOf(p), cites)
	}
	// The honest seats' closes may yet open the window.
	w.plot(w.now+oneOf(w, 0, w.between(0, 2*simGrace)), func() {
		for _, p := range w.cheats {
			if own := w.valid(harmony.KindCommitment, p); len(own) > 0 && w.chance(80) {
				w.reveal(p, own[len(own)-1])
			}
		}
	})
}

// equivocate has p show each half of the nodes another commitment. Later the
// cheats back and open one, or both.
func (w *world) equivocate(p *party) {
	grant := w.grantOf(p)
	if grant == nil || p.first(harmony.KindCommitment) != nil {
		return
	}
	for half := range 2 {
		c := w.signCommitment(p, grant)
		w.audit(c)
		for i, n := range w.nodes {
			if i%2 == half {
				w.post(n, c.needs.with(c), 1)
			}
		}
		w.plot(w.terms.CommitBy, func() {
			cites := w.cite(func(candidates []*deed) *deed { return candidates[min(half, len(candidates)-1)] })
			for _, accomplice := range w.cheats {
				w.close(accomplice, w.grantOf(accomplice), cites)
			}
			w.reveal(p, c)
		})
	}
}

// improvise makes a move out of turn, or one that p has no right to.
func (w *world) improvise(p *party) {
	grant, commitment := w.grantOf(p), oneOf(w, w.valid(harmony.KindCommitment, p)...)
	if w.chance(30) {
		grant, commitment = w.grantOf(oneOf(w, w.parties...)), oneOf(w, w.valid(harmony.KindCommitment, nil)...)
	}
	switch w.rng.IntN(8) {
	case 0:
		w.offer(p)
	case 1:
		w.abstain(p)
	case 2:
		w.seatAnyhow(p)
	case 3, 4:
		w.commit(p, grant)
	case 5, 6:
		w.close(p, grant, w.chooseCites())
	default:
		w.reveal(p, commitment)
	}
}

// valid lists the actions of a kind that the rules have let in, by one party or by any.
func (w *world) valid(kind chain.Kind, by *party) (deeds []*deed) {
	for _, d := range w.auditor.disk {
		if d.Kind == kind && (by == nil || d.by == by) {
			deeds = append(deeds, d)
		}
	}
	return deeds
}

func (w *world) grantOf(p *party) *deed {
	var grants []*deed
	for _, d := range w.auditor.disk {
		if d.holder == p {
			grants = append(grants, d)
		}
	}
	return oneOf(w, grants...)
}

// dares reports whether p goes ahead, if it has signed what the move would conflict with.
func (w *world) dares(p *party, conflicting ...chain.Kind) bool {
	return !slices.ContainsFunc(conflicting, func(k chain.Kind) bool { return p.first(k) != nil }) || w.chance(w.recklessness)
}

func (w *world) offer(p *party) {
	w.show(w.cheat(p, &harmony.Offer{Request: w.request.CID}, w.now))
}

func (w *world) abstain(p *party) {
	if offer := p.first(harmony.KindOffer); offer != nil && w.dares(p, harmony.KindAbstention, harmony.KindCommitment, harmony.KindClose) {
		w.show(w.cheat(p, &harmony.Abstention{Request: w.request.CID, Offer: offer.CID}, w.now))
	}
}

func (w *world) commit(p *party, grant *deed) {
	if grant != nil && w.dares(p, harmony.KindCommitment, harmony.KindAbstention) {
		w.show(w.signCommitment(p, grant))
	}
}

func (w *world) signCommitment(p *party, grant *deed) *deed {
	e := &harmony.Commitment{Request: w.request.CID, Grant: grant.CID}
	// A commitment that is not its author's own verdict is also a junk escrow.
	risks := w.beacon == nil || w.recklessness > 0
	var hidden secret
	sealed, junk := false, true
	switch victim := oneOf(w, w.commitments...); {
	case risks && victim != nil && victim.by != p && victim.sealed && w.chance(12):
		copied := victim.Body.(*harmony.Commitment)
		hidden, e.Hash, e.Escrow = victim.secret, copied.Hash, copied.Escrow
		w.saw(copiedCommitment, true)
	case risks && w.chance(6):
		hidden = w.seal(chain.CID{1}, p, w.wantedOutcome()) // from another round
		e.Hash, e.Escrow = hidden.Hash(), w.lock(hidden)
	default:
		hidden, sealed, junk = w.seal(w.request.CID, p, w.wantedOutcome()), true, w.chance(w.recklessness/2)
		if e.Hash = hidden.Hash(); junk {
			e.Escrow = w.junkEscrow(p)
		} else {
			e.Escrow = w.lock(hidden)
		}
	}
	if junk && w.beacon != nil {
		w.convict(p, harmony.JunkEscrow)
	}
	date := min(w.now, w.terms.CommitBy)
	if w.chance(5) {
		date = w.now
	}
	d := w.cheat(p, e, date)
	d.secret, d.sealed = hidden, sealed
	w.saw(committedAfterReveal, w.firstReveal != nil)
	w.saw(committedAfterEscrow, w.beacon != nil && w.now >= w.beacon.opensAt)
	return d
}

// wantedOutcome sides with a verdict that has come to light, if any has.
func (w *world) wantedOutcome() harmony.Outcome {
	for _, c := range w.commitments {
		if (!c.openedBy.isEmpty() || w.beacon != nil && w.now >= w.beacon.opensAt) && w.chance(50) {
			return c.secret.outcome
		}
	}
	return oneOf(w, F, U, P, R, R, R)
}

func (w *world) lock(s secret) []byte {
	locked, err := w.rules.Escrow(w.terms, s.Opening)
	assume(err)
	return locked
}

// junkEscrow holds nothing, or another verdict.
func (w *world) junkEscrow(p *party) []byte {
	if w.beacon != nil && w.chance(50) {
		return make([]byte, escrow.Size)
	}
	return w.lock(w.seal(w.request.CID, p, oneOf(w, simOutcomes...)))
}

func (w *world) chooseCites() []*deed {
	percentLeftOut := oneOf(w, 0, 0, 30, 100)
	return w.cite(func(candidates []*deed) *deed {
		if w.chance(percentLeftOut) {
			w.saw(selectiveClose, true)
			return nil
		}
		return oneOf(w, candidates...)
	})
}

// cite chooses among each seat's commitments, which are oldest first.
func (w *world) cite(choose func(candidates []*deed) *deed) (cites []*deed) {
	for seat := range w.terms.Validators {
		var candidates []*deed
		for _, c := range w.commitments {
			if c.seat == seat && w.auditor.holds.has(c) && !slices.ContainsFunc(cites, func(cited *deed) bool { return cited.by == c.by }) {
				candidates = append(candidates, c)
			}
		}
		if len(candidates) == 0 {
			continue
		}
		if c := choose(candidates); c != nil {
			cites = append(cites, c)
		}
	}
	return cites
}

func cidsOf(deeds []*deed) (cids []chain.CID) {
	for _, d := range deeds {
		cids = append(cids, d.CID)
	}
	return cids
}

func (w *world) close(p *party, grant *deed, cites []*deed) {
	if grant == nil || !w.dares(p, harmony.KindClose, harmony.KindAbstention) {
		return
	}
	e := &harmony.Close{Request: w.request.CID, Grant: grant.CID, Cites: cidsOf(cites)}
	if rival := oneOf(w, w.valid(harmony.KindCommitment, nil)...); rival != nil && !slices.Contains(cites, rival) && w.chance(20) {
		e.Rivals = []chain.CID{rival.CID}
	}
	date := w.now
	if len(cites) < w.terms.Validators && w.chance(w.postdating) {
		date = max(date, w.terms.CommitBy)
	}
	w.show(w.cheat(p, e, date))
}

func (w *world) reveal(p *party, commitment *deed) {
	if commitment == nil || !w.dares(p, harmony.KindReveal) {
		return
	}
	opening := commitment.secret.Opening
	switch {
	case w.chance(w.recklessness / 2):
		opening = w.seal(w.request.CID, p, w.wantedOutcome()).Opening
	case !w.knows(commitment.secret):
		return
	}
	closes := w.valid(harmony.KindClose, nil)
	if i := slices.IndexFunc(closes, func(c *deed) bool { return len(c.Body.(*harmony.Close).Cites) == w.terms.Validators }); i >= 0 {
		closes = closes[i : i+1]
	}
	w.saw(earlyReveal, len(closes) == 0)
	w.show(w.cheat(p, &harmony.Reveal{Request: w.request.CID, Commitment: commitment.CID, Closes: cidsOf(closes), Opening: opening}, w.now))
}

// knows reports whether the coalition can have learnt a secret.
func (w *world) knows(s secret) bool {
	original := w.commitments[slices.IndexFunc(w.commitments, func(c *deed) bool { return slices.Equal(c.secret.Nonce, s.Nonce) })]
	return !original.by.honest || !original.openedBy.isEmpty() || w.beacon != nil && w.now >= w.beacon.opensAt
}

// cheat signs at any place on p's chain.
func (w *world) cheat(p *party, e harmony.Entry, date chain.Time) *deed {
	next := p.nextSeq
	switch {
	case len(p.signed) > 0 && w.chance(w.recklessness/5):
		p.nextSeq = oneOf(w, p.signed...).Seq
	case w.chance(30):
		p.nextSeq = 2*firstCheatSeq - next - 1
	}
	d := w.enter(p, w.signAs(p, e, date))
	p.nextSeq = next + 1
	return d
}

// show sends a cheat's action, with all that it refers to, to whom and when it likes.
func (w *world) show(d *deed) {
	w.audit(d)
	secretly := w.chance(w.secrecy)
	// A node would refuse it any sooner.
	postdated := max(d.Time-w.now-oneOf(w, 0, simSkew), 0)
	for _, n := range w.nodes {
		delay := w.between(0, 50)
		if secretly {
			delay = oneOf(w, delay, w.between(0, 4000), w.healAt)
		}
		if delay += postdated; w.now+delay < w.healAt {
			w.post(n, d.needs.with(d), delay)
		}
	}
}
