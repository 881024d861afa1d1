package node

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
	"example.org/valid/internal/store"
)

func (s *step) doWhatIsDue() error {
	s.considerConvening()
	involved := s.Involves(s.me)
	for involved && s.node.maySign() {
		e := s.Next(s.me, now())
		if e == nil {
			break
		}
		if _, err := s.sign(e, store.Change{}); errors.Is(err, errAstray) {
			break
		} else if err != nil {
			return err
		}
	}
	if involved {
		s.brief()
		s.startVetting()
	}
	if err := s.raiseConflicts(); err != nil {
		return err
	}
	var change store.Change
	for _, result := range s.Results(s.now()) {
		// Only this node may know of a record that came of a deadline, so it places that.
		place := involved || result.Record.Status == harmony.PhasePartial || s.triedEscrows
		change.Values = append(change.Values, s.recordValues(result, place)...)
	}
	if involved || s.triedEscrows {
		absent, err := s.absentees()
		if err != nil {
			return err
		}
		change.Values = append(change.Values, absent...)
	}
	if involved && !s.followed {
		_, change.Follow = s.Due(s.me, now())
		s.follow = s.follow || change.Follow
	}
	outgoing, err := s.apply(change)
	if len(outgoing) > 0 {
		s.planToPlace(outgoing)
	}
	return err
}

// brief notes the participants that are new to the node, and what it signed
// before it knew to send them that.
func (s *step) brief() {
	if s.WindowOpen() {
		return
	}
	kind := harmony.KindCommitment
	if s.Convener() == s.me.Agent {
		kind = harmony.KindSeat
	}
	for _, agent := range s.Audience(kind) {
		if !s.briefed[agent] && agent != s.me.Agent {
			s.briefed[agent], s.newcomers = true, append(s.newcomers, peer.ID(agent.PeerID()))
		}
	}
	if len(s.newcomers) == 0 {
		return
	}
	for _, a := range s.Briefing(s.me.Agent) {
		sent := func(o dht.Outgoing) bool { return bytes.Equal(o.Data, a.Bytes) }
		if !slices.ContainsFunc(s.signed, sent) {
			s.briefing = append(s.briefing, a.Bytes)
		}
	}
}

// A record's holders each need its whole round. So the first of its validators
// places it once they have the reveals, and the other participants only later,
// when there is seldom more to send than the record.
const (
	placeFirstAfter = 30 * time.Millisecond
	placeAgainAfter = time.Second
)

func (s *step) planToPlace(outgoing []dht.Outgoing) {
	s.toPlace, s.placeAfter = outgoing, placeFirstAfter
	result := s.Fullest(s.now())
	if result == nil || s.triedEscrows || result.Record.Status != harmony.PhaseComplete {
		return
	}
	if result.Record.Participants[0] != s.me.Agent {
		s.placeAfter = placeAgainAfter
		return
	}
	record, bases := &s.toPlace[0], []chain.Hash{harmony.RoundBasis(s.request)}
	for _, action := range s.Proof(result).Actions {
		record.Grounds, record.GroundsAt = append(record.Grounds, dht.Item{Data: action, Bases: bases}), bases[0]
	}
}

// recordValues returns what to write to keep a record, if it is new.
func (s *step) recordValues(result *harmony.Result, place bool) []store.Value {
	if s.records[result.CID] {
		return nil
	}
	s.records[result.CID] = true
	if s.Involves(s.me) {
		s.node.log.Info("derived a record", "request", s.request, "record", result.CID, "status", result.Record.Status)
	}
	return []store.Value{{CID: result.CID, Data: result.Bytes, IsRecord: true, Card: store.CardOf(s.Request(), result.Record.Outcome), Outgoing: place}}
}
