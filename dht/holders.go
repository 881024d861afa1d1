package dht

import (
	"context"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	kbucket "github.com/libp2p/go-libp2p-kbucket"
	"github.com/libp2p/go-libp2p/core/peer"
	"golang.org/x/sync/singleflight"

	"example.org/valid/chain"
)

const (
	bucketSize = 20
	// A lookup's answer is used for lookupTTL, so that a round's messages do
	// not each pay for one.
	lookupTTL     = 5 * time.Minute
	lookupTimeout = 5 * time.Second
	lookupsKept   = 4096
)

func basisKey(basis chain.Hash) string { return string(basis[:]) }

type lookups struct {
	recent  *lru.Cache[string, lookup]
	running singleflight.Group
}

type lookup struct {
	peers []peer.ID
	at    time.Time
}

func (l *lookups) init() { l.recent, _ = lru.New[string, lookup](lookupsKept) }

// forget drops the lookups that found p.
func (l *lookups) forget(p peer.ID) {
	for _, key := range l.recent.Keys() {
		if found, ok := l.recent.Peek(key); ok && slices.Contains(found.peers, p) {
			l.recent.Remove(key)
		}
	}
}

// holders returns the K other peers closest to key, the closest first. Peers
// that cannot be dialled only make up the number.
func (d *DHT) holders(key string) []peer.ID {
	holders := slices.DeleteFunc(d.closest(key), d.reach.isHidden)
	if len(holders) < K {
		holders = append(holders, kbucket.SortClosestPeers(d.reach.hidden(), kbucket.ConvertKey(key))...)
	}
	return holders[:min(K, len(holders))]
}

func (d *DHT) closest(key string) []peer.ID {
	target, table := kbucket.ConvertKey(key), d.kad.RoutingTable()
	known := table.NearestPeers(target, K)
	// A bucket with room has turned nobody away, so the table already knows
	// that part of the network as well as a lookup would.
	if table.NPeersForCpl(uint(kbucket.CommonPrefixLen(target, d.kad.PeerKey()))) < bucketSize {
		return known
	}
	found, ok := d.lookups.recent.Get(key)
	if !ok || time.Since(found.at) > lookupTTL {
		found.peers = d.lookUp(key)
	}
	return slices.Compact(kbucket.SortClosestPeers(slices.Concat(known, found.peers), target))
}

// lookUp asks the network for the bucketSize peers closest to key.
func (d *DHT) lookUp(key string) []peer.ID {
	peers, _, _ := d.lookups.running.Do(key, func() (any, error) {
		ctx, cancel := context.WithTimeout(d.ctx, lookupTimeout)
		defer cancel()
		// A lookup that runs out of time still returns the closest so far.
		peers, _ := d.kad.GetClosestPeers(ctx, key)
		d.lookups.recent.Add(key, lookup{peers, time.Now()})
		return peers, nil
	})
	return peers.([]peer.ID)
}

// formerHolders returns the peers just beyond a key's holders. They held it if
// the network has since grown.
func (d *DHT) formerHolders(key string, holders []peer.ID) []peer.ID {
	if len(holders) < K {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(d.lookUp(key)), func(p peer.ID) bool { return slices.Contains(holders, p) })
}
