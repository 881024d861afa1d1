package dht

import (
	"crypto/rand"
	"errors"
	mathrand "math/rand/v2"
	"slices"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"
)

const sweepInterval = time.Minute

// nextSweep varies the interval, so that nodes that start together do not sweep together.
func nextSweep() <-chan time.Time { return time.After(sweepInterval/2 + mathrand.N(sweepInterval)) }

// A lap goes round the key space, a few runs of slots at each sweep.
type lap struct {
	runs int
	// rest follows each time round, so that a small store is not checked over and over.
	rest time.Duration

	at  Cursor
	due time.Time
}

// A sweeper has a lap for the slots that the node is a holder of. A slower one is
// for those that it keeps though they are far, such as its own rounds: each run
// of those takes a lookup, and their holders check them too.
type sweeper struct{ near, far lap }

func (s *sweeper) init() {
	s.near = lap{runs: 8, rest: 15 * time.Minute}
	s.far = lap{runs: 1, rest: 6 * time.Hour, due: time.Now().Add(s.near.rest)}
	rand.Read(s.near.at.Point[:])
	rand.Read(s.far.at.Point[:])
}

// sweep checks the next few runs of slots with all their holders.
func (d *DHT) sweep(now time.Time) error {
	s, h, view := &d.repairer.sweeper, d.newHandover(), d.view()
	near := func(first Point, _ Slot) ([]peer.ID, Point) {
		if bits, isFar := d.crowded(first); isFar {
			return nil, first.lastWithPrefix(bits)
		}
		return zoneOf(first, view)
	}
	far := func(first Point, slot Slot) ([]peer.ID, Point) {
		if bits, isFar := d.crowded(first); !isFar {
			return nil, first.lastWithPrefix(bits)
		}
		return zoneOf(first, slices.DeleteFunc(slices.Clone(d.glance(slot.key())), d.reach.isHidden))
	}
	return errors.Join(d.advance(&s.near, now, near, h.reconcile), d.advance(&s.far, now, far, h.reconcile), h.failure())
}

func (d *DHT) advance(l *lap, now time.Time, zone zoner, offer func([]Slot, []peer.ID)) (err error) {
	for left := l.runs; left > 0 && err == nil && !now.Before(l.due); {
		var more bool
		l.at, more, err = d.step(l.at, zone, func(run []Slot, targets []peer.ID) {
			left--
			offer(run, targets)
		})
		if !more {
			l.at, l.due = Cursor{}, now.Add(l.rest)
		}
	}
	return err
}
