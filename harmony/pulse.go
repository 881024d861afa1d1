package harmony

import (
	"errors"
	"fmt"
	"slices"

	"example.org/valid/chain"
	"example.org/valid/harmony/escrow"
)

// maxBeaconRound keeps a round's time within an integer.
const maxBeaconRound = 1 << 36

var errNoBeacon = errors.New("the network has no beacon")

// A Pulse is the beacon's signature that opens a round's escrows.
type Pulse struct {
	Request   chain.CID `msgpack:"request"`
	Round     uint64    `msgpack:"round"`
	Signature []byte    `msgpack:"signature,omitempty"`
}

// Kind implements Entry.
func (*Pulse) Kind() chain.Kind    { return KindPulse }
func (e *Pulse) refs() []chain.CID { return []chain.CID{e.Request} }

func (e *Pulse) check() error {
	if e.Round == 0 || e.Round > maxBeaconRound {
		return fmt.Errorf("the beacon has no round %d", e.Round)
	}
	return nil
}

func (e *Pulse) prove(n *Rules) (chain.Time, error) {
	if n.Beacon == nil {
		return 0, errNoBeacon
	}
	return n.Beacon.TimeOf(e.Round), n.timeLock.verify(e.Round, e.Signature)
}

func (n *Rules) checkPulse(p *Pulse, terms *Request) error {
	if want := n.Beacon.RoundAt(terms.RevealBy); p.Round != want {
		return fmt.Errorf("the round's escrows open with the beacon's round %d, not %d", want, p.Round)
	}
	return nil
}

// Escrow time-locks an opening until a request's reveal_by. On a network with no
// beacon it returns nil.
func (n *Rules) Escrow(terms *Request, o Opening) ([]byte, error) {
	if n.Beacon == nil {
		return nil, nil
	}
	return n.timeLock.lock(n.Beacon.RoundAt(terms.RevealBy), slices.Concat(o.Attestation, o.Nonce))
}

func (n *Rules) checkEscrow(c *Commitment) error {
	switch {
	case n.Beacon == nil && len(c.Escrow) > 0:
		return errNoBeacon
	case n.Beacon != nil && len(c.Escrow) != escrow.Size:
		return fmt.Errorf("its escrow has %d bytes, not %d", len(c.Escrow), escrow.Size)
	}
	return nil
}

// An unlocked is the opening that a commitment's escrow held.
type unlocked struct {
	opening Opening
	verdict *Attestation
}

// unlock returns nil if the commitment's escrow holds no opening of it.
func (n *Rules) unlock(commitment *Action, p *Pulse) *unlocked {
	secret, err := n.timeLock.open(p.Signature, commitment.Body.(*Commitment).Escrow)
	if err != nil || len(secret) < NonceSize {
		return nil
	}
	split := len(secret) - NonceSize
	u := &unlocked{opening: Opening{Attestation: secret[:split], Nonce: secret[split:]}}
	if u.verdict, err = u.opening.opens(commitment); err != nil {
		return nil
	}
	return u
}

// pulse returns the round's Pulse, or nil.
func (r *Round) pulse() *evidence {
	if pulses := r.byKind[KindPulse]; len(pulses) > 0 {
		return pulses[0]
	}
	return nil
}

// openEscrows opens what e, which has just been kept, brings within reach.
func (r *Round) openEscrows(e *evidence) {
	var commitments []*evidence
	pulse := r.pulse()
	switch {
	case e == pulse:
		commitments = r.byKind[KindCommitment]
	case e.Kind == KindCommitment && pulse != nil:
		commitments = []*evidence{e}
	}
	for _, c := range commitments {
		if c.unlocked = r.rules.unlock(c.Action, pulse.Body.(*Pulse)); c.unlocked == nil {
			r.charge(c.Author, JunkEscrow, c.CID, pulse.CID)
		}
	}
}

// AwaitsPulse returns the beacon's round and its time, and whether its signature
// would open a verdict that is still sealed.
func (r *Round) AwaitsPulse() (round uint64, at chain.Time, needed bool) {
	beacon := r.rules.Beacon
	if beacon == nil || r.pulse() != nil {
		return 0, 0, false
	}
	round = beacon.RoundAt(r.terms.RevealBy)
	silent := func(c *evidence) bool { return r.revealOf(c) == nil }
	return round, beacon.TimeOf(round), slices.ContainsFunc(r.byKind[KindCommitment], silent)
}

// NewPulse checks the beacon's signature, and returns it as the round's Pulse.
func (r *Round) NewPulse(signature []byte) (*Action, error) {
	if r.rules.Beacon == nil {
		return nil, errNoBeacon
	}
	return r.rules.actionOf(&Pulse{Request: r.request.CID, Round: r.rules.Beacon.RoundAt(r.terms.RevealBy), Signature: signature})
}

// clock corrects a slow clock: a pulse proves that reveal_by has come.
func (r *Round) clock(now chain.Time) chain.Time {
	if r.pulse() != nil {
		return max(now, r.terms.RevealBy)
	}
	return now
}
