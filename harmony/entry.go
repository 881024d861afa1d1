package harmony

import (
	"errors"
	"fmt"
	"slices"

	"example.org/valid/chain"
)

// The kinds of action in a round.
const (
	KindRequest    chain.Kind = "request"
	KindOffer      chain.Kind = "offer"
	KindAbstention chain.Kind = "abstention"
	KindSeat       chain.Kind = "seat"
	KindCommitment chain.Kind = "commitment"
	KindClose      chain.Kind = "close"
	KindReveal     chain.Kind = "reveal"
	KindDisclosure chain.Kind = "result"
	KindPulse      chain.Kind = "pulse"
	KindWarrant    chain.Kind = "warrant"
)

// The kinds of action that are in no round.
const (
	KindRegistration chain.Kind = "registration"
	KindCredential   chain.Kind = "credential"
	KindRevocation   chain.Kind = "revocation"
)

// An Entry is what an action says.
type Entry interface {
	// Kind is the kind of the action that carries the entry.
	Kind() chain.Kind
	// refs lists the actions that the entry's validity rests on, the request
	// first.
	refs() []chain.CID
	// check applies the rules that need no other action.
	check() error
}

// An Offer says "I will validate this". From a validator named in the request,
// it fills the seat reserved for it.
type Offer struct {
	Request chain.CID `msgpack:"request"`
	// Credential is the signed action that vouches for the author.
	Credential []byte `msgpack:"credential,omitempty"`
}

// Kind implements Entry.
func (*Offer) Kind() chain.Kind    { return KindOffer }
func (e *Offer) refs() []chain.CID { return []chain.CID{e.Request} }
func (*Offer) check() error        { return nil }

// An Abstention withdraws an Offer, and gives back any seat that it got.
type Abstention struct {
	Request chain.CID `msgpack:"request"`
	Offer   chain.CID `msgpack:"offer"`
	Reason  string    `msgpack:"reason,omitempty"`
}

// Kind implements Entry.
func (*Abstention) Kind() chain.Kind    { return KindAbstention }
func (e *Abstention) refs() []chain.CID { return []chain.CID{e.Request, e.Offer} }
func (e *Abstention) check() error      { return checkReason(e.Reason) }

// A Seat gives one seat to the author of an Offer.
type Seat struct {
	Request chain.CID `msgpack:"request"`
	Index   int       `msgpack:"index"`
	Offer   chain.CID `msgpack:"offer"`
	// Replaces is the grant of the seat's last holder, and Abstention is how
	// that holder gave it back. A seat's first holder has neither.
	Replaces   chain.CID `msgpack:"replaces,omitempty"`
	Abstention chain.CID `msgpack:"abstention,omitempty"`
}

// Kind implements Entry.
func (*Seat) Kind() chain.Kind { return KindSeat }

func (e *Seat) refs() []chain.CID {
	if e.Replaces.IsZero() {
		return []chain.CID{e.Request, e.Offer}
	}
	return []chain.CID{e.Request, e.Offer, e.Replaces, e.Abstention}
}

func (e *Seat) check() error {
	if e.Replaces.IsZero() != e.Abstention.IsZero() {
		return errors.New("replaces and abstention go together")
	}
	return nil
}

// A Commitment seals a verdict. Its size is the same whatever the verdict.
type Commitment struct {
	Request chain.CID `msgpack:"request"`
	// Grant is the Seat, or the named validator's Offer, that seated the author.
	Grant chain.CID `msgpack:"grant"`
	// Hash is SHA-256(attestation ‖ nonce).
	Hash chain.Hash `msgpack:"hash"`
	// Escrow is the same bytes, time-locked until reveal_by.
	Escrow []byte `msgpack:"escrow,omitempty"`
}

// Kind implements Entry.
func (*Commitment) Kind() chain.Kind    { return KindCommitment }
func (e *Commitment) refs() []chain.CID { return []chain.CID{e.Request, e.Grant} }
func (*Commitment) check() error        { return nil }

// A Close cites, in seat order, the first commitment that its author saw for
// each seat.
type Close struct {
	Request chain.CID   `msgpack:"request"`
	Grant   chain.CID   `msgpack:"grant"`
	Cites   []chain.CID `msgpack:"cites,omitempty"`
	// Rivals has the first commitment of each further key that it saw, where a seat
	// has several holders. Else one could shut another out by committing first.
	Rivals []chain.CID `msgpack:"rivals,omitempty"`
}

// Kind implements Entry.
func (*Close) Kind() chain.Kind { return KindClose }

func (e *Close) refs() []chain.CID {
	return slices.Concat([]chain.CID{e.Request, e.Grant}, e.Cites, e.Rivals)
}

func (e *Close) check() error {
	return errors.Join(checkCount("commitments", len(e.Cites)), checkCount("rivals", len(e.Rivals)))
}

// A Reveal opens a Commitment, and names the Closes that allowed it to.
type Reveal struct {
	Request    chain.CID   `msgpack:"request"`
	Commitment chain.CID   `msgpack:"commitment"`
	Closes     []chain.CID `msgpack:"closes,omitempty"`
	Opening    `msgpack:",inline"`
}

// Kind implements Entry.
func (*Reveal) Kind() chain.Kind { return KindReveal }

func (e *Reveal) refs() []chain.CID {
	return append([]chain.CID{e.Request, e.Commitment}, e.Closes...)
}

func (e *Reveal) check() error { return checkCount("closes", len(e.Closes)) }

func checkCount(what string, n int) error {
	if n > MaxValidators {
		return fmt.Errorf("it names %d %s, and a round has at most %d seats", n, what, MaxValidators)
	}
	return nil
}
