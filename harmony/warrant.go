package harmony

import (
	"errors"
	"fmt"
	"slices"

	"example.org/valid/chain"
)

const maxExhibits = 4

// A Warrant is the evidence of an offence, whole, so that anyone can check it
// with nothing else. It has no accuser, and none exists against an honest agent.
type Warrant struct {
	Agent   chain.Agent `msgpack:"agent"`
	Offence Offence     `msgpack:"offence"`
	// Evidence starts with the two actions of the Conflict.
	Evidence [][]byte `msgpack:"evidence,omitempty"`

	exhibits []*Action
}

// Kind implements Entry.
func (*Warrant) Kind() chain.Kind { return KindWarrant }

// refs makes a false reveal's warrant part of its round, since the reveal
// itself cannot be. Any other offence shows in a round without one.
func (w *Warrant) refs() []chain.CID {
	if w.Offence != FalseReveal {
		return nil
	}
	return []chain.CID{w.exhibits[0].Round, w.exhibits[0].CID}
}

func (w *Warrant) check() error {
	if len(w.Evidence) < 2 || len(w.Evidence) > maxExhibits {
		return fmt.Errorf("its evidence is 2 to %d actions", maxExhibits)
	}
	return nil
}

// Conflict returns what the warrant proves.
func (w *Warrant) Conflict() Conflict {
	return Conflict{w.Agent, w.Offence, [2]chain.CID{w.exhibits[0].CID, w.exhibits[1].CID}}
}

// IsOf reports whether the offence was committed in this request's round. Only
// a fork can span two.
func (w *Warrant) IsOf(request chain.CID) bool {
	return w.exhibits[0].Round == request && (w.Offence != Forked || w.exhibits[1].Round == request)
}

// prove gives no time: an offence is no less one for being misdated.
func (w *Warrant) prove(n *Rules) (chain.Time, error) {
	w.exhibits = make([]*Action, len(w.Evidence))
	for i, data := range w.Evidence {
		var err error
		if w.exhibits[i], err = n.parseExhibit(data); err != nil {
			return 0, fmt.Errorf("its evidence: %w", err)
		}
	}
	if first := w.exhibits[0]; !first.Signed() || first.Author != w.Agent || !w.holds(n, first, w.exhibits[1], w.exhibits[2:]) {
		return 0, fmt.Errorf("its evidence does not show that %s %.40s", w.Agent, w.Offence)
	}
	return 0, nil
}

// parseExhibit is Parse for anything but a warrant, so that warrants cannot nest.
func (n *Rules) parseExhibit(data []byte) (*Action, error) {
	a, err := readEnvelope(data, chain.Parse)
	if err == nil && a.Kind == KindWarrant {
		err = errors.New("a warrant is no evidence")
	}
	if err != nil {
		return nil, err
	}
	return n.Read(a)
}

func (w *Warrant) holds(n *Rules, a, b *Action, more []*Action) bool {
	if w.Offence == JunkEscrow {
		pulse, isPulse := b.Body.(*Pulse)
		if a.Kind != KindCommitment || !isPulse || len(more) != 1 || more[0].Kind != KindRequest || more[0].CID != a.Round {
			return false
		}
		return n.checkPulse(pulse, more[0].Body.(*Request)) == nil && n.unlock(a, pulse) == nil
	}
	if a.Author != b.Author || a.CID == b.CID || len(more) > 0 && w.Offence != SeatedTwice {
		return false
	}
	sameRound := a.Round == b.Round
	switch w.Offence {
	case Forked:
		return a.Seq == b.Seq
	case SeatedTwice:
		return sameRound && a.Kind == KindSeat && b.Kind == KindSeat && rivalSeats(a.Body.(*Seat), b.Body.(*Seat), more)
	case AbstainedAndActed:
		return sameRound && a.Kind == KindAbstention && (b.Kind == KindCommitment || b.Kind == KindClose)
	case FalseReveal:
		if reveal, ok := b.Body.(*Reveal); ok && a.Kind == KindCommitment && reveal.Commitment == a.CID {
			_, err := Open(b, a)
			return err != nil
		}
		return false
	}
	return sameRound && a.Kind == b.Kind && w.Offence != "" && twice[a.Kind] == w.Offence
}

// rivalSeats reports whether two seats are for one vacancy or one key. When they
// name different abstentions or offers, witnesses are those two, by one author.
func rivalSeats(a, b *Seat, witnesses []*Action) bool {
	ofOneKey := func(first, second chain.CID) bool {
		if len(witnesses) == 0 {
			return first == second
		}
		return len(witnesses) == 2 && witnesses[0].CID == first && witnesses[1].CID == second && witnesses[0].Author == witnesses[1].Author
	}
	return a.Index == b.Index && ofOneKey(a.Abstention, b.Abstention) || ofOneKey(a.Offer, b.Offer)
}

// NewWarrant returns the warrant of an offence by the first exhibit's author, or
// an error if the exhibits do not prove it.
func (n *Rules) NewWarrant(offence Offence, exhibits ...*Action) (*Action, error) {
	w := &Warrant{Agent: exhibits[0].Author, Offence: offence}
	for _, a := range exhibits {
		w.Evidence = append(w.Evidence, a.Bytes)
	}
	return n.actionOf(w)
}

// ForkWarrant returns the warrant of two actions at one place on a chain. It is
// the same whichever comes first.
func (n *Rules) ForkWarrant(a, b *Action) (*Action, error) {
	return n.NewWarrant(Forked, slices.SortedFunc(slices.Values([]*Action{a, b}), byRank)...)
}

// Warrant returns the warrant of one of the round's conflicts.
func (r *Round) Warrant(c Conflict) (*Action, error) {
	if c.Offence == FalseReveal {
		return r.bySlot[slot{kind: KindWarrant, agent: c.Agent}][0].Action, nil
	}
	a, b := r.held[c.Actions[0]].Action, r.held[c.Actions[1]].Action
	if c.Offence == JunkEscrow {
		return r.rules.NewWarrant(c.Offence, a, b, r.request)
	}
	w, err := r.rules.NewWarrant(c.Offence, a, b)
	if err == nil || c.Offence != SeatedTwice {
		return w, err
	}
	first, second := r.held[a.CID], r.held[b.CID]
	witness := func(s *Seat) *Action {
		if first.holder == second.holder {
			return r.held[s.Offer].Action
		}
		return r.held[s.Abstention].Action
	}
	return r.rules.NewWarrant(c.Offence, a, b, witness(a.Body.(*Seat)), witness(b.Body.(*Seat)))
}
