package dht

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"golang.org/x/sync/errgroup"

	"example.org/valid/p2p"
)

// reach knows which connected peers can be dialled. One that cannot, as behind
// NAT, is hidden: a copy placed with it could not be read by anyone else.
type reach struct {
	met signal

	mu       sync.Mutex
	dialable map[peer.ID]bool
	// doubted are hidden peers that are to be tried again.
	doubted map[peer.ID]bool
}

func (r *reach) init() {
	r.met, r.dialable, r.doubted = newSignal(), map[peer.ID]bool{}, map[peer.ID]bool{}
}

func (r *reach) doubt(p peer.ID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.doubted[p] = true
	r.met.raise()
}

// claim reports whether p is to be tried, which the caller then does.
func (r *reach) claim(p peer.ID) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, known := r.dialable[p]
	doubted := r.doubted[p]
	delete(r.doubted, p)
	return doubted || !known
}

// Dialable reports whether a connected peer can be dialled, if that is known.
func (d *DHT) Dialable(p peer.ID) (dialable, known bool) { return d.reach.of(p) }

func (r *reach) of(p peer.ID) (dialable, known bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	dialable, known = r.dialable[p]
	return dialable, known
}

func (r *reach) isHidden(p peer.ID) bool {
	dialable, known := r.of(p)
	return known && !dialable
}

func (r *reach) hidden() (peers []peer.ID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for p, dialable := range r.dialable {
		if !dialable {
			peers = append(peers, p)
		}
	}
	return peers
}

func (r *reach) forget(p peer.ID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.dialable, p)
	delete(r.doubted, p)
}

// keepProbing dials back the peers that have only dialled in. It does so from a
// host of its own, since ours would use the connection that it has.
func (d *DHT) keepProbing() {
	prober, err := p2p.NewHost(p2p.Config{Wire: d.wire})
	if err != nil {
		d.log.Error("cannot find out which peers can be dialled", "error", err)
		return
	}
	defer func() { _ = prober.Close() }()
	for running := true; running; running = d.pause(time.Hour, d.reach.met) {
		var probes errgroup.Group
		probes.SetLimit(32)
		for _, p := range d.Peers() {
			// Only a peer in the table is named to others, or made a holder.
			if (d.kad.RoutingTable().Find(p) != "" || d.reach.isHidden(p)) && d.reach.claim(p) {
				probes.Go(func() error {
					d.noteReach(p, d.dialledOut(p) || d.dialBack(prober, p))
					return nil
				})
			}
		}
		_ = probes.Wait()
	}
}

func (d *DHT) dialledOut(p peer.ID) bool {
	return slices.ContainsFunc(d.host.Network().ConnsToPeer(p), func(c network.Conn) bool {
		return c.Stat().Direction == network.DirOutbound
	})
}

func (d *DHT) dialBack(prober host.Host, p peer.ID) bool {
	ctx, cancel := context.WithTimeout(d.ctx, dialTimeout)
	defer cancel()
	_, err := p2p.Dial(ctx, prober, d.host.Peerstore().PeerInfo(p))
	_ = prober.Network().ClosePeer(p)
	return err == nil
}

func (d *DHT) noteReach(p peer.ID, dialable bool) {
	wasHidden := d.reach.isHidden(p)
	d.reach.mu.Lock()
	d.reach.dialable[p] = dialable
	d.reach.mu.Unlock()
	if !d.isConnected(p) {
		d.reach.forget(p)
	}
	switch {
	case !dialable && !wasHidden:
		d.dropPeer(p)
	case dialable && wasHidden:
		_ = d.dial(peer.AddrInfo{ID: p}) // which puts it in the table, unless it has left
	}
}
