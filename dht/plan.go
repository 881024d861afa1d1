package dht

import (
	"slices"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
)

// An Outgoing is a value that this node must place with the holders of its CID
// and of each of its bases.
type Outgoing struct {
	// Ticket is the value's place in the outbox, or zero if it is not in it.
	Ticket uint64
	Item
	// Grounds are what a holder of its CID needs to check it, and would otherwise
	// have to ask for. They go ahead of it, except to holders of GroundsAt.
	Grounds   []Item
	GroundsAt chain.Hash
}

// Place sends values to all their holders, starting after a wait that Flush cuts
// short. It does not block.
func (d *DHT) Place(values []Outgoing, after time.Duration) {
	wait := soon
	if after >= later { // nobody is waiting for them
		wait = later
	}
	placements := d.outbox.begin(values)
	d.spawn(func() {
		d.dawdle(after)
		for _, pl := range placements {
			d.plan(pl, ownCID).finish(wait)
		}
	})
}

// ownCID stands for a value's own CID among its bases.
var ownCID chain.Hash

// A plan says which peers have still to be sent a value, and under which bases.
// A peer that holds several of them gets it once.
type plan struct {
	dht *DHT
	*placement
	duties map[peer.ID][]chain.Hash
	// unknown has the keys whose holders need a lookup.
	unknown map[chain.Hash]string
}

// plan covers a value's CID and its bases, but for one that the caller assigns.
func (d *DHT) plan(pl *placement, except chain.Hash) *plan {
	p := &plan{d, pl, map[peer.ID][]chain.Hash{}, map[chain.Hash]string{}}
	add := func(basis chain.Hash, key string) {
		if holders, sure := d.knownHolders(key); sure {
			p.assign(basis, key, holders)
		} else {
			p.unknown[basis] = key
		}
	}
	add(ownCID, Key(chain.Sum(pl.Data)))
	for _, basis := range pl.Bases {
		if basis != except {
			add(basis, basisKey(basis))
		}
	}
	return p
}

func (p *plan) assign(basis chain.Hash, key string, holders []peer.ID) {
	p.require(basis, p.dht.atlas.isGuess(key))
	for _, holder := range holders {
		p.duties[holder] = append(p.duties[holder], basis)
	}
}

// parcel takes a peer's duties off the plan. Its item names first before the other bases.
func (p *plan) parcel(to peer.ID, first chain.Hash) parcel {
	duties := p.duties[to]
	delete(p.duties, to)
	item := Item{Data: p.Data, Patient: true}
	for _, basis := range append([]chain.Hash{first}, duties...) {
		if basis != ownCID && !slices.Contains(item.Bases, basis) {
			item.Bases = append(item.Bases, basis)
		}
	}
	if len(duties) == 0 {
		return parcel{Item: item, done: func(error) {}}
	}
	return parcel{Item: item, done: p.dht.expect(p.placement, duties...)}
}

// finish sends the value to every holder that has not had it.
func (p *plan) finish(wait time.Duration) {
	for basis, key := range p.unknown {
		p.assign(basis, key, p.dht.holders(key))
	}
	var grounded []peer.ID
	if len(p.Grounds) > 0 {
		grounded, _ = p.dht.knownHolders(basisKey(p.GroundsAt))
	}
	for holder := range p.duties {
		if slices.Contains(grounded, holder) { // whose grounds may be on their way
			p.dht.send(holder, later, p.parcel(holder, ownCID))
			continue
		}
		var parcels []parcel
		for _, item := range p.Grounds {
			item.Patient = true
			parcels = append(parcels, parcel{Item: item})
		}
		p.dht.send(holder, wait, append(parcels, p.parcel(holder, ownCID))...)
	}
	p.dht.settle(p.placement)
}
