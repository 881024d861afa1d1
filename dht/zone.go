package dht

import (
	"context"
	"errors"
	"slices"
	"time"

	kbucket "github.com/libp2p/go-libp2p-kbucket"
	"github.com/libp2p/go-libp2p/core/peer"
)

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
func (d *DHT) eachZone(ctx context.Context, start Cursor, zone zoner, offer func([]Slot, []peer.ID)) error {
	at, wrapped := start, false
	for ctx.Err() == nil && d.ctx.Err() == nil {
		next, more, err := d.step(at, zone, offer)
		switch {
		case err != nil || wrapped && (!more || next.Point.compare(start.Point) >= 0):
			return err
		case !more:
			next, wrapped = Cursor{}, true
		}
		at.Point, at.Position = next.Point, next.Position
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
			next = Cursor{Point: p, Position: slot.Position}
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
