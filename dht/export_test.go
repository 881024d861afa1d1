package dht

import "github.com/libp2p/go-libp2p/core/peer"

// GlanceFrom looks a key up as a node that knows only one peer.
func (d *DHT) GlanceFrom(known peer.ID, key string) []peer.ID {
	for _, p := range without(d.kad.RoutingTable().ListPeers(), known) {
		d.kad.RoutingTable().RemovePeer(p)
	}
	return d.glance(key)
}

// Meet returns once a connected peer is in the routing table.
func (d *DHT) Meet(p peer.ID) { _ = d.dial(peer.AddrInfo{ID: p}) }
