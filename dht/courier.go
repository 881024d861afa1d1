package dht

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"
)

// How long an item may wait for others to the same peer. Each batch costs its
// receiver an fsync, so only what somebody's next step needs leaves at once.
const (
	atOnce time.Duration = 0
	// soon is for a round's holders and watchers, and later for the other copies.
	soon  = 20 * time.Millisecond
	later = 250 * time.Millisecond
	// A node with much to send lets copies wait longer, so that they go in fewer batches.
	laterPerQueue = 50 * time.Millisecond
	maxLater      = 3 * time.Second
)

const (
	// A route takes no more once it has this many items, or bytes, waiting.
	maxQueued     = 4096
	maxQueuedSize = 16 << 20
	// On an urgent route, a batch follows an unanswered one after overtake, so
	// that a distant peer does not cost a round trip for each.
	overtake          = 200 * time.Microsecond
	maxUrgentInFlight = 6
	// On the other it follows later, since the peer may be waiting for what is in
	// it. More at once could look like a flood to a peer that has paused.
	maxCalmInFlight = 3
)

var errQueueFull = errors.New("too much is waiting for this peer")

// A route is a queue to one peer. Each peer has two, so that a round's next
// step never waits behind copies.
type route struct {
	to     peer.ID
	urgent bool
}

// A parcel is an item on its way. done, if set, is told how it fared.
type parcel struct {
	Item
	done func(error)
	// watch, if set, is to be registered by it.
	watch *Watch
}

func (p parcel) finish(err error) {
	if p.done != nil {
		p.done(err)
	}
}

// A queue exists while it has parcels waiting or in flight.
type queue struct {
	route
	parcels []parcel
	size    int
	// due is when the first of them must leave, and sent when the last batch did.
	due, sent time.Time
	inFlight  int
	// loading says that a batch is about to take them.
	loading bool
	timer   *time.Timer
}

type couriers struct {
	mu     sync.Mutex
	queues map[route]*queue
	// While any call to hurry is in force, nothing waits and hurried is closed.
	hurrying int
	hurried  chan struct{}
}

func (c *couriers) init() { c.queues, c.hurried = map[route]*queue{}, make(chan struct{}) }

// send queues parcels to leave within wait, and never blocks. They take along
// whatever else is waiting on their route.
func (d *DHT) send(to peer.ID, wait time.Duration, parcels ...parcel) {
	c, r := &d.couriers, route{to, wait == atOnce}
	c.mu.Lock()
	q := c.queues[r]
	if q == nil {
		q = &queue{route: r}
		c.queues[r] = q
	}
	if len(q.parcels) >= maxQueued || q.size >= maxQueuedSize {
		c.mu.Unlock()
		for _, p := range parcels {
			p.finish(errQueueFull)
		}
		return
	}
	defer c.mu.Unlock()
	for _, p := range parcels {
		q.size += len(p.Data)
	}
	if wait == later {
		wait = min(max(later, time.Duration(len(c.queues))*laterPerQueue), maxLater)
	}
	due := time.Now().Add(wait)
	sooner := len(q.parcels) == 0 || due.Before(q.due)
	if q.parcels = append(q.parcels, parcels...); sooner {
		q.due = due
		d.schedule(q)
	}
}

// schedule sends q's parcels now, or sees that it is called when they may leave.
// The caller holds couriers.mu.
func (d *DHT) schedule(q *queue) {
	c, at := &d.couriers, q.due
	switch {
	case len(q.parcels) == 0:
		if q.inFlight == 0 && c.queues[q.route] == q {
			delete(c.queues, q.route)
		}
		return
	case q.loading, q.inFlight == maxUrgentInFlight, q.inFlight == maxCalmInFlight && !q.urgent:
		return
	case q.inFlight > 0 && q.urgent:
		at = q.sent.Add(overtake)
	case q.inFlight > 0:
		at = q.sent.Add(max(later, at.Sub(q.sent)))
	case c.hurrying > 0:
		at = q.sent
	}
	switch wait := time.Until(at); {
	case wait <= 0:
		d.dispatch(q)
	case q.timer != nil:
		q.timer.Reset(wait)
	default:
		q.timer = time.AfterFunc(wait, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			d.schedule(q)
		})
	}
}

func (d *DHT) dispatch(q *queue) {
	q.loading = true
	q.inFlight++
	if q.timer != nil {
		q.timer.Stop()
	}
	if !d.spawn(func() { d.carry(q, d.deliver) }) {
		go d.carry(q, func(_ peer.ID, items []Item) []error { return slices.Repeat([]error{d.ctx.Err()}, len(items)) })
	}
}

// carry takes what is waiting in q to its peer.
func (d *DHT) carry(q *queue, deliver func(peer.ID, []Item) []error) {
	// On a busy node, work that is ready now may add to the batch. On an idle one this takes no time.
	runtime.Gosched()
	d.couriers.mu.Lock()
	parcels := q.parcels
	q.parcels, q.size, q.sent = nil, 0, time.Now()
	q.loading = false
	d.couriers.mu.Unlock()

	items := make([]Item, len(parcels))
	for i, p := range parcels {
		if items[i] = p.Item; p.watch != nil {
			d.unlessClosing(func() { p.watch.ask(&items[i]) })
		}
	}
	for i, err := range deliver(q.to, items) {
		parcels[i].finish(err)
	}
	d.couriers.mu.Lock()
	defer d.couriers.mu.Unlock()
	q.inFlight--
	d.schedule(q)
}

// hurry ends all waiting, until the function that it returns is called.
func (d *DHT) hurry() (relax func()) {
	c := &d.couriers
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.hurrying++; c.hurrying == 1 {
		close(c.hurried)
		for _, q := range c.queues {
			d.schedule(q)
		}
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.hurrying--; c.hurrying == 0 {
			c.hurried = make(chan struct{})
		}
	}
}

// dawdle is pause that a call to hurry cuts short.
func (d *DHT) dawdle(wait time.Duration) bool {
	d.couriers.mu.Lock()
	hurried := d.couriers.hurried
	d.couriers.mu.Unlock()
	return d.pause(wait, hurried)
}
