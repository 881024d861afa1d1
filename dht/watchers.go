package dht

import (
	"context"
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
	d.forward(basis, values, []peer.ID{from})
}

func (d *DHT) forward(basis chain.Hash, values [][]byte, except []peer.ID) {
	for _, p := range d.watchers.of(basis) {
		if !slices.Contains(except, p) && d.isConnected(p) {
			d.send(p, soon, parcelsOf(basis, values)...)
		}
	}
}

// welcome registers the watches that a batch asks for, and sends each watcher
// what was there before.
func (d *DHT) welcome(ctx context.Context, from peer.ID, items []Item) error {
	for _, item := range items {
		if !item.Watch || len(item.Bases) == 0 {
			continue
		}
		if err := d.watchers.add(item.Bases[0], from); err != nil {
			return err
		}
		size, err := d.supply(from, item.Bases[0], Position{}, nil)
		if err != nil {
			return err
		}
		// One small batch could ask for a great deal, so it waits for what it has had.
		if err := d.admit(ctx, from, size/bytesPerUnit); err != nil {
			return err
		}
	}
	return nil
}
