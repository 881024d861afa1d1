package dht

import (
	"context"
	"slices"
	"sync"
	"time"

	kbucket "github.com/libp2p/go-libp2p-kbucket"
	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
)

// watchedHolders is how many holders a watch registers with. Authors also push
// to the participants that they are connected to, so more would mostly repeat.
const watchedHolders = 2

// A Watch has a basis's holders push its new values to this node. It works
// over connections that the node made, so it needs no public address.
type Watch struct {
	dht   *DHT
	basis chain.Hash
	stale signal
	// at is guarded by watches.mu.
	at []peer.ID
}

// watches are this node's own.
type watches struct {
	mu  sync.Mutex
	all map[*Watch]struct{}
	// watched has the peers that some watch may be at. Every call that was in
	// flight reports a loss, and only the first need look through all.
	watched sync.Map
}

// Watch returns a watch, which takes effect with its first Sync or Push.
func (d *DHT) Watch(basis chain.Hash) *Watch {
	w := &Watch{dht: d, basis: basis, stale: newSignal()}
	d.watches.mu.Lock()
	defer d.watches.mu.Unlock()
	if d.watches.all == nil {
		d.watches.all = map[*Watch]struct{}{}
	}
	d.watches.all[w] = struct{}{}
	return w
}

// Sync registers the watch for WatchTTL, and makes this node and the holders
// level from a rank on: each gets what it lacks.
func (w *Watch) Sync(ctx context.Context, from uint64, patience Patience) error {
	holders := w.dht.holders(basisKey(w.basis))
	return w.dht.syncWith(ctx, Query{Basis: w.basis, From: from, Patience: patience}, holders, w.moveTo(holders))
}

// Renew is a Sync with only the holders that the watch is registered with. It
// fails if there are none, or none answers.
func (w *Watch) Renew(ctx context.Context, from uint64) error {
	at := w.registeredWith()
	return w.dht.syncWith(ctx, Query{Basis: w.basis, From: from}, at, at)
}

// IsAstray reports whether the watch is registered with other than the nearest
// holders, so that Sync should be called again.
func (w *Watch) IsAstray() bool {
	w.LookAfresh()
	holders, _ := w.dht.knownHolders(basisKey(w.basis))
	return !slices.Equal(w.registeredWith(), holders[:min(watchedHolders, len(holders))])
}

// LookAfresh asks who the holders are, unless the node must know of every peer.
// Those that come far from it do not make a watch stale.
func (w *Watch) LookAfresh() {
	if w.dht.kad.RoutingTable().Size() >= bucketSize {
		w.dht.glance(basisKey(w.basis))
	}
}

func (w *Watch) registeredWith() []peer.ID {
	w.dht.watches.mu.Lock()
	defer w.dht.watches.mu.Unlock()
	return w.at
}

// moveTo returns those of holders that the watch is now to be registered with.
func (w *Watch) moveTo(holders []peer.ID) []peer.ID {
	if w.dht.atlas.isGuess(basisKey(w.basis)) {
		time.AfterFunc(guessTTL, w.stale.raise)
	}
	w.dht.watches.mu.Lock()
	defer w.dht.watches.mu.Unlock()
	w.at = append([]peer.ID{}, holders[:min(watchedHolders, len(holders))]...)
	for _, p := range w.at {
		w.dht.watches.watched.Store(p, nil)
	}
	return w.at
}

// maxHas keeps a batch of watching items within a call's size.
const maxHas = 24

// ask makes an item that is about to leave register the watch, unless that has
// been stopped while it waited.
func (w *Watch) ask(item *Item) {
	w.dht.watches.mu.Lock()
	_, item.Watch = w.dht.watches.all[w]
	w.dht.watches.mu.Unlock()
	if item.Watch {
		item.Has = w.dht.firstHeld(w.basis, maxHas)
	}
}

// Stale is ready when the holders have changed, so Sync should be called again.
func (w *Watch) Stale() <-chan struct{} { return w.stale }

// Stop ends the watch here. At the holders it runs out by itself.
func (w *Watch) Stop() {
	w.dht.watches.mu.Lock()
	defer w.dht.watches.mu.Unlock()
	delete(w.dht.watches.all, w)
}

func (ws *watches) peerLost(p peer.ID) {
	if _, watched := ws.watched.LoadAndDelete(p); watched {
		ws.markStale(func(w *Watch) bool { return slices.Contains(w.at, p) })
	}
}

func (ws *watches) peerMet(table *kbucket.RoutingTable, p peer.ID) {
	ws.markStale(func(w *Watch) bool {
		return slices.Contains(table.NearestPeers(kbucket.ConvertKey(basisKey(w.basis)), K), p)
	})
}

func (ws *watches) markStale(affected func(*Watch) bool) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for w := range ws.all {
		if affected(w) {
			w.stale.raise()
		}
	}
}
