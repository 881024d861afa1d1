package dht

import (
	"slices"
	"sync"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
	"example.org/valid/chain/canon"
)

const (
	// neighbours is how many of its nearest peers a node keeps an eye on: those
	// that it holds data with, and those that would take their places.
	neighbours        = 2 * K
	heartbeatInterval = 10 * time.Second
	// In a table no larger than this, no connection is closed for want of room,
	// so every one that ends is news.
	smallTable = 128
)

type pingReply struct {
	Time chain.Time `msgpack:"time"`
	// Dialable is whether the caller can be dialled, if the peer has found out.
	Dialable *bool `msgpack:"dialable,omitempty"`
}

// A sighting is what one neighbour last said of this node.
type sighting struct {
	// ahead is the least by which this node's clock leads the neighbour's.
	ahead    time.Duration
	dialable *bool
}

type sightings struct {
	due signal

	mu     sync.Mutex
	latest []sighting
}

func (d *DHT) servePing(from peer.ID) []byte {
	reply := pingReply{Time: chain.At(time.Now())}
	if dialable, known := d.reach.of(from); known {
		reply.Dialable = &dialable
	}
	return canon.Marshal(&reply)
}

func (d *DHT) neighbours() []peer.ID {
	nearest := slices.Concat(d.kad.RoutingTable().NearestPeers(d.kad.PeerKey(), neighbours), d.reach.hidden())
	return nearest[:min(neighbours, len(nearest))]
}

// keepBeating finds out the neighbours that died without closing their connections.
func (d *DHT) keepBeating() {
	for running := true; running; running = d.pause(heartbeatInterval, d.sightings.due) {
		var mu sync.Mutex
		var latest []sighting
		_, _ = gather(d.ctx, d, d.neighbours(), Hasty, func(p peer.ID) error {
			s, err := d.ping(p)
			if err == nil {
				mu.Lock()
				defer mu.Unlock()
				latest = append(latest, s)
			}
			return err
		})
		mu.Lock()
		d.sightings.mu.Lock()
		d.sightings.latest = slices.Clone(latest)
		d.sightings.mu.Unlock()
		mu.Unlock()
		d.pause(time.Second, nil)
	}
}

func (d *DHT) ping(p peer.ID) (sighting, error) {
	var reply pingReply
	sent := time.Now()
	if err := d.callWith(p, opPing, &struct{}{}, &reply); err != nil {
		return sighting{}, err
	}
	// The peer read its clock at some time between the call and the reply.
	theirs := reply.Time.UTC()
	return sighting{ahead: max(sent.Sub(theirs), 0) + min(time.Since(theirs), 0), dialable: reply.Dialable}, nil
}

// ClockAhead returns by how much this node's clock leads most neighbours', or,
// if negative, lags them. With an even split it gives the smaller figure.
func (d *DHT) ClockAhead() time.Duration {
	d.sightings.mu.Lock()
	defer d.sightings.mu.Unlock()
	n := len(d.sightings.latest)
	if n == 0 {
		return 0
	}
	leads := make([]time.Duration, n)
	for i, s := range d.sightings.latest {
		leads[i] = s.ahead
	}
	slices.Sort(leads)
	return max(leads[(n-1)/2], 0) + min(leads[n/2], 0)
}

// Reachable reports whether any neighbour can dial this node, if one has tried.
func (d *DHT) Reachable() (reachable, known bool) {
	d.sightings.mu.Lock()
	defer d.sightings.mu.Unlock()
	for _, s := range d.sightings.latest {
		if s.dialable != nil {
			reachable, known = reachable || *s.dialable, true
		}
	}
	return reachable, known
}

// checkOn dials a peer whose connection has ended, and drops it if it is gone.
func (d *DHT) checkOn(p peer.ID) {
	table := d.kad.RoutingTable()
	if table.Find(p) == "" || table.Size() > smallTable && !slices.Contains(d.neighbours(), p) {
		return
	}
	d.spawn(func() {
		if d.dial(peer.AddrInfo{ID: p}) != nil && d.ctx.Err() == nil && !d.isConnected(p) {
			d.dropPeer(p)
		}
	})
}
