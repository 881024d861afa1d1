package testnet_test

import (
	"slices"
	"testing"
	"time"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/roundtest"
)

func TestATrackRecordReadsALongChainFromItsEnd(t *testing.T) {
	l := newLab(t, 1)
	s := roundtest.Empty(t, roundtest.Options{Network: l.Network, Start: chain.At(time.Now().Add(-time.Minute))})
	var requests []chain.CID
	for range 3 {
		s.Open(1, func(r *harmony.Request) { r.RevealBy = r.CommitBy.Add(2 * time.Hour) })
		requests = append(requests, s.Request.CID)
	}
	// More than a page of actions that are no part of a track record.
	for range 1010 {
		s.Sign("researcher", &harmony.Seat{Request: s.Request.CID})
	}
	researcher, sender := s.Request.Author, l.stranger()
	push := func(actions ...*harmony.Action) {
		var values [][]byte
		for _, a := range actions {
			values = append(values, a.Bytes)
		}
		_, err := sender.Push(l.ctx, harmony.AgentBasis(researcher), values...)
		l.must(err)
	}
	const withheld = 1005
	push(slices.Concat(s.Actions[:withheld], s.Actions[withheld+1:])...)
	track, err := l.Nodes[0].TrackRecord(l.ctx, researcher.String(), 2)
	l.must(err)
	var got []chain.CID
	for _, round := range slices.Backward(track.Rounds) {
		got = append(got, round.Request)
	}
	if !slices.Equal(got, requests[1:]) || !track.More || !track.ChainHasGaps {
		t.Errorf("got %+v", track)
	}

	push(s.Actions[withheld])
	track, err = l.Nodes[0].TrackRecord(l.ctx, researcher.String(), 3)
	if l.must(err); track.Requests != 3 || track.More || track.ChainHasGaps {
		t.Errorf("with the whole chain: got %+v", track)
	}
}
