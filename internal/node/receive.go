package node

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/dht"
	"example.org/valid/harmony"
	"example.org/valid/internal/store"
)

// An arrival is a peer's action, to be held as part of its round.
type arrival struct {
	*harmony.Action
	from peer.ID
	told []byte
	// listings are where it is to be filed besides.
	listings []harmony.Filing

	// These say what came of it, and are guarded by the round's lock. kept is
	// false for one that the round had already.
	kept    bool
	refusal error
}

var errUnknownRound = errors.New("its request is missing")

// receive adds arrivals to the round, with any that came too early for it.
func (s *step) receive(arrivals []*arrival) error {
	arrivals = slices.DeleteFunc(slices.Clone(arrivals), s.isSettled)
	if len(arrivals) == 0 {
		return nil
	}
	var added []*harmony.Action
	if s.Round == nil {
		i := slices.IndexFunc(arrivals, func(a *arrival) bool { return a.CID == s.request })
		if i < 0 {
			for _, a := range arrivals {
				a.refusal = errUnknownRound
			}
			return nil
		}
		var err error
		if s.Round, err = s.node.rules.NewRound(arrivals[i].Action); err != nil {
			return err
		}
		added = append(added, arrivals[i].Action)
	}
	arrivals = append(arrivals, s.early...)
	actions := make([]*harmony.Action, len(arrivals))
	for i, a := range arrivals {
		actions[i] = a.Action
	}
	others, refused := s.Add(actions...)
	err := s.keep(append(added, others...), arrivals)
	for _, a := range arrivals {
		if a.refusal = cmp.Or(err, refused[a.CID]); err == nil && a.Kind == harmony.KindReveal && errors.Is(a.refusal, harmony.ErrNoOpening) {
			err = s.keepFalseReveal(a.Action)
		}
	}
	s.early = slices.DeleteFunc(s.early, func(a *arrival) bool { return !a.isEarly() })
	return err
}

// isSettled reports whether the round has a already, or the node has no room for it.
func (s *step) isSettled(a *arrival) bool {
	if s.Round != nil && s.Has(a.CID) {
		return true
	}
	a.refusal = s.checkRoom(a.Action)
	return a.refusal != nil
}

// keep stores the actions that the round has just taken from arrivals.
func (s *step) keep(added []*harmony.Action, arrivals []*arrival) error {
	change := store.Change{Values: make([]store.Value, len(added))}
	for i, action := range added {
		a := arrivals[slices.IndexFunc(arrivals, func(a *arrival) bool { return a.CID == action.CID })]
		a.kept, s.heard = true, time.Now()
		change.Values[i] = s.node.keep(action, append(a.listings, a.RoundFiling())...)
		s.received = append(s.received, dht.Item{Data: a.Bytes, From: a.from, Told: a.told})
	}
	_, err := s.apply(change)
	return err
}
