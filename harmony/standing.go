package harmony

import (
	"errors"
	"fmt"
	"slices"

	"example.org/valid/chain"
)

var (
	// ErrTooLate means that the round has moved past the step asked for.
	ErrTooLate = errors.New("too late")
	// ErrNotSeated means that the agent holds no seat in the round.
	ErrNotSeated = errors.New("this node holds no seat in the round")
	// ErrNotJoined means that the agent has made no Offer in the round.
	ErrNotJoined = errors.New("this node has not joined the round, so it has nothing to give back")

	errAbstained = errors.New("this node abstained from the round, and that is final")
)

// A Standing is where one agent stands in a round.
type Standing string

// The standings.
const (
	Outside   Standing = "outside"   // it has made no Offer
	Offered   Standing = "offered"   // a seat is free, and the convener has not answered
	Standby   Standing = "standby"   // every seat is taken, or its institution has one; it gets one if a holder abstains
	Seated    Standing = "seated"    // it holds a seat and owes a verdict
	Committed Standing = "committed" // its verdict is sealed
	Revealed  Standing = "revealed"  // its verdict is open
	Abstained Standing = "abstained" // it withdrew
)

// Standing returns where agent stands.
func (r *Round) Standing(agent chain.Agent) Standing {
	commitment := r.signedBy(agent, KindCommitment)
	switch {
	case commitment != nil && r.revealOf(commitment) != nil:
		return Revealed
	case commitment != nil:
		return Committed
	case r.signedBy(agent, KindAbstention) != nil:
		return Abstained
	case len(r.grants[agent]) > 0:
		return Seated
	case r.signedBy(agent, KindOffer) == nil:
		return Outside
	case r.FreeSeats() > 0 && !r.clashes(r.signedBy(agent, KindOffer).Credential()):
		return Offered
	}
	return Standby
}

// SignedBy returns agent's first action of a kind other than Seat, or nil.
func (r *Round) SignedBy(agent chain.Agent, kind chain.Kind) *Action {
	if e := r.signedBy(agent, kind); e != nil {
		return e.Action
	}
	return nil
}

// Joinable reports whether an Offer from agent would find a seat free.
func (r *Round) Joinable(agent chain.Agent, now chain.Time, credentials ...*Action) bool {
	if offer, _ := r.Join(agent, now, credentials...); offer == nil {
		return false
	}
	if credential, _ := r.choose(credentials, now); credential != nil && r.clashes(credential.Credential()) {
		return false
	}
	return r.FreeSeats() > 0 || slices.Contains(r.terms.Panel, agent)
}

// Join returns the Offer that agent signs to join, or nil if it has already. It
// carries the first of agent's credentials that suits the round.
func (r *Round) Join(agent chain.Agent, now chain.Time, credentials ...*Action) (Entry, error) {
	standing := r.Standing(agent)
	switch {
	case agent == r.request.Author || agent == r.Convener():
		return nil, errOwnRound
	case standing == Abstained:
		return nil, errAbstained
	case standing == Committed || standing == Revealed:
		return nil, nil
	}
	if err := r.checkTakingCommitments(now); err != nil || standing != Outside {
		return nil, err
	}
	offer := &Offer{Request: r.request.CID}
	switch credential, err := r.choose(credentials, now); {
	case err != nil:
		return nil, err
	case credential == nil:
	case slices.Contains(r.terms.Panel, agent) && r.clashes(credential.Credential()):
		// No convener stands between a named validator and its seat.
		return nil, fmt.Errorf("%w from an institution that holds no seat yet", ErrNoCredential)
	default:
		offer.Credential = credential.Bytes
	}
	return offer, nil
}

// Abstain returns the Abstention that agent signs to withdraw.
func (r *Round) Abstain(agent chain.Agent, reason string) (Entry, error) {
	e := &Abstention{Request: r.request.CID, Reason: reason}
	if err := e.check(); err != nil {
		return nil, err
	}
	switch standing := r.Standing(agent); {
	case standing == Abstained:
		return nil, errAbstained
	case standing == Outside:
		return nil, ErrNotJoined
	case standing == Committed || standing == Revealed:
		return nil, errors.New("this node has sealed a verdict, which cannot be withdrawn")
	case r.signedBy(agent, KindClose) != nil:
		return nil, fmt.Errorf("%w: this node has closed the round", ErrTooLate)
	}
	e.Offer = r.signedBy(agent, KindOffer).CID
	return e, nil
}

// Commit returns the Commitment that agent signs to seal o.
func (r *Round) Commit(agent chain.Agent, o Opening, now chain.Time) (Entry, error) {
	return r.CommitWith(agent, o, now, func() ([]byte, error) { return r.rules.Escrow(r.terms, o) })
}

// CommitWith is Commit for a caller that has begun on o's Escrow, which is slow.
func (r *Round) CommitWith(agent chain.Agent, o Opening, now chain.Time, escrow func() ([]byte, error)) (Entry, error) {
	switch r.Standing(agent) {
	case Seated:
	case Committed, Revealed:
		return nil, errors.New("this node has sealed a verdict already")
	case Abstained:
		return nil, errAbstained
	case Outside, Offered, Standby:
		return nil, ErrNotSeated
	}
	if err := r.checkTakingCommitments(now); err != nil {
		return nil, err
	}
	locked, err := escrow()
	if err != nil {
		return nil, err
	}
	return &Commitment{Request: r.request.CID, Grant: r.grants[agent][0].CID, Hash: o.Hash(), Escrow: locked}, nil
}

func (r *Round) checkTakingCommitments(now chain.Time) error {
	switch {
	case r.WindowOpen():
		return fmt.Errorf("%w: the round's verdicts are already being revealed", ErrTooLate)
	case r.clock(now) > r.terms.CommitBy:
		return fmt.Errorf("%w: the round took commitments until %s", ErrTooLate, r.terms.CommitBy)
	}
	return nil
}
