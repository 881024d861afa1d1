package dht

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"
)

// Repair has two parts. When peers come or go, a pass visits the zones whose
// holders have changed. And all the time a sweep checks a fixed amount, so a
// quiet node does the same work however much it holds.
const (
	// settleTime lets a burst of changes, or a quick restart, cost one pass.
	settleTime = 2 * time.Second
	// A change is confirmed after confirmTime or more, by a pass over what was
	// published meanwhile: its authors may not have seen the change.
	confirmTime = 30 * time.Second
)

type repairer struct {
	wake signal
	// running admits one pass or sweep, and guards the fields up to mu.
	running chan struct{}
	sweeper sweeper
	// handed is the routing table at the last pass, and confirmed the one at the
	// last confirmation.
	handed, confirmed []peer.ID
	handedAt          time.Time
	// unconfirmed says that slots filed from the ticket since on await one.
	unconfirmed bool
	since       uint64

	mu sync.Mutex
	// met has when each peer last connected, until that is confirmed.
	met map[peer.ID]time.Time
	// changes counts arrivals and losses, and repaired how many a pass has covered.
	changes, repaired uint64
	lostPeers         bool
}

func (r *repairer) init() {
	r.wake, r.running, r.met = newSignal(), make(chan struct{}, 1), map[peer.ID]time.Time{}
	r.sweeper.init()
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
	sweep := nextSweep()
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
			err = d.Repair(d.ctx)
			if rest = min(time.Since(started), confirmTime); err != nil {
				confirm = time.After(confirmTime) // which begins by catching up
			} else if confirm == nil {
				confirm = time.After(d.lag())
			}
		case <-confirm:
			err = d.exclusively(d.ctx, func() error { return d.confirm(d.ctx) })
			if rest, confirm = 0, nil; err != nil {
				confirm = time.After(confirmTime)
			} else if !d.Quiet() {
				confirm = time.After(d.lag())
			}
		case <-sweep:
			sweep = nextSweep()
			err = d.exclusively(d.ctx, func() error { return d.sweep(time.Now()) })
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
func (d *DHT) Repair(ctx context.Context) error {
	return d.exclusively(ctx, func() error { return d.catchUp(ctx) })
}

func (d *DHT) exclusively(ctx context.Context, repair func() error) error {
	select {
	case d.repairer.running <- struct{}{}:
		defer func() { <-d.repairer.running }()
		return repair()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// catchUp offers all that they should hold to the holders that are new since the last pass.
func (d *DHT) catchUp(ctx context.Context) error {
	r := &d.repairer
	d.refillTable(ctx)
	if !r.unconfirmed {
		r.unconfirmed, r.since = true, d.ledger.NextTicket()
	}
	r.mu.Lock()
	began, changes, met := time.Now(), r.changes, maps.Clone(r.met)
	r.mu.Unlock()
	maps.DeleteFunc(met, func(_ peer.ID, at time.Time) bool { return at.Before(r.handedAt) })
	view := d.view()
	refused, err := d.pass(ctx, r.handed, view, met, 0)
	if refused {
		r.since = 0 // which gives all of it a second try
	}
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.handed, r.handedAt, r.repaired = view, began, changes
	return nil
}

// confirm offers what was filed too late for the passes, and forgets the peers
// that every node must by now have seen come.
func (d *DHT) confirm(ctx context.Context) error {
	r := &d.repairer
	if err := d.catchUp(ctx); err != nil {
		return err
	}
	r.mu.Lock()
	met := maps.Clone(r.met)
	r.mu.Unlock()
	next, seenByAll := d.ledger.NextTicket(), r.handedAt.Add(-d.lag())
	if _, err := d.pass(ctx, r.confirmed, r.handed, met, r.since); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.met, func(_ peer.ID, at time.Time) bool { return at.Before(seenByAll) })
	r.confirmed, r.since, r.unconfirmed = r.handed, next, len(r.met) > 0
	return nil
}

// pass offers the slots filed since a ticket to those of their holders among
// view who were none among former, or are in met. It reports whether any refused one.
func (d *DHT) pass(ctx context.Context, former, view []peer.ID, met map[peer.ID]time.Time, since uint64) (refused bool, err error) {
	h := d.newHandover()
	// Each holder starts at its own place, so that they seldom send a newcomer the same.
	start := Cursor{Point: Point(d.kad.PeerKey()), Since: since}
	err = d.eachZone(ctx, start, func(first Point, _ Slot) ([]peer.ID, Point) {
		if bits, crowded := d.crowded(first); crowded {
			return nil, first.lastWithPrefix(bits)
		}
		holders, last := zoneOf(first, view)
		formerHolders, formerLast := zoneOf(first, former)
		if formerLast.compare(last) < 0 {
			last = formerLast
		}
		return newHolders(holders, formerHolders, met), last
	}, h.reconcile)
	return h.refused.Load(), errors.Join(err, h.failure())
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
