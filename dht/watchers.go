package dht

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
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
	byBasis map[chain.Hash][]peer.ID
	// byPeer has when each watch was last renewed. A peer is never told to stop
	// one, so at the limit its oldest goes.
	byPeer map[peer.ID]*simplelru.LRU[chain.Hash, time.Time]
}

// add makes or renews a watch, and reports whether it is new.
func (w *watchers) add(basis chain.Hash, p peer.ID) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byPeer == nil {
		w.byBasis, w.byPeer = map[chain.Hash][]peer.ID{}, map[peer.ID]*simplelru.LRU[chain.Hash, time.Time]{}
	}
	if w.byPeer[p] == nil {
		w.byPeer[p], _ = simplelru.NewLRU(maxWatchesPerPeer, func(basis chain.Hash, _ time.Time) {
			if w.byBasis[basis] = slices.DeleteFunc(w.byBasis[basis], func(other peer.ID) bool { return other == p }); len(w.byBasis[basis]) == 0 {
				delete(w.byBasis, basis)
			}
		})
	}
	isNew := !w.byPeer[p].Contains(basis)
	if w.byPeer[p].Add(basis, time.Now()); isNew {
		w.byBasis[basis] = append(w.byBasis[basis], p)
	}
	return isNew
}

func (w *watchers) of(basis chain.Hash) []peer.ID {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.byBasis[basis])
}

func (w *watchers) expire(before time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for p, watches := range w.byPeer {
		for _, renewed, ok := watches.GetOldest(); ok && renewed.Before(before); _, renewed, ok = watches.GetOldest() {
			watches.RemoveOldest()
		}
		if watches.Len() == 0 {
			delete(w.byPeer, p)
		}
	}
}

func (d *DHT) expireWatchers() {
	for d.pause(time.Minute, nil) {
		d.watchers.expire(time.Now().Add(-WatchTTL))
	}
}

// A tag is the end of a peer's ID, which is that of its key.
const tagSize = 4

func tagOf(p peer.ID) []byte { return []byte(p[max(len(p)-tagSize, 0):]) }

func tagsOf(peers []peer.ID) (tags []byte) {
	for _, p := range peers {
		tags = append(tags, tagOf(p)...)
	}
	return tags
}

func (item Item) wasTold(p peer.ID) bool {
	for tag := range slices.Chunk(item.Told, tagSize) {
		if bytes.Equal(tag, tagOf(p)) {
			return true
		}
	}
	return false
}

// Forward pushes items that are new under basis, and on disk, to those of its
// watchers who neither sent them nor have been told. It does not block.
func (d *DHT) Forward(basis chain.Hash, items []Item) { d.forward(basis, items, nil) }

func (d *DHT) forward(basis chain.Hash, items []Item, except []peer.ID) {
	for _, p := range without(d.watchers.of(basis), except...) {
		var values [][]byte
		for _, item := range items {
			if p != item.From && !item.wasTold(p) {
				values = append(values, item.Data)
			}
		}
		if len(values) > 0 && d.isConnected(p) {
			d.send(p, soon, parcelsOf(basis, values)...)
		}
	}
}

// welcome registers the watches that a batch asks for, and sends each new watcher
// what was there before.
func (d *DHT) welcome(ctx context.Context, from peer.ID, items []Item) error {
	for _, item := range items {
		if !item.Watch || len(item.Bases) == 0 || !d.watchers.add(item.Bases[0], from) {
			continue
		}
		theirs := make(map[chain.CID]bool, len(item.Has))
		for _, c := range item.Has {
			theirs[c] = true
		}
		size, err := d.supply(from, item.Bases[0], Position{}, theirs)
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
