package dht

import (
	"context"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/libp2p/go-libp2p/core/peer"
	"golang.org/x/time/rate"
)

// Each peer may ask for so much work. A unit is about the cost of storing one
// short action. A peer that asks for more is answered late, not refused: its
// calls then wait unread, which costs this node nothing.
const (
	unitsPerSecond = 1000
	unitsBurst     = 4000

	bytesPerUnit = 4 << 10
	slotsPerUnit = 32
	// An invalid item may have cost a pairing to check, and no honest peer sends many.
	invalidUnits = 20
	resolveUnits = 50

	announcementsPerSecond = 20
	announcementsBurst     = 200

	metersKept = 4096
)

type meter struct{ work, announcements *rate.Limiter }

// meters outlive connections, so that reconnecting buys nothing.
type meters struct {
	mu     sync.Mutex
	byPeer *simplelru.LRU[peer.ID, meter]
}

func (m *meters) of(p peer.ID) meter {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byPeer == nil {
		m.byPeer, _ = simplelru.NewLRU[peer.ID, meter](metersKept, nil)
	}
	found, ok := m.byPeer.Get(p)
	if !ok {
		found = meter{rate.NewLimiter(unitsPerSecond, unitsBurst), rate.NewLimiter(announcementsPerSecond, announcementsBurst)}
		m.byPeer.Add(p, found)
	}
	return found
}

// admit waits until p has earned this much work.
func (d *DHT) admit(ctx context.Context, p peer.ID, units int) error {
	wait := d.charge(p, units)
	if wait == 0 {
		return nil
	}
	d.counters.throttled.Add(1)
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// charge counts work against p, and returns how long its next call must wait.
func (d *DHT) charge(p peer.ID, units int) time.Duration {
	return d.meters.of(p).work.ReserveN(time.Now(), min(units, unitsBurst)).Delay()
}
