package harmony_test

import (
	"slices"

	"example.org/valid/harmony"
)

// planSeatingTricks has a dishonest convener give seats again: before the
// commitments, so that rivals race, and after the verdicts, to replace them.
func (w *world) planSeatingTricks() {
	if w.convener.honest {
		return
	}
	for range oneOf(w, 0, 1, 2, 4) {
		w.plot(w.between(simStart+1000, oneOf(w, simStart+3000, w.terms.RevealBy)), func() { w.seatAnyhow(w.convener) })
	}
	if w.chance(50) {
		w.plot(w.between(simStart+2000, oneOf(w, simStart+3000, w.terms.RevealBy)), w.seatFriends)
	}
}

// fillVacancies seats within the rules, in an order of the convener's choosing.
func (w *world) fillVacancies() {
	for index := range w.terms.Validators {
		switch last := w.lastGrant(index); {
		case last == nil && index >= len(w.terms.Panel):
			w.seat(w.convener, index, w.unseatedOffer(), nil, nil)
		case last != nil && last.holder.first(harmony.KindAbstention) != nil:
			w.seat(w.convener, index, w.unseatedOffer(), last, last.holder.first(harmony.KindAbstention))
		}
	}
}

func (w *world) unseatedOffer() *deed {
	return oneOf(w, slices.DeleteFunc(w.valid(harmony.KindOffer, nil), func(offer *deed) bool {
		return slices.ContainsFunc(w.auditor.disk, func(d *deed) bool { return d.holder == offer.by })
	})...)
}

// seatAnyhow gives any seat to any offer, on the strength of anyone's abstention.
func (w *world) seatAnyhow(p *party) {
	offer := w.unseatedOffer()
	if offer == nil || w.chance(25) {
		offer = oneOf(w, w.valid(harmony.KindOffer, nil)...)
	}
	grant, abstention := w.grantOf(oneOf(w, w.parties...)), oneOf(w, w.valid(harmony.KindAbstention, nil)...)
	if grant != nil && abstention != nil && w.chance(60) {
		w.seat(p, grant.seat, offer, grant, abstention)
	} else {
		w.seat(p, w.rng.IntN(w.terms.Validators), offer, nil, nil)
	}
}

// seatFriends makes a second panel of the cheats, openly or as if the holders had abstained.
func (w *world) seatFriends() {
	var pretext *deed
	if p := oneOf(w, w.cheats...); p != nil && w.chance(35) {
		w.abstain(p)
		pretext = p.first(harmony.KindAbstention)
	}
	for i, p := range w.cheats {
		index, offer := (len(w.terms.Panel)+i)%w.terms.Validators, p.first(harmony.KindOffer)
		if last := w.lastGrant(index); pretext == nil || last == nil {
			w.seat(w.convener, index, offer, nil, nil)
		} else if w.grantOf(p) == nil {
			w.seat(w.convener, index, offer, last, pretext)
		}
	}
	w.strike()
}

func (w *world) lastGrant(index int) (last *deed) {
	for _, d := range w.auditor.disk {
		if d.holder != nil && d.seat == index {
			last = d
		}
	}
	return last
}

func (w *world) seat(p *party, index int, offer, replaces, abstention *deed) {
	if offer == nil {
		return
	}
	e := &harmony.Seat{Request: w.request.CID, Index: index, Offer: offer.CID}
	if replaces != nil {
		e.Replaces, e.Abstention = replaces.CID, abstention.CID
	}
	w.show(w.cheat(p, e, w.now))
}
