package harmony

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"example.org/valid/chain"
)

// Keys are free, so a holder bounds what one round can make it keep. An action
// that a kept action refers to is kept regardless.
const (
	// maxPerSlot is one action and the one that proves a conflict.
	maxPerSlot = 2
	// MaxOffers is how many keys a round keeps waiting for a seat.
	MaxOffers = 256
	// maxRoundSize is the size from which a round keeps nothing more by keys
	// that hold no seat in it.
	maxRoundSize = 4096
)

// ErrNoRoom means that a valid action is over one of a holder's limits.
var ErrNoRoom = errors.New("the round has no room for it")

// A MissingError says that an action cannot be judged until others arrive. It
// is no evidence against anyone.
type MissingError struct{ CIDs []chain.CID }

func (e *MissingError) Error() string {
	return fmt.Sprintf("it refers to %s, which is missing", e.CIDs[0])
}

// A Round is the valid evidence held about one request. It only grows, and
// whether an action is valid depends only on what it refers to, so the order
// of arrival cannot change a record. It is not safe for concurrent use.
type Round struct {
	rules   *Rules
	request *Action
	terms   *Request

	held map[chain.CID]*evidence
	// byKind lists the evidence in order of arrival.
	byKind     map[chain.Kind][]*evidence
	bySlot     map[slot][]*evidence
	byPosition map[position][]*evidence
	conflicts  []Conflict
	// grants lists, for each key that was ever seated, the actions that did it.
	grants map[chain.Agent][]*evidence
	// lastGrants has the grant of each seat that ranks highest, or nil.
	lastGrants []*evidence
	// These keep what counts, holders and resultOf return until the evidence grows.
	counted []count
	seated  []*evidence
	derived map[int]*Result
}

// evidence is a valid action with what checking it has established.
type evidence struct {
	*Action
	// seat is the seat that the action grants or was made from, or noSeat.
	seat int
	// holder is the key that a grant seats.
	holder chain.Agent
	// left is the key whose seat a Seat passes on.
	left chain.Agent
	// offer is the Offer behind a grant, a Commitment or a Close.
	offer *Action
	// verdict is what a Reveal opens.
	verdict *Attestation
	// unlocked is what a Commitment's escrow held, once the round has its Pulse.
	unlocked *unlocked
}

const noSeat = -1

// A slot is a place that an honest author fills once.
type slot struct {
	kind chain.Kind
	// agent is the author; for a Seat, the key that left the vacancy; for a
	// Warrant, the offender.
	agent chain.Agent
	// seat is set only for a Seat.
	seat int
}

func (e *evidence) slot() slot {
	switch body := e.Body.(type) {
	case *Seat:
		return slot{kind: KindSeat, agent: e.left, seat: e.seat}
	case *Warrant:
		return slot{kind: KindWarrant, agent: body.Agent}
	}
	return slot{kind: e.Kind, agent: e.Author}
}

// usualSize is how many actions a round of three has.
const usualSize = 16

// NewRound starts a round from its request.
func (n *Rules) NewRound(request *Action) (*Round, error) {
	terms, ok := request.Body.(*Request)
	switch {
	case request.Round.IsZero():
		return nil, fmt.Errorf("%s is not a request but a %s", request.CID, request.Kind)
	case !ok:
		return nil, fmt.Errorf("%s is not a request but the %s of request %s", request.CID, request.Kind, request.Round)
	}
	r := &Round{
		rules: n, request: request, terms: terms,
		held:       make(map[chain.CID]*evidence, usualSize),
		byKind:     map[chain.Kind][]*evidence{},
		bySlot:     make(map[slot][]*evidence, usualSize),
		byPosition: make(map[position][]*evidence, usualSize),
		grants:     map[chain.Agent][]*evidence{},
		lastGrants: make([]*evidence, terms.Validators),
		derived:    map[int]*Result{},
	}
	r.keep(&evidence{Action: request, seat: noSeat})
	return r, nil
}

// Request returns the action that started the round.
func (r *Round) Request() *Action { return r.request }

// Network returns the network that the round was held on.
func (r *Round) Network() Network { return r.rules.Network }

// Terms returns what the request asks for.
func (r *Round) Terms() *Request { return r.terms }

// Convener returns the agent that seats validators.
func (r *Round) Convener() chain.Agent {
	if r.terms.Convener.IsZero() {
		return r.request.Author
	}
	return r.terms.Convener
}

// Has reports whether the round holds an action.
func (r *Round) Has(c chain.CID) bool { return r.held[c] != nil }

// Get returns one of the round's actions, or nil.
func (r *Round) Get(c chain.CID) *Action {
	if e := r.held[c]; e != nil {
		return e.Action
	}
	return nil
}

// Check reports whether a is valid in the round, without adding it.
func (r *Round) Check(a *Action) error {
	_, err := r.judge(a, nil)
	return err
}

// Add takes actions in any order, within a holder's limits. It returns those
// that are new, each after all that it refers to, and for each one that it did
// not take, why: a *MissingError, ErrNoRoom, or the rule that it breaks.
func (r *Round) Add(actions ...*Action) (added []*Action, refused map[chain.CID]error) {
	refused = map[chain.CID]error{}
	valid := map[chain.CID]*evidence{}
	sorted := slices.SortedFunc(slices.Values(actions), byRank)
	for _, a := range sorted {
		if r.Has(a.CID) {
			continue
		}
		if e, err := r.judge(a, valid); err != nil {
			refused[a.CID] = err
		} else {
			valid[a.CID] = e
		}
	}

	var keepWithRefs func(*evidence)
	keepWithRefs = func(e *evidence) {
		for _, ref := range e.Body.refs() {
			if !r.Has(ref) {
				keepWithRefs(valid[ref])
			}
		}
		r.keep(e)
		added = append(added, e.Action)
		delete(refused, e.CID)
	}
	for _, a := range sorted {
		switch e := valid[a.CID]; {
		case e == nil || r.Has(a.CID):
		case r.hasRoom(e):
			keepWithRefs(e)
		default:
			refused[a.CID] = ErrNoRoom
		}
	}
	return added, refused
}

// Restore adds one action that follows all that it refers to, without limits.
// It is for evidence that is bounded already: a node's own, or a proof's.
func (r *Round) Restore(a *Action) error {
	if r.Has(a.CID) {
		return nil
	}
	e, err := r.judge(a, nil)
	if err == nil {
		r.keep(e)
	}
	return err
}

// Merge adds another view of the same round.
func (r *Round) Merge(other *Round) error {
	for _, e := range other.sorted() {
		if err := r.Restore(e.Action); err != nil {
			return err
		}
	}
	return nil
}

func (r *Round) hasRoom(e *evidence) bool {
	switch {
	case len(r.bySlot[e.slot()]) >= maxPerSlot:
		return false
	case e.Kind == KindDisclosure || !e.Signed() || len(r.grants[e.Author]) > 0 || slices.Contains(r.terms.Panel, e.Author):
		return true
	case e.Kind == KindOffer && len(r.waiting()) >= MaxOffers:
		return false
	}
	return len(r.held) < maxRoundSize
}

// waiting returns, oldest first, an Offer from each key that is neither seated
// nor has withdrawn.
func (r *Round) waiting() (offers []*evidence) {
	for _, offer := range r.byKind[KindOffer] {
		if len(r.grants[offer.Author]) == 0 && r.signedBy(offer.Author, KindAbstention) == nil && r.signedBy(offer.Author, KindOffer) == offer {
			offers = append(offers, offer)
		}
	}
	return offers
}

func (r *Round) keep(e *evidence) {
	r.findConflicts(e)
	r.held[e.CID], r.counted, r.seated = e, nil, nil
	clear(r.derived)
	at := position{e.Author, e.Seq}
	r.byPosition[at] = append(r.byPosition[at], e)
	r.byKind[e.Kind] = append(r.byKind[e.Kind], e)
	r.bySlot[e.slot()] = append(r.bySlot[e.slot()], e)
	if !e.holder.IsZero() {
		r.grants[e.holder] = append(r.grants[e.holder], e)
		if last := r.lastGrants[e.seat]; last == nil || evidenceByRank(e, last) > 0 {
			r.lastGrants[e.seat] = e
		}
	}
	r.openEscrows(e)
}

// Waiting returns the offers that have got no seat, and are not withdrawn.
func (r *Round) Waiting() (offers []*Action) {
	for _, e := range slices.SortedFunc(slices.Values(r.waiting()), evidenceByRank) {
		offers = append(offers, e.Action)
	}
	return offers
}

// signedBy returns the first Offer, Abstention, Commitment or Close by agent.
func (r *Round) signedBy(agent chain.Agent, kind chain.Kind) *evidence {
	if signed := r.bySlot[slot{kind: kind, agent: agent}]; len(signed) > 0 {
		return signed[0]
	}
	return nil
}

// revealOf returns a Reveal that opens commitment, or nil.
func (r *Round) revealOf(commitment *evidence) *evidence {
	for _, reveal := range r.bySlot[slot{kind: KindReveal, agent: commitment.Author}] {
		if reveal.Body.(*Reveal).Commitment == commitment.CID {
			return reveal
		}
	}
	return nil
}

// sorted returns the evidence in an order that does not depend on its arrival.
func (r *Round) sorted() []*evidence { return slices.SortedFunc(maps.Values(r.held), evidenceByRank) }

func evidenceByRank(a, b *evidence) int { return byRank(a.Action, b.Action) }
