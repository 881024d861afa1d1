package dht

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/libp2p/go-libp2p/core/peer"
	"golang.org/x/time/rate"
)

// Each peer may ask for so much work, in units of about one small call. One that
// asks for more is answered late, not refused: its calls then wait unread, which
// costs this node nothing.
const (
	unitsPerSecond = 4000
	unitsBurst     = 4000

	bytesPerUnit = 4 << 10
	slotsPerUnit = 32
	resolveUnits = 200
	// penaltyUnits is the price of an invalid item, and of any item from a flooder.
	penaltyUnits = 80
)

// An honest node paces what it publishes to each peer, well within what peers
// take. So one that sends more is flooding, and gets a trickle until it stops.
const (
	// ItemsPerSecond is the most that a node takes from one peer.
	ItemsPerSecond = 1500
	itemsBurst     = 1500
	pacedPerSecond = 1200
	pacedBurst     = 2 * maxBatchItems
	floodMemory    = time.Minute

	announcementsPerSecond = 200
	announcementsBurst     = 400

	metersKept = 4096
)

type meter struct {
	work, items, announcements *rate.Limiter
	// pace is for what this node sends the peer.
	pace *rate.Limiter
	// floodedAt is when the peer last flooded, in Unix nanoseconds.
	floodedAt atomic.Int64
}

// meters outlive connections, so that reconnecting buys nothing.
type meters struct {
	mu     sync.Mutex
	byPeer *simplelru.LRU[peer.ID, *meter]
}

func (m *meters) of(p peer.ID) *meter {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byPeer == nil {
		m.byPeer, _ = simplelru.NewLRU[peer.ID, *meter](metersKept, nil)
	}
	found, ok := m.byPeer.Get(p)
	if !ok {
		found = &meter{
			work: rate.NewLimiter(unitsPerSecond, unitsBurst), items: rate.NewLimiter(ItemsPerSecond, itemsBurst),
			announcements: rate.NewLimiter(announcementsPerSecond, announcementsBurst), pace: rate.NewLimiter(pacedPerSecond, pacedBurst),
		}
		m.byPeer.Add(p, found)
	}
	return found
}

// admitItems waits until p may publish n more.
func (d *DHT) admitItems(ctx context.Context, p peer.ID, n int) error {
	m, now := d.meters.of(p), time.Now()
	flooder := now.Sub(time.Unix(0, m.floodedAt.Load())) < floodMemory
	if !flooder && m.items.AllowN(now, n) {
		return nil
	}
	// A flooder is forgiven only once it asks for less than its trickle.
	if !flooder || m.work.TokensAt(now) < 0 {
		m.floodedAt.Store(now.UnixNano())
	}
	return d.admit(ctx, p, n*penaltyUnits)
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
func (d *DHT) charge(p peer.ID, units int) (wait time.Duration) {
	for work := d.meters.of(p).work; units > 0; units -= unitsBurst {
		wait = work.ReserveN(time.Now(), min(units, unitsBurst)).Delay()
	}
	return wait
}
