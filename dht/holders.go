package dht

import (
	kbucket "github.com/libp2p/go-libp2p-kbucket"
	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
)

const bucketSize = 20

func basisKey(basis chain.Hash) string { return string(basis[:]) }

// holders returns the K other peers closest to key, the closest first. Peers
// that cannot be dialled only make up the number.
func (d *DHT) holders(key string) []peer.ID {
	holders, sure := d.knownHolders(key)
	if !sure {
		d.glance(key)
		holders, _ = d.knownHolders(key)
	}
	return holders
}

// knownHolders is holders without a lookup, and says whether one could change it.
func (d *DHT) knownHolders(key string) (holders []peer.ID, sure bool) {
	point := keyPoint(key)
	holders, sure = d.atlas.nearest(point, d.reach.isHidden)
	if len(holders) < K {
		holders = append(holders, kbucket.SortClosestPeers(d.reach.hidden(), point[:])...)
	}
	if !sure {
		// A bucket with room has turned nobody away, so the table already knows
		// that part of the network as well as a lookup would.
		bits, full := d.crowded(point)
		sure = !full && !d.atlas.wasFull(bits-1)
	}
	return holders[:min(K, len(holders))], sure
}

// IsHolder reports whether this node is among the K closest to basis that it knows
// of. An author that is one of those sends to the next as well.
func (d *DHT) IsHolder(basis chain.Hash) bool {
	holders, _ := d.knownHolders(basisKey(basis))
	return len(holders) < K || kbucket.Closer(d.host.ID(), holders[K-1], basisKey(basis))
}

// crowded reports whether a point falls in a full bucket, whose prefix has so
// many bits. This node is then no holder of it, and its table may lack those who are.
func (d *DHT) crowded(p Point) (bits int, full bool) {
	shared, table := p.sharedBits(Point(d.kad.PeerKey())), d.kad.RoutingTable()
	return shared + 1, table.Size() >= bucketSize && table.NPeersForCpl(uint(shared)) >= bucketSize
}

// formerHolders returns the peers just beyond a key's holders. They held it if
// the network has since grown.
func (d *DHT) formerHolders(key string, holders []peer.ID) []peer.ID {
	if len(holders) < K {
		return nil
	}
	return without(d.lookUp(key), holders...)
}
