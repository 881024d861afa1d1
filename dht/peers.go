package dht

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/libp2p/go-libp2p/core/event"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/p2p/host/eventbus"

	"example.org/valid/p2p"
)

const (
	maxRemembered = 32
	dialTimeout   = 5 * time.Second
	// Peers that are down are dialled again within a quarter of the time since
	// the last loss, so a partition heals in a fraction of how long it lasted.
	minRedial = 250 * time.Millisecond
	maxRedial = 2 * time.Minute
)

var errOtherNetwork = errors.New("it is on another network: start this node with the --network that its `valid id` prints")

// A roster is the peers that a node dials by itself.
type roster struct {
	seeds   []peer.AddrInfo
	changed signal
	lost    signal

	mu         sync.Mutex
	remembered []peer.AddrInfo
	unreached  map[peer.ID]error
}

func (r *roster) init(seeds, remembered []peer.AddrInfo) {
	r.seeds, r.remembered = seeds, remembered
	r.changed, r.lost = newSignal(), newSignal()
	r.unreached = map[peer.ID]error{}
}

// Peers returns the connected peers that belong to the network.
func (d *DHT) Peers() []peer.ID {
	return slices.DeleteFunc(d.host.Network().Peers(), func(p peer.ID) bool { return !d.isMember(p) })
}

// HasPeers reports whether there is anyone to publish to or to ask.
func (d *DHT) HasPeers() bool { return d.kad.RoutingTable().Size() > 0 || len(d.reach.hidden()) > 0 }

// ExpectsPeers reports whether the node was given a peer, or has ever met one.
func (d *DHT) ExpectsPeers() bool {
	d.roster.mu.Lock()
	defer d.roster.mu.Unlock()
	return len(d.roster.seeds)+len(d.roster.remembered) > 0
}

// Unreached returns why each seed that is not connected could not be joined.
func (d *DHT) Unreached() map[peer.ID]error {
	d.roster.mu.Lock()
	unreached := maps.Clone(d.roster.unreached)
	d.roster.mu.Unlock()
	maps.DeleteFunc(unreached, func(p peer.ID, _ error) bool { return d.isConnected(p) && d.isMember(p) })
	return unreached
}

func (d *DHT) isMember(p peer.ID) bool {
	supported, _ := d.host.Peerstore().FirstSupportedProtocol(p, d.protocol)
	return supported != ""
}

func (d *DHT) isConnected(p peer.ID) bool {
	return d.host.Network().Connectedness(p) == network.Connected
}

// Join dials the seeds and the remembered peers, and learns the network from
// them. It returns once it has tried; from then on it keeps trying by itself.
func (d *DHT) Join() {
	d.dialRoster()
	if d.kad.RoutingTable().Size() > 0 {
		select {
		case err := <-d.kad.ForceRefresh():
			d.log.Debug("filled the routing table", "peers", d.kad.RoutingTable().Size(), "error", err)
		case <-time.After(dialTimeout):
		case <-d.ctx.Done():
		}
	}
	d.spawn(d.keepDialling)
	d.spawn(d.keepRemembering)
	d.spawn(d.keepPlacing)
	d.spawn(d.keepProbing)
	d.spawn(d.expireWatchers)
	d.spawn(d.keepBeating)
	d.spawn(d.keepRepairing)
	// Nodes that start together may each have missed the other.
	d.spawn(func() {
		if d.pause(2*time.Second, nil) {
			_ = d.lookUp(string(d.host.ID()))
		}
	})
}

func (d *DHT) dialRoster() {
	d.roster.mu.Lock()
	peers := slices.Concat(d.roster.seeds, d.roster.remembered)
	d.roster.mu.Unlock()
	_, _ = gather(d.ctx, d, peers, Hasty, func(info peer.AddrInfo) error {
		err := d.dial(info)
		if slices.ContainsFunc(d.roster.seeds, func(seed peer.AddrInfo) bool { return seed.ID == info.ID }) {
			d.noteSeed(info.ID, err)
		}
		return err
	})
}

func (d *DHT) dial(info peer.AddrInfo) error {
	if info.ID == d.host.ID() {
		return errors.New("it is this node")
	}
	ctx, cancel := context.WithTimeout(d.ctx, dialTimeout)
	defer cancel()
	if err := d.connect(ctx, info); err != nil || d.reach.isHidden(info.ID) {
		return err
	}
	if d.addPeer(info.ID) {
		d.metPeer(info.ID)
	}
	return nil
}

// connect returns once the peer has said that it belongs to the network.
func (d *DHT) connect(ctx context.Context, info peer.AddrInfo) error {
	for {
		if err := p2p.Meet(ctx, d.host, info); err != nil || d.isMember(info.ID) {
			return err
		}
		if protocols, _ := d.host.Peerstore().GetProtocols(info.ID); len(protocols) == 0 {
			return errors.New("it hung up before saying what it is: it may be stopping, or have an --allow list without this node")
		}
		// A host that has only just started serves protocols that it does not list yet.
		stream, err := d.host.NewStream(ctx, info.ID, d.protocol)
		if err != nil {
			return errOtherNetwork
		}
		_ = stream.Conn().Close()
		d.pause(soon, nil)
	}
}

func (d *DHT) noteSeed(p peer.ID, err error) {
	d.roster.mu.Lock()
	defer d.roster.mu.Unlock()
	if err == nil {
		delete(d.roster.unreached, p)
		return
	}
	if d.roster.unreached[p] == nil && d.ctx.Err() == nil {
		d.log.Warn("cannot join peer; will keep trying", "peer", p, "error", err)
	}
	d.roster.unreached[p] = err
}

func (d *DHT) keepDialling() {
	for lostAt := time.Now(); ; {
		wait := min(max(time.Since(lostAt)/4, minRedial), maxRedial)
		if len(d.Peers()) == 0 {
			wait = min(wait, dialTimeout)
		}
		select {
		case <-time.After(wait):
		case <-d.roster.lost:
			lostAt = time.Now()
		case <-d.ctx.Done():
			return
		}
		d.dialRoster()
		d.pause(minRedial, nil)
	}
}

// keepRemembering saves the nearest peers, and after them those known before,
// so that an outage does not erase the way back.
func (d *DHT) keepRemembering() {
	for {
		var peers []peer.AddrInfo
		for _, p := range d.kad.RoutingTable().NearestPeers(d.kad.PeerKey(), maxRemembered) {
			if info := d.host.Peerstore().PeerInfo(p); len(info.Addrs) > 0 {
				peers = append(peers, info)
			}
		}
		d.roster.mu.Lock()
		for _, old := range d.roster.remembered {
			if len(peers) < maxRemembered && !slices.ContainsFunc(peers, func(p peer.AddrInfo) bool { return p.ID == old.ID }) {
				peers = append(peers, old)
			}
		}
		d.roster.remembered = peers
		d.roster.mu.Unlock()
		if err := d.ledger.Remember(peers); err != nil {
			d.log.Error("cannot save peers", "error", err)
		}
		if !d.pause(time.Hour, d.roster.changed) {
			return
		}
	}
}

func (d *DHT) trackPeers() error {
	events, err := d.host.EventBus().Subscribe(
		[]any{new(event.EvtPeerIdentificationCompleted), new(event.EvtPeerConnectednessChanged)}, eventbus.BufSize(256))
	if err != nil {
		return fmt.Errorf("subscribing to peer events: %w", err)
	}
	d.spawn(func() {
		defer func() { _ = events.Close() }()
		for {
			select {
			case e := <-events.Out():
				d.onPeerEvent(e)
			case <-d.ctx.Done():
				return
			}
		}
	})
	return nil
}

func (d *DHT) onPeerEvent(e any) {
	switch e := e.(type) {
	case event.EvtPeerIdentificationCompleted:
		if d.reach.isHidden(e.Peer) {
			d.reach.doubt(e.Peer) // it may have told of new addresses
		} else if slices.Contains(e.Protocols, d.protocol) {
			// Kademlia would add it too, but only after a probe, and silently.
			d.addPeer(e.Peer)
			d.metPeer(e.Peer)
		}
	case event.EvtPeerConnectednessChanged:
		if e.Connectedness != network.Connected {
			d.reach.forget(e.Peer)
			d.watches.peerLost(e.Peer)
			d.checkOn(e.Peer)
		}
	}
}

// addPeer offers p to the routing table for good. If newcomers could replace it,
// each lookup's connections would churn the table, and that would cause more lookups.
func (d *DHT) addPeer(p peer.ID) bool {
	added, _ := d.kad.RoutingTable().TryAddPeer(p, true, false)
	return added
}

func (d *DHT) metPeer(p peer.ID) {
	d.outbox.retry.raise()
	if d.kad.RoutingTable().Find(p) == "" {
		return // its bucket is full, so it is far off
	}
	if slices.Contains(d.neighbours(), p) {
		d.sightings.due.raise()
	}
	d.lastMet.Store(time.Now().UnixMilli())
	d.roster.changed.raise()
	d.repairer.peerMet(p)
	d.watches.peerMet(d.kad.RoutingTable(), p)
}

// dropPeer stops p being a holder.
func (d *DHT) dropPeer(p peer.ID) {
	d.kad.RoutingTable().RemovePeer(p)
	d.atlas.forget(p)
	d.watches.peerLost(p)
	d.roster.lost.raise()
}
