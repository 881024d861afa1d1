package harmony_test

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"

	"example.org/valid/chain"
	"example.org/valid/harmony"
)

// A ledger is what really happened. No rule of harmony has a say in it.
type ledger struct {
	parties []*party
	// deeds are in the order in which they came to exist.
	deeds       []*deed
	byCID       map[chain.CID]*deed
	commitments []*deed
	// firstReveal is the first by an honest seat.
	firstReveal *deed
	pulse       *deed
	// openers are the reveals and the pulse.
	openers deedSet
}

// A party is the owner of one key.
type party struct {
	name      string
	key       chain.Key
	agent     chain.Agent
	honest    bool
	validates bool
	// reserved is the seat that the request names it for, or -1.
	reserved int
	nextSeq  uint64
	signed   []*deed
	guilty   []harmony.Offence
}

func (p *party) String() string {
	if p.honest {
		return p.name
	}
	return p.name + "*"
}

// first returns the first action of a kind that p signed, or nil.
func (p *party) first(kind chain.Kind) *deed {
	if i := slices.IndexFunc(p.signed, func(d *deed) bool { return d.Kind == kind }); i >= 0 {
		return p.signed[i]
	}
	return nil
}

// A deed is an action with the truth about it.
type deed struct {
	*harmony.Action
	id   int
	by   *party // nil for a pulse or warrant
	born chain.Time
	// needs is all that it refers to, directly or not.
	needs deedSet
	seat  int
	// A grant seats holder, in place of left.
	holder, left *party

	// A commitment hides secret, which is the author's own verdict on this request
	// if sealed says so.
	secret secret
	sealed bool
	// openedBy has a commitment's true reveals.
	openedBy deedSet
	// heldBy has the closes of the honest seats that held a commitment as they signed.
	heldBy []*deed
	// These say that an honest seat's Close cites a commitment, and that a cheat's does not.
	citedHonestly, snubbed bool
}

// A secret is an opening, with what was put into it.
type secret struct {
	harmony.Opening
	outcome harmony.Outcome
	spent   uint64
}

func (d *deed) String() string {
	if d.by == nil {
		return fmt.Sprintf("#%d (%s)", d.id, d.Kind)
	}
	return fmt.Sprintf("#%d (%s's %s)", d.id, d.by, d.Kind)
}

func (w *world) newParty(name string, percentDishonest int) *party {
	key := simKeys()[name]
	p := &party{name: name, key: key, agent: key.Agent(), honest: !w.chance(percentDishonest), reserved: -1}
	w.parties = append(w.parties, p)
	return p
}

func (l *ledger) partyOf(agent chain.Agent) *party {
	return l.parties[slices.IndexFunc(l.parties, func(p *party) bool { return p.agent == agent })]
}

func (w *world) seal(request chain.CID, validator *party, outcome harmony.Outcome) secret {
	var nonce [harmony.NonceSize]byte
	binary.BigEndian.PutUint64(nonce[:], w.rng.Uint64())
	spent := w.rng.Uint64N(1000)
	opening, err := harmony.Seal(harmony.Attestation{Request: request, Validator: validator.agent, Outcome: outcome, TimeSpentSecs: spent}, nil, nonce)
	assume(err)
	return secret{opening, outcome, spent}
}

func (w *world) signAs(p *party, e harmony.Entry, date chain.Time) *harmony.Action {
	h := chain.Header{Network: w.rules.ID(), Seq: p.nextSeq, Time: date, Kind: e.Kind()}
	if p.nextSeq++; h.Seq > 0 {
		h.Prev = chain.CID{1} // no rule of a round reads it
	}
	signed, err := chain.Sign(p.key, h, harmony.Encode(e))
	assume(err)
	a, err := w.rules.Read(signed)
	assume(err)
	return a
}

// enter writes a new action into the ledger.
func (w *world) enter(by *party, a *harmony.Action) *deed {
	if known := w.byCID[a.CID]; known != nil {
		return known
	}
	if w.byCID == nil {
		w.byCID = make(map[chain.CID]*deed, 48)
	}
	d := &deed{Action: a, id: len(w.deeds), by: by, born: w.now, seat: -1}
	w.deeds, w.byCID[a.CID] = append(w.deeds, d), d
	w.interpret(d)
	if by != nil {
		for _, earlier := range by.signed {
			w.compare(earlier, d)
		}
		by.signed = append(by.signed, d)
	}
	if w.tracing {
		w.log("%s is made: seq %d, dated %d, seat %d, refers to %v", d, d.Seq, max(d.Time-simStart, 0), d.seat, d.needs)
	}
	return d
}

func (w *world) interpret(d *deed) {
	ref := func(c chain.CID) *deed {
		other := w.byCID[c]
		d.needs = d.needs.union(other.needs).with(other)
		return other
	}
	switch e := d.Body.(type) {
	case *harmony.Offer:
		if d.by.reserved >= 0 {
			d.seat, d.holder = d.by.reserved, d.by
		}
	case *harmony.Abstention:
		ref(e.Offer)
	case *harmony.Seat:
		d.seat, d.holder = e.Index, ref(e.Offer).by
		if !e.Replaces.IsZero() {
			ref(e.Replaces)
			d.left = ref(e.Abstention).by
		}
	case *harmony.Commitment:
		d.seat, w.commitments = ref(e.Grant).seat, append(w.commitments, d)
	case *harmony.Close:
		d.seat = ref(e.Grant).seat
		for _, c := range slices.Concat(e.Cites, e.Rivals) {
			ref(c)
		}
		for _, c := range w.commitments {
			c.citedHonestly = c.citedHonestly || d.by.honest && d.needs.has(c)
			c.snubbed = c.snubbed || !d.by.honest && !d.needs.has(c)
		}
	case *harmony.Reveal:
		for _, c := range e.Closes {
			ref(c)
		}
		w.interpretReveal(d, ref(e.Commitment), e.Opening)
	case *harmony.Pulse:
		w.pulse, w.openers = d, w.openers.with(d)
	case *harmony.Warrant:
		ref(e.Conflict().Actions[0])
	}
}

func (w *world) interpretReveal(d, commitment *deed, o harmony.Opening) {
	d.seat, w.openers = commitment.seat, w.openers.with(d)
	if d.by.honest && w.firstReveal == nil {
		w.firstReveal = d
	}
	switch {
	case commitment.by != d.by:
	case commitment.sealed && slices.Equal(o.Attestation, commitment.secret.Attestation) && slices.Equal(o.Nonce, commitment.secret.Nonce):
		commitment.openedBy = commitment.openedBy.with(d)
	default:
		w.convict(d.by, harmony.FalseReveal)
	}
}

var offenceOfRepeating = map[chain.Kind]harmony.Offence{
	harmony.KindCommitment: harmony.CommittedTwice, harmony.KindClose: harmony.ClosedTwice,
	harmony.KindReveal: harmony.RevealedTwice, harmony.KindAbstention: harmony.AbstainedTwice,
}

// compare notes the offences that two actions by one party amount to.
func (w *world) compare(a, b *deed) {
	if a.Seq == b.Seq {
		w.convict(a.by, harmony.Forked)
	}
	takesPart := func(d *deed) bool { return d.Kind == harmony.KindCommitment || d.Kind == harmony.KindClose }
	switch {
	case a.Kind == harmony.KindAbstention && takesPart(b), b.Kind == harmony.KindAbstention && takesPart(a):
		w.convict(a.by, harmony.AbstainedAndActed)
	case a.Kind != b.Kind || a.Kind == harmony.KindOffer:
	case a.Kind != harmony.KindSeat:
		w.convict(a.by, offenceOfRepeating[a.Kind])
	case a.holder == b.holder || a.seat == b.seat && a.left == b.left:
		w.convict(a.by, harmony.SeatedTwice)
	}
}

func (w *world) convict(p *party, offence harmony.Offence) {
	if p.honest {
		w.breach(noFalseCharge, "%s is honest, yet it %s", p, offence)
	}
	if !slices.Contains(p.guilty, offence) {
		p.guilty = append(p.guilty, offence)
	}
}

// hasRival reports whether another key has committed for c's seat.
func (l *ledger) hasRival(c *deed, among deedSet) bool {
	return slices.ContainsFunc(l.commitments, func(other *deed) bool { return other.seat == c.seat && other.by != c.by && among.has(other) })
}

// A deedSet has a bit for each deed. A schedule is far too short to fill it.
type deedSet [4]uint64

func (s deedSet) has(d *deed) bool { return d != nil && s[d.id/64]&(1<<(d.id%64)) != 0 }

func (s deedSet) with(d *deed) deedSet {
	s[d.id/64] |= 1 << (d.id % 64)
	return s
}

func (s deedSet) union(t deedSet) deedSet {
	return deedSet{s[0] | t[0], s[1] | t[1], s[2] | t[2], s[3] | t[3]}
}

func (s deedSet) minus(t deedSet) deedSet {
	return deedSet{s[0] &^ t[0], s[1] &^ t[1], s[2] &^ t[2], s[3] &^ t[3]}
}

func (s deedSet) isEmpty() bool         { return s == deedSet{} }
func (s deedSet) within(t deedSet) bool { return s.minus(t).isEmpty() }
func (s deedSet) meets(t deedSet) bool  { return s.minus(t) != s }
func (s deedSet) String() string        { return fmt.Sprint(slices.Collect(s.ids)) }

func (s deedSet) ids(yield func(int) bool) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			if !yield(64*i + bits.TrailingZeros64(word)) {
				return
			}
		}
	}
}
