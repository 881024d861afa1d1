package dht

import (
	"context"
	"slices"
	"sync"

	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
)

// An Outgoing is a value that this node must place with the holders of its CID
// and of each of its bases.
type Outgoing struct {
	// Ticket is the value's place in the outbox, or zero if it is not in it.
	Ticket uint64
	Item
}

// A Publication is a push in progress.
type Publication struct {
	started chan struct{}
	peers   int
	results chan error
}

// Acks waits for the push, and returns how many peers have it on disk and, if
// none has, why. It may be called once.
func (p *Publication) Acks(ctx context.Context) (int, error) {
	select {
	case <-p.started:
		return await(ctx, p.results, p.peers, Hasty)
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

// Publish pushes values at once, as one batch, to the holders and watchers of
// basis and to those of audience who are connected. Their other copies follow.
// It does not block. A value leaves the outbox once all its copies are placed.
func (d *DHT) Publish(basis chain.Hash, values []Outgoing, audience []peer.ID) *Publication {
	pub := &Publication{started: make(chan struct{})}
	placements := d.outbox.begin(values)
	started := d.spawn(func() {
		holders := d.holders(basisKey(basis))
		// The audience goes first: the round's next step is theirs.
		targets := d.connected(slices.Concat(audience, d.watchers.of(basis)))
		for _, p := range holders {
			if !slices.Contains(targets, p) {
				targets = append(targets, p)
			}
		}
		pub.peers, pub.results = len(targets), make(chan error, len(targets))
		close(pub.started)
		for _, p := range targets {
			d.push(p, basis, placements, slices.Contains(holders, p), pub.results)
		}
		for _, pl := range placements {
			pl.require(basis)
			d.placeCopies(pl, basis)
		}
	})
	if !started {
		close(pub.started) // with no peers to wait for
	}
	return pub
}

// push sends one urgent batch to p, and reports how its last value fared.
func (d *DHT) push(p peer.ID, basis chain.Hash, placements []*placement, holder bool, result chan<- error) {
	parcels := make([]parcel, len(placements))
	for i, pl := range placements {
		var count func(error)
		if holder {
			count = d.expect(pl, basis)
		}
		parcels[i] = parcel{Item{pl.Data, []chain.Hash{basis}}, func(err error) {
			if count != nil {
				count(err)
			}
			if i == len(placements)-1 {
				result <- err
			}
		}}
	}
	d.send(route{p, true}, parcels)
}

// Place sends values to all their holders, with no hurry. It does not block.
func (d *DHT) Place(values []Outgoing) {
	placements := d.outbox.begin(values)
	d.spawn(func() {
		for _, pl := range placements {
			d.placeCopies(pl, ownCID)
		}
	})
}

// ownCID stands for a value's own CID among its bases.
var ownCID chain.Hash

// placeCopies sends a value to the holders of its CID and of every basis but
// pushed. A peer that holds several of them gets it once.
func (d *DHT) placeCopies(pl *placement, pushed chain.Hash) {
	duties := map[peer.ID][]chain.Hash{}
	assign := func(basis chain.Hash, key string) {
		pl.require(basis)
		for _, p := range d.holders(key) {
			duties[p] = append(duties[p], basis)
		}
	}
	assign(ownCID, Key(chain.Sum(pl.Data)))
	for _, basis := range pl.Bases {
		if basis != pushed {
			assign(basis, basisKey(basis))
		}
	}
	for p, bases := range duties {
		item := Item{pl.Data, slices.DeleteFunc(slices.Clone(bases), chain.Hash.IsZero)}
		d.send(route{p, false}, []parcel{{item, d.expect(pl, bases...)}})
	}
	d.settle(pl)
}

// connected returns those of peers that can be reached without dialling.
func (d *DHT) connected(peers []peer.ID) []peer.ID {
	var reachable []peer.ID
	for _, p := range peers {
		if d.isConnected(p) && !slices.Contains(reachable, p) {
			reachable = append(reachable, p)
		}
	}
	return reachable
}

// A placement follows one value until every holder has answered.
type placement struct {
	Outgoing
	settled chan struct{}

	mu sync.Mutex
	// open counts the answers to come, and one more until all are sent.
	open int
	// acked says, for each place, whether a holder has the value on disk.
	acked map[chain.Hash]bool
	// missed means that a holder was out of reach, so another must stand in.
	missed  bool
	failure error
}

func (pl *placement) require(basis chain.Hash) {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	if _, ok := pl.acked[basis]; !ok {
		pl.acked[basis] = false
	}
}

// expect returns the function that takes one holder's answer.
func (d *DHT) expect(pl *placement, bases ...chain.Hash) func(error) {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	pl.open++
	return func(err error) {
		pl.mu.Lock()
		if err == nil {
			for _, basis := range bases {
				pl.acked[basis] = true
			}
		} else {
			pl.missed, pl.failure = pl.missed || unreachable(err), err
		}
		pl.mu.Unlock()
		d.settle(pl)
	}
}

func (d *DHT) settle(pl *placement) {
	pl.mu.Lock()
	pl.open--
	open, placed := pl.open, !pl.missed
	for _, acked := range pl.acked {
		placed = placed && acked
	}
	pl.mu.Unlock()
	if open == 0 {
		d.endPlacement(pl, placed)
	}
}
