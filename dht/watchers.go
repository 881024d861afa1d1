package dht

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
)

const (
	// WatchTTL is how long a holder keeps a watch that is not renewed.
	WatchTTL = 15 * time.Minute

	maxWatchesPerPeer = 1 << 14
)

// watchers are the peers that watch a basis at this node.
type watchers struct {
	mu      sync.Mutex
	renewed map[chain.Hash]map[peer.ID]time.Time
	perPeer map[peer.ID]int
}

func (w *watchers) add(basis chain.Hash, p peer.ID) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.renewed == nil {
		w.renewed, w.perPeer = map[chain.Hash]map[peer.ID]time.Time{}, map[peer.ID]int{}
	}
	if _, ok := w.renewed[basis][p]; !ok {
		if w.perPeer[p] >= maxWatchesPerPeer {
			return fmt.Errorf("a peer may watch at most %d bases", maxWatchesPerPeer)
		}
		w.perPeer[p]++
	}
	if w.renewed[basis] == nil {
		w.renewed[basis] = map[peer.ID]time.Time{}
	}
	w.renewed[basis][p] = time.Now()
	return nil
}

func (w *watchers) of(basis chain.Hash) []peer.ID {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Keys(w.renewed[basis]))
}

func (w *watchers) expire(before time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for basis, peers := range w.renewed {
		for p, renewed := range peers {
			if renewed.Before(before) {
				delete(peers, p)
				if w.perPeer[p]--; w.perPeer[p] == 0 {
					delete(w.perPeer, p)
				}
			}
		}
		if len(peers) == 0 {
			delete(w.renewed, basis)
		}
	}
}

func (d *DHT) expireWatchers() {
	for d.pause(time.Minute, nil) {
		d.watchers.expire(time.Now().Add(-WatchTTL))
	}
}

// Forward pushes values that are new under basis, and on disk, to its watchers,
// other than the peer that they came from. It does not block.
func (d *DHT) Forward(basis chain.Hash, values [][]byte, from peer.ID) {
	for _, p := range d.connected(d.watchers.of(basis)) {
		if p == from {
			continue
		}
		parcels := make([]parcel, len(values))
		for i, value := range values {
			parcels[i].Item = Item{value, []chain.Hash{basis}}
		}
		d.send(route{p, true}, parcels)
	}
}
