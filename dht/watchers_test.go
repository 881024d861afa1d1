package dht

import (
	"fmt"
	"testing"
	"time"

	"example.org/valid/chain"
)

func TestAPeersOldestWatchMakesRoomForItsNewest(t *testing.T) {
	basis := func(i int) chain.Hash { return chain.Hash(chain.Sum(fmt.Append(nil, i))) }
	var w watchers
	w.add(basis(1), "other")
	for i := range maxWatchesPerPeer {
		w.add(basis(i), "busy")
	}
	if w.add(basis(0), "busy") || !w.add(basis(-1), "busy") {
		t.Fatal("a renewal counts as new, or a new watch does not")
	}
	if renewed, oldest := w.of(basis(0)), w.of(basis(1)); len(renewed) != 1 || len(oldest) != 1 || oldest[0] != "other" {
		t.Errorf("the renewed watch has %q, and the oldest %q", renewed, oldest)
	}
	if w.expire(time.Now().Add(time.Second)); len(w.byBasis)+len(w.byPeer) > 0 {
		t.Errorf("%d bases and %d peers outlive their watches", len(w.byBasis), len(w.byPeer))
	}
}
