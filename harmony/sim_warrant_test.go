package harmony_test

import (
	"slices"

	"example.org/valid/harmony"
)

var situationOfProving = map[harmony.Offence]situation{
	harmony.Forked: provedFork, harmony.SeatedTwice: provedSeatedTwice, harmony.CommittedTwice: provedCommittedTwice,
	harmony.ClosedTwice: provedClosedTwice, harmony.RevealedTwice: provedRevealedTwice, harmony.AbstainedTwice: provedAbstainedTwice,
	harmony.AbstainedAndActed: provedAbstainedAndActed, harmony.FalseReveal: provedFalseReveal, harmony.JunkEscrow: provedJunkEscrow,
}

// provably reports whether p really committed an offence, and a warrant shows
// it. Each check names the offences that could explain its breach, so that a
// stray one excuses nothing.
func (w *world) provably(p *party, offence harmony.Offence) bool {
	matches := func(c harmony.Conflict) bool { return c.Agent == p.agent && c.Offence == offence }
	if !slices.Contains(p.guilty, offence) {
		return false
	}
	if slices.ContainsFunc(w.proved, matches) {
		return true
	}
	conflicts := w.auditor.round.Conflicts()
	i := slices.IndexFunc(conflicts, matches)
	if i < 0 || !w.hasWarrant(&w.auditor, conflicts[i]) {
		return false
	}
	w.proved = append(w.proved, conflicts[i])
	return true
}

// provablyContested reports whether some seat provably has two holders.
func (w *world) provablyContested() bool {
	return w.provably(w.convener, harmony.SeatedTwice) ||
		slices.ContainsFunc(w.cheats, func(p *party) bool { return w.provably(p, harmony.AbstainedAndActed) })
}

// provablySplit reports whether two majorities provably need not share a Close.
func (w *world) provablySplit() bool {
	return w.provablyContested() || slices.ContainsFunc(w.cheats, func(p *party) bool { return w.provably(p, harmony.ClosedTwice) })
}

func (w *world) hasWarrant(v *simView, c harmony.Conflict) bool {
	warrant, err := v.round.Warrant(c)
	if err == nil {
		warrant, err = w.rules.Parse(warrant.Bytes)
	}
	if err != nil {
		w.breach(noFalseCharge, "%s has no warrant that %s %s: %v", v.name, w.partyOf(c.Agent), c.Offence, err)
		return false
	}
	if shown := warrant.Body.(*harmony.Warrant); shown.Agent != c.Agent || shown.Offence != c.Offence {
		w.breach(noFalseCharge, "%s's warrant that %s %s is of something else", v.name, w.partyOf(c.Agent), c.Offence)
		return false
	}
	w.saw(situationOfProving[c.Offence], true)
	return true
}

func (w *world) checkCharges(v *simView) {
	for _, c := range v.round.Conflicts() {
		if p := w.partyOf(c.Agent); p.honest || !slices.Contains(p.guilty, c.Offence) {
			w.breach(noFalseCharge, "%s says that %s %s, which is untrue", v.name, p, c.Offence)
		}
	}
}

// checkWarrants takes samples, since checking signatures is most of a schedule's cost.
func (w *world) checkWarrants() {
	v := w.anyView()
	if conflicts := v.round.Conflicts(); len(conflicts) > 0 {
		w.hasWarrant(v, oneOf(w, conflicts...))
	}
	if n := oneOf(w, w.nodes...); n != nil && len(n.party.signed) > 0 && w.chance(40) {
		w.frame(n.party)
	}
}

// frame tries for a warrant against an honest party, with exhibits of the kinds
// that the offence calls for.
func (w *world) frame(p *party) {
	a, b := oneOf(w, p.signed...), oneOf(w, p.signed...)
	offence := oneOf(w, harmony.Forked, harmony.AbstainedAndActed, offenceOfRepeating[a.Kind])
	exhibits := []*harmony.Action{a.Action, oneOf(w, append(w.valid(a.Kind, nil), a, b, b, b)...).Action}
	switch commitment, reveal := p.first(harmony.KindCommitment), oneOf(w, w.valid(harmony.KindReveal, nil)...); {
	case a.Kind == harmony.KindSeat && b.Kind == harmony.KindSeat:
		offence, exhibits = harmony.SeatedTwice, []*harmony.Action{a.Action, b.Action}
		if w.chance(50) {
			exhibits = append(exhibits, w.byCID[a.Body.(*harmony.Seat).Offer].Action, w.byCID[b.Body.(*harmony.Seat).Offer].Action)
		}
	case commitment != nil && w.pulse != nil && w.chance(25):
		offence, exhibits = harmony.JunkEscrow, []*harmony.Action{commitment.Action, w.pulse.Action, w.request.Action}
	case commitment != nil && reveal != nil && w.chance(25):
		offence, exhibits = harmony.FalseReveal, []*harmony.Action{commitment.Action, reveal.Action}
	}
	if _, err := w.rules.NewWarrant(offence, exhibits...); err == nil {
		w.breach(noFalseCharge, "a warrant says that the honest %s %s", p, offence)
	}
	w.saw(framingRefused, true)
}
