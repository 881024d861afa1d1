package node

import (
	"context"
	"errors"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/beacon"
	"example.org/valid/internal/store"
)

// now is the time to judge the round's ending by. It stops short of reveal_by
// until the escrows have been tried, so that a verdict which the beacon is about
// to open is not taken for missing. The caller has the round locked.
func (r *round) now() chain.Time {
	if r.Round != nil && !r.triedEscrows {
		if _, _, needed := r.AwaitsPulse(); needed {
			return min(now(), r.Terms().RevealBy-1)
		}
	}
	return now()
}

// endsAt is when the round will have ended, whoever stays silent.
func (r *round) endsAt() chain.Time {
	if _, at, needed := r.AwaitsPulse(); needed {
		return at
	}
	return r.Terms().RevealBy
}

// openEscrows asks the beacon, if a verdict is still sealed after reveal_by and
// no peer has passed its signature on. It fails if trying again soon may help.
func (n *Node) openEscrows(ctx context.Context, r *round) error {
	var beaconRound uint64
	at, needed, _, err := n.peek(r, func() (at chain.Time, needed bool, _ error) {
		beaconRound, at, needed = r.AwaitsPulse()
		return at, needed, nil
	})
	if err != nil || !needed || now() < at {
		return nil // an unknown round is the sync's failure
	}
	signature, fetchErr := n.beacon.Fetch(ctx, beaconRound)
	// This node's clock may be ahead of the beacon's.
	if fetchErr != nil && (ctx.Err() != nil || errors.Is(fetchErr, beacon.ErrNotYet) && now() < at.Add(2*n.rules.Skew.Duration())) {
		return fetchErr
	}
	_, err = n.advance(r, func(s *step) error {
		if fetchErr != nil && !s.triedEscrows {
			n.log.Warn("cannot reach the beacon to open a silent validator's verdict; will try again", "request", r.request, "error", fetchErr)
		}
		if s.triedEscrows = true; fetchErr != nil {
			return nil
		}
		pulse, err := s.NewPulse(signature)
		if err != nil {
			return err
		}
		return s.state(pulse)
	})
	return err
}

// state adds to the round a pulse or warrant that this node has made, and sends it.
func (s *step) state(a *harmony.Action) error {
	if s.Has(a.CID) {
		return nil
	}
	if err := s.Restore(a); err != nil {
		return err
	}
	outgoing, err := s.apply(store.Change{Values: []store.Value{toPlace(a, a.Filings()...)}})
	if err == nil {
		s.queue(a, outgoing[0])
	}
	return err
}
