package dht

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	kbucket "github.com/libp2p/go-libp2p-kbucket"
	"github.com/libp2p/go-libp2p/core/peer"
)

// Repair has two parts. When peers come or go, a pass visits the zones whose
// holders have changed. And all the time a sweep checks a fixed amount, so a
// quiet node does the same work however much it holds.
const (
	// settleTime lets a burst of changes, or a quick restart, cost one pass.
	settleTime = 2 * time.Second
	// A pass is repeated after confirmTime or more, for what was published
	// meanwhile by peers that had not seen the change.
	confirmTime = 30 * time.Second

	sweepInterval = time.Minute
	zonesPerSweep = 8
)

type repairer struct {
	wake signal
	// running admits one pass or sweep.
	running chan struct{}
	// sweepAt is guarded by running.
	sweepAt Cursor

	mu sync.Mutex
	// baseline is the routing table when everything was last known to be in
	// place, but for the peers in met, which has when each last connected.
	baseline []peer.ID
	met      map[peer.ID]time.Time
	// changes counts arrivals and losses, and repaired how many a pass has covered.
	changes, repaired uint64
	lostPeers         bool
}

func (r *repairer) init() {
	r.wake, r.running, r.met = newSignal(), make(chan struct{}, 1), map[peer.ID]time.Time{}
	rand.Read(r.sweepAt.Point[:])
}

func (r *repairer) peerMet(p peer.ID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.met[p] = time.Now()
	r.changes++
	r.wake.raise()
}

func (r *repairer) peerLost() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.changes, r.lostPeers = r.changes+1, true
	r.wake.raise()
}

// Quiet reports whether repair is done with every peer that has come.
func (d *DHT) Quiet() bool {
	d.repairer.mu.Lock()
	defer d.repairer.mu.Unlock()
	return len(d.repairer.met) == 0
}

// Repaired reports whether copies have been handed on since peers last came or went.
func (d *DHT) Repaired() bool {
	d.repairer.mu.Lock()
	defer d.repairer.mu.Unlock()
	return d.repairer.changes == d.repairer.repaired
}

func (d *DHT) keepRepairing() {
	var confirm <-chan time.Time
	sweeps := time.NewTicker(sweepInterval)
	defer sweeps.Stop()
	for rest := time.Duration(0); ; {
		var err error
		select {
		case <-d.repairer.wake:
			if !d.pause(settleTime+rest, nil) {
				return
			}
			d.repairer.wake.lower() // this pass covers what happened meanwhile
			// Under constant churn, passes take at most half the time.
			started := time.Now()
			err = d.pass(d.ctx, false)
			if rest = min(time.Since(started), confirmTime); confirm == nil {
				confirm = time.After(d.lag())
			}
		case <-confirm:
			if err, rest, confirm = d.pass(d.ctx, true), 0, nil; err != nil || !d.Quiet() {
				confirm = time.After(d.lag())
			}
		case <-sweeps.C:
			err = d.sweep()
		case <-d.ctx.Done():
			return
		}
		if err != nil && d.ctx.Err() == nil {
			d.log.Debug("repair is incomplete", "error", err)
		}
	}
}

// lag is how long other nodes may go on publishing without seeing a change.
func (d *DHT) lag() time.Duration {
	if d.kad.RoutingTable().NPeersForCpl(0) >= bucketSize {
		return surveyTTL
	}
	return confirmTime
}

// Repair gives the holders that are new to this node what they lack, now.
func (d *DHT) Repair(ctx context.Context) error { return d.pass(ctx, false) }

// pass repairs what has changed since the baseline. A final one moves the
// baseline on, but for the peers that have only lately come.
func (d *DHT) pass(ctx context.Context, final bool) error {
	r := &d.repairer
	select {
	case r.running <- struct{}{}:
		defer func() { <-r.running }()
	case <-ctx.Done():
		return ctx.Err()
	}
	d.refillTable(ctx)
	r.mu.Lock()
	changes, baseline, met := r.changes, r.baseline, maps.Clone(r.met)
	r.mu.Unlock()
	view, seenByAll := d.view(), time.Now().Add(-d.lag())

	h := d.newHandover()
	// Each holder starts at its own place, so that they seldom send a newcomer the same.
	own := Point(d.kad.PeerKey())
	err := d.eachZone(ctx, own, func(first Point, _ Slot) ([]peer.ID, Point) {
		if bits, crowded := d.crowded(first); crowded {
			return nil, first.lastWithPrefix(bits)
		}
		holders, last := zoneOf(first, view)
		former, formerLast := zoneOf(first, baseline)
		if formerLast.compare(last) < 0 {
			last = formerLast
		}
		return newHolders(holders, former, met), last
	}, h.reconcile)
	if err = errors.Join(err, h.failure()); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.repaired = changes; final {
		r.baseline = view
		maps.DeleteFunc(r.met, func(_ peer.ID, at time.Time) bool { return at.Before(seenByAll) })
	}
	return nil
}

// refillTable looks for the peers that a full bucket once turned away.
func (d *DHT) refillTable(ctx context.Context) {
	r := &d.repairer
	r.mu.Lock()
	lost := r.lostPeers
	r.lostPeers = false
	r.mu.Unlock()
	if lost && d.kad.RoutingTable().Size() >= K {
		select {
		case err := <-d.kad.RefreshRoutingTable():
			d.log.Debug("refilled the routing table", "error", err)
		case <-time.After(lookupTimeout):
		case <-ctx.Done():
		}
	}
}

// view returns the peers that may hold something, as holders chooses them.
func (d *DHT) view() []peer.ID {
	view := d.kad.RoutingTable().ListPeers()
	hidden := d.reach.hidden()
	return append(view, hidden[:min(len(hidden), max(K-len(view), 0))]...)
}

// zoneOf returns a point's holders among peers, and the last point from it on
// that is sure to have the same.
func zoneOf(p Point, peers []peer.ID) (holders []peer.ID, last Point) {
	if len(peers) <= K {
		return peers, p.lastWithPrefix(0)
	}
	// The set changes only with a bit that tells the last holder from the next peer, or an earlier one.
	sorted := kbucket.SortClosestPeers(peers, p[:])
	return sorted[:K], p.lastWithPrefix(peerPoint(sorted[K-1]).sharedBits(peerPoint(sorted[K])) + 1)
}

// newHolders returns those that may lack a zone. After a heavy loss that is all
// of them, as whoever should have told the others may be gone.
func newHolders(holders, former []peer.ID, met map[peer.ID]time.Time) []peer.ID {
	fresh := slices.DeleteFunc(slices.Clone(holders), func(p peer.ID) bool { return slices.Contains(former, p) && met[p].IsZero() })
	if len(fresh) >= K/2 {
		return holders
	}
	return fresh
}

// A zoner says who is to be offered the slots from one on, and up to which point.
type zoner func(first Point, slot Slot) (targets []peer.ID, last Point)

// eachZone goes once round the key space, and calls offer with each run of slots
// that has targets. It reads nothing of a zone that has none.
func (d *DHT) eachZone(ctx context.Context, start Point, zone zoner, offer func([]Slot, []peer.ID)) error {
	at, wrapped := Cursor{Point: start}, false
	for ctx.Err() == nil && d.ctx.Err() == nil {
		next, more, err := d.step(at, zone, offer)
		switch {
		case err != nil || wrapped && (!more || next.Point.compare(start) >= 0):
			return err
		case !more:
			next, wrapped = Cursor{}, true
		}
		at = next
	}
	return errors.Join(ctx.Err(), d.ctx.Err())
}

// step offers the next run of slots, and returns where to go on, or false at the
// end of the key space.
func (d *DHT) step(from Cursor, zone zoner, offer func([]Slot, []peer.ID)) (next Cursor, more bool, err error) {
	var run []Slot
	var targets []peer.ID
	var last Point
	err = d.ledger.Walk(from, func(p Point, slot Slot) bool {
		if len(run) == 0 {
			if targets, last = zone(p, slot); len(targets) == 0 {
				next.Point, more = last.next()
				return false
			}
		}
		if more = p.compare(last) > 0 || len(run) == maxRun; more {
			next = Cursor{p, slot.Position}
			return false
		}
		run = append(run, slot)
		return true
	})
	if len(run) > 0 {
		offer(run, targets)
	}
	return next, more, err
}

// sweep checks the next few runs of slots with all their holders.
func (d *DHT) sweep() (err error) {
	r := &d.repairer
	r.running <- struct{}{}
	defer func() { <-r.running }()
	h, view := d.newHandover(), d.view()
	zone := func(first Point, slot Slot) ([]peer.ID, Point) {
		if _, crowded := d.crowded(first); crowded {
			return zoneOf(first, slices.DeleteFunc(slices.Clone(d.lookUp(slot.key())), d.reach.isHidden))
		}
		return zoneOf(first, view)
	}
	for i, more := 0, true; i < zonesPerSweep && more && err == nil; i++ {
		if r.sweepAt, more, err = d.step(r.sweepAt, zone, h.reconcile); !more {
			r.sweepAt = Cursor{}
		}
	}
	return errors.Join(err, h.failure())
}
