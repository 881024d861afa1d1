package dht

import (
	"context"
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
}

// A Push is values that are new under a basis.
type Push struct {
	Basis  chain.Hash
	Values []Outgoing
	// Audience are the peers whose next step waits on them.
	Audience []peer.ID
	// Along are values that those refer to, and that the audience may lack.
	Along [][]byte
	// Watch, if set, is registered by the push, which spares it a Sync.
	Watch *Watch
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

// Publish pushes values at once, as one batch, to those of the audience who are
// connected. The basis's holders and watchers get them soon after, or at once if
// they are the only way to the audience. The other copies follow. It does not
// block. A value leaves the outbox once all its copies are placed.
func (d *DHT) Publish(push Push) *Publication {
	pub := &Publication{started: make(chan struct{})}
	placements := d.outbox.begin(push.Values)
	if !d.spawn(func() { d.publish(push, placements, pub) }) {
		close(pub.started) // with no peers to wait for
	}
	return pub
}

func (d *DHT) publish(push Push, placements []*placement, pub *Publication) {
	push.Audience = slices.DeleteFunc(slices.Clone(push.Audience), func(p peer.ID) bool { return p == d.host.ID() })
	direct, wait := d.connected(push.Audience), soon
	awaited := len(direct) == 0 || slices.ContainsFunc(push.Audience, func(p peer.ID) bool { return !slices.Contains(direct, p) })
	if awaited {
		wait = atOnce
	}
	plans := make([]*plan, len(placements))
	for i, pl := range placements {
		plans[i] = d.plan(pl, push.Basis)
	}
	var watched []peer.ID
	results := make(chan error, len(direct)+K)
	sendTo := func(p peer.ID, wait time.Duration, along [][]byte) {
		parcels := parcelsOf(push.Basis, along)
		for _, plan := range plans {
			parcels = append(parcels, plan.parcel(p, push.Basis))
		}
		last := &parcels[len(parcels)-1]
		count := last.done
		last.Patient = !awaited
		watching := slices.Contains(watched, p)
		last.Watch, last.done = watching, func(err error) {
			if count(err); err != nil && watching {
				push.Watch.stale.raise()
			}
			results <- err
		}
		d.send(p, wait, parcels...)
	}

	key := basisKey(push.Basis)
	holders, sure := d.knownHolders(key)
	if !sure {
		// The audience must not wait for a lookup.
		d.Tell(push.Basis, append(push.Along, dataOf(push.Values)...), direct)
		holders, direct = d.holders(key), nil
	}
	for _, plan := range plans {
		plan.assign(push.Basis, holders)
	}
	if push.Watch != nil {
		if watched = push.Watch.moveTo(holders); len(watched) == 0 {
			push.Watch.stale.raise()
		}
	}
	for _, p := range direct {
		sendTo(p, atOnce, push.Along)
	}
	holders = slices.DeleteFunc(holders, func(p peer.ID) bool { return slices.Contains(direct, p) })
	for _, p := range holders {
		sendTo(p, wait, nil)
	}
	pub.peers, pub.results = len(direct)+len(holders), results
	close(pub.started)

	d.forward(push.Basis, dataOf(push.Values), slices.Concat(direct, holders))
	for _, plan := range plans {
		plan.finish(later)
	}
}

// Tell pushes values at once to those of peers who are connected, and places
// nothing. It does not block.
func (d *DHT) Tell(basis chain.Hash, values [][]byte, peers []peer.ID) {
	for _, p := range d.connected(peers) {
		d.send(p, atOnce, parcelsOf(basis, values)...)
	}
}

// Place sends values to all their holders, starting after a wait that Flush cuts
// short. It does not block.
func (d *DHT) Place(values []Outgoing, after time.Duration) {
	placements := d.outbox.begin(values)
	d.spawn(func() {
		d.dawdle(after)
		for _, pl := range placements {
			d.plan(pl, ownCID).finish(soon)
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
			p.assign(basis, holders)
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

func (p *plan) assign(basis chain.Hash, holders []peer.ID) {
	p.require(basis)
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
		return parcel{item, func(error) {}}
	}
	return parcel{item, p.dht.expect(p.placement, duties...)}
}

// finish sends the value to every holder that has not had it.
func (p *plan) finish(wait time.Duration) {
	for basis, key := range p.unknown {
		p.assign(basis, p.dht.holders(key))
	}
	for holder := range p.duties {
		p.dht.send(holder, wait, p.parcel(holder, ownCID))
	}
	p.dht.settle(p.placement)
}

func parcelsOf(basis chain.Hash, values [][]byte) []parcel {
	parcels, bases := make([]parcel, len(values)), []chain.Hash{basis}
	for i, value := range values {
		parcels[i].Item = Item{Data: value, Bases: bases, Patient: true}
	}
	return parcels
}

func dataOf(values []Outgoing) [][]byte {
	data := make([][]byte, len(values))
	for i, v := range values {
		data[i] = v.Data
	}
	return data
}

// connected returns those of peers that can be reached without dialling.
func (d *DHT) connected(peers []peer.ID) []peer.ID {
	var reachable []peer.ID
	for _, p := range peers {
		if !slices.Contains(reachable, p) && d.isConnected(p) {
			reachable = append(reachable, p)
		}
	}
	return reachable
}
