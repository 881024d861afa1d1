package dht

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
)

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
// none has, why. It or FirstAcks may be called once.
func (p *Publication) Acks(ctx context.Context) (int, error) { return p.await(ctx, math.MaxInt) }

// FirstAcks is Acks, but that it stops counting at Few.
func (p *Publication) FirstAcks(ctx context.Context) (int, error) { return p.await(ctx, Few) }

func (p *Publication) await(ctx context.Context, enough int) (int, error) {
	select {
	case <-p.started:
		return await(ctx, p.results, p.peers, enough, Hasty)
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

// Publish pushes values at once, as one batch, to those of the audience who are
// connected. The basis's holders and watchers get them next; the nearest Few
// holders at once, if they are the only way to the audience. The other copies
// follow. It does not block. A value leaves the outbox once all are placed.
func (d *DHT) Publish(push Push) *Publication {
	push.Audience = without(push.Audience, d.host.ID())
	p := &pusher{Push: push, dht: d, direct: d.connected(push.Audience), pub: &Publication{started: make(chan struct{})}}
	placements := d.outbox.begin(push.Values)
	if !d.spawn(func() { p.run(placements) }) {
		close(p.pub.started) // with no peers to wait for
	}
	return p.pub
}

// maxAudienceWait is how long a slow member of the audience can keep the holders waiting.
const maxAudienceWait = 500 * time.Millisecond

// A pusher carries out one Push.
type pusher struct {
	Push
	dht   *DHT
	pub   *Publication
	plans []*plan
	// direct are those of the audience who are connected, and watched the holders
	// that Watch is to be registered with.
	direct, watched []peer.ID
}

func (p *pusher) run(placements []*placement) {
	d, key := p.dht, basisKey(p.Basis)
	for _, pl := range placements {
		p.plans = append(p.plans, d.plan(pl, p.Basis))
	}
	p.pub.results = make(chan error, len(p.direct)+K)
	holders, sure := d.knownHolders(key)
	if sure {
		p.assign(holders)
	}
	allDirect := len(p.direct) > 0 && len(without(p.Audience, p.direct...)) == 0
	answers := make(chan answer, len(p.direct))
	for _, to := range p.direct {
		p.send(to, atOnce, p.Along, Item{Patient: allDirect, Told: tagsOf(p.direct)}, answers)
	}
	if !sure { // the audience has not had to wait for this lookup
		holders = without(d.holders(key), p.direct...)
		p.assign(holders)
	}
	holders = without(holders, p.direct...)
	p.pub.peers = len(p.direct) + len(holders)
	close(p.pub.started)

	var told []byte
	if allDirect {
		told = tagsOf(p.takers(answers))
	}
	for i, to := range holders {
		if allDirect || i >= Few {
			p.send(to, soon, nil, Item{Patient: true, Told: told}, nil)
		} else {
			p.send(to, atOnce, nil, Item{}, nil)
		}
	}
	d.forward(p.Basis, itemsOf(p.Values), slices.Concat(p.direct, holders))
	for _, plan := range p.plans {
		plan.finish(later)
	}
}

func (p *pusher) assign(holders []peer.ID) {
	for _, plan := range p.plans {
		plan.assign(p.Basis, basisKey(p.Basis), holders)
	}
	if p.Watch != nil {
		if p.watched = p.Watch.moveTo(holders); len(p.watched) == 0 {
			p.Watch.stale.raise()
		}
	}
}

// send queues the values for one peer, after along. The last one's answer stands
// for all, and also goes to answers if that is set.
func (p *pusher) send(to peer.ID, wait time.Duration, along [][]byte, manner Item, answers chan<- answer) {
	parcels := parcelsOf(p.Basis, along)
	for _, plan := range p.plans {
		parcels = append(parcels, plan.parcel(to, p.Basis))
	}
	for i := range parcels {
		parcels[i].Patient, parcels[i].Told = manner.Patient, manner.Told
	}
	last, watching := &parcels[len(parcels)-1], slices.Contains(p.watched, to)
	if watching {
		last.watch = p.Watch
	}
	count := last.done
	last.done = func(err error) {
		if count(err); err != nil && watching {
			p.Watch.stale.raise()
		}
		if p.pub.results <- err; answers != nil {
			answers <- answer{to, err}
		}
	}
	p.dht.send(to, wait, parcels...)
}

type answer struct {
	from peer.ID
	err  error
}

// takers waits for the audience's answers, and returns those who have the values.
func (p *pusher) takers(answers <-chan answer) (took []peer.ID) {
	tooLong := time.After(maxAudienceWait)
	for range p.direct {
		select {
		case a := <-answers:
			if a.err == nil {
				took = append(took, a.from)
			}
		case <-tooLong:
			return took
		}
	}
	return took
}

// Tell pushes values at once to those of peers who are connected, and places
// nothing. It does not block.
func (d *DHT) Tell(basis chain.Hash, values [][]byte, peers []peer.ID) {
	for _, p := range d.connected(peers) {
		d.send(p, atOnce, parcelsOf(basis, values)...)
	}
}

func parcelsOf(basis chain.Hash, values [][]byte) []parcel {
	parcels, bases := make([]parcel, len(values)), []chain.Hash{basis}
	for i, value := range values {
		parcels[i].Item = Item{Data: value, Bases: bases, Patient: true}
	}
	return parcels
}

func itemsOf(values []Outgoing) []Item {
	items := make([]Item, len(values))
	for i, v := range values {
		items[i].Data = v.Data
	}
	return items
}

// without returns a copy of peers that lacks the others.
func without(peers []peer.ID, others ...peer.ID) []peer.ID {
	return slices.DeleteFunc(slices.Clone(peers), func(p peer.ID) bool { return slices.Contains(others, p) })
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
