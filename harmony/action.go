package harmony

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"example.org/valid/chain"
	"example.org/valid/chain/canon"
)

// ErrFromFuture means that an action is dated more than the network's skew
// ahead of the receiver's clock.
var ErrFromFuture = errors.New("it is dated in the future: check both clocks")

// An Action is an action with its entry decoded. It must not be modified.
type Action struct {
	*chain.Action
	Body Entry
	// Round is the CID of the request that the action belongs to, or zero.
	Round chain.CID
	// Enclosed is the action that this one carries whole: a request's
	// Registration, or the Credential of an Offer or a Revocation.
	Enclosed *Action
}

// roundKinds is ordered so that an entry refers only to earlier kinds, or, for a
// Seat, to its author's earlier Seat.
var roundKinds = []chain.Kind{
	KindRequest, KindOffer, KindAbstention, KindSeat, KindCommitment, KindClose, KindReveal, KindDisclosure, KindPulse, KindWarrant,
}

func newEntry(kind chain.Kind) Entry {
	switch kind {
	case KindRequest:
		return new(Request)
	case KindOffer:
		return new(Offer)
	case KindAbstention:
		return new(Abstention)
	case KindSeat:
		return new(Seat)
	case KindCommitment:
		return new(Commitment)
	case KindClose:
		return new(Close)
	case KindReveal:
		return new(Reveal)
	case KindDisclosure:
		return new(Disclosure)
	case KindRegistration:
		return new(Registration)
	case KindCredential:
		return new(Credential)
	case KindRevocation:
		return new(Revocation)
	case KindPulse:
		return new(Pulse)
	case KindWarrant:
		return new(Warrant)
	}
	return nil
}

// Encode returns the bytes that an action holds for e.
func Encode(e Entry) []byte { return canon.Marshal(e) }

// Rules are a Network made ready to check actions against.
type Rules struct {
	Network
	id       chain.Hash
	timeLock timeLock
}

// NewRules checks n and returns its rules.
func NewRules(n Network) (*Rules, error) {
	if err := n.Check(); err != nil {
		return nil, err
	}
	return &Rules{Network: n, id: n.ID(), timeLock: n.Beacon}, nil
}

// ID returns the hash that names the network.
func (n *Rules) ID() chain.Hash { return n.id }

// Parse reads an action from anyone: it checks the signature, then does as Read.
func (n *Rules) Parse(data []byte) (*Action, error) { return n.read(readEnvelope(data, chain.Parse)) }

// Decode is Parse without the signature check, for a node's own store.
func (n *Rules) Decode(data []byte) (*Action, error) { return n.read(readEnvelope(data, chain.Decode)) }

func (n *Rules) read(a *chain.Action, err error) (*Action, error) {
	if err != nil {
		return nil, err
	}
	return n.Read(a)
}

// Read decodes an action's entry and applies every rule that needs no other
// action.
func (n *Rules) Read(signed *chain.Action) (*Action, error) {
	if signed.Network != n.id {
		return nil, fmt.Errorf("action %s belongs to network %s, not %s", signed.CID, signed.Network, n.id)
	}
	body := newEntry(signed.Kind)
	if body == nil {
		return nil, fmt.Errorf("action %s is of the unknown kind %q", signed.CID, signed.Kind)
	}
	a := &Action{Action: signed, Body: body}
	if err := n.decode(a); err != nil {
		return nil, fmt.Errorf("invalid %s: %w", a.Kind, err)
	}
	return a, nil
}

func (n *Rules) decode(a *Action) (err error) {
	if err := canon.UnmarshalShared(a.Entry, a.Body); err != nil {
		return err
	}
	if err := a.Body.check(); err != nil {
		return err
	}
	if _, isFact := a.Body.(fact); isFact == a.Signed() {
		return errors.New("a pulse or warrant has no author, and any other action has one")
	}
	switch body := a.Body.(type) {
	case fact:
		a.Time, err = body.prove(n)
	case *Request:
		a.Round = a.CID
		a.Enclosed, err = n.registrationOf(a.Header, body)
		err = errors.Join(err, body.checkSigned(a.Header, n.Network))
	case *Offer:
		if a.Enclosed, err = n.enclosed(body.Credential, KindCredential); a.Enclosed != nil && a.Credential().Subject != a.Author {
			err = errors.New("its credential is another key's")
		}
	case *Revocation:
		if a.Enclosed, err = n.enclosed(body.Credential, KindCredential); err == nil && (a.Enclosed == nil || a.Enclosed.Author != a.Author) {
			err = errors.New("only its issuer revokes a credential")
		}
	case *Commitment:
		err = n.checkEscrow(body)
	}
	if err != nil {
		return err
	}
	if refs := a.Body.refs(); len(refs) > 0 {
		a.Round = refs[0]
	}
	return nil
}

// enclosed reads an action of one kind from inside another. No bytes give nil.
func (n *Rules) enclosed(data []byte, kind chain.Kind) (*Action, error) {
	if len(data) == 0 {
		return nil, nil
	}
	signed, err := chain.Parse(data)
	switch {
	case err != nil:
		return nil, fmt.Errorf("its %s: %w", kind, err)
	case signed.Kind != kind: // before it is read, so that actions cannot nest
		return nil, fmt.Errorf("its %s is of the kind %q", kind, signed.Kind)
	}
	return n.Read(signed)
}

// CheckDate refuses an action that a node whose clock says now must not take yet.
func (n *Rules) CheckDate(a *Action, now chain.Time) error {
	if a.Time > now.Add(n.Skew.Duration()) {
		return fmt.Errorf("%s of %s, received at %s: %w", a.Kind, a.Time, now, ErrFromFuture)
	}
	return nil
}

// rank orders a round's actions so that each follows all that it refers to.
func (a *Action) rank() uint64 { return uint64(slices.Index(roundKinds, a.Kind))<<56 | a.Seq }

func byRank(a, b *Action) int { return cmp.Or(cmp.Compare(a.rank(), b.rank()), a.CID.Compare(b.CID)) }
