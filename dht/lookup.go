package dht

import (
	"context"
	"slices"
	"sync"
	"time"

	kadpb "github.com/libp2p/go-libp2p-kad-dht/pb"
	kbucket "github.com/libp2p/go-libp2p-kbucket"
	"github.com/libp2p/go-libp2p/core/peer"
)

const (
	lookupTimeout = 5 * time.Second
	// maxHops is several times what the largest network needs.
	maxHops = 12
)

// lookUp asks the network for the bucketSize peers closest to key. Kademlia
// dials and asks every one of them, and more on the way.
func (d *DHT) lookUp(key string) []peer.ID { return d.survey("all/", key, d.kad.GetClosestPeers) }

// glance is lookUp for a tenth of the messages. It takes the word of the nearest
// Few, whose tables have that part of the network whole.
func (d *DHT) glance(key string) []peer.ID { return d.survey("few/", key, d.askNearest) }

// survey charts what find finds. Callers with the same way and key share one search.
func (d *DHT) survey(way, key string, find func(context.Context, string) ([]peer.ID, error)) []peer.ID {
	peers, _, _ := d.lookups.Do(way+key, func() (any, error) {
		ctx, cancel := context.WithTimeout(d.ctx, lookupTimeout)
		defer cancel()
		// A search that runs out of time still returns the closest so far.
		peers, err := find(ctx, key)
		d.atlas.survey(keyPoint(key), peers, err == nil)
		return peers, nil
	})
	return peers.([]peer.ID)
}

// askNearest asks the Few nearest peers that it knows who is near key, until
// they name none nearer. If one fails or is slow, it leaves the search to Kademlia.
func (d *DHT) askNearest(ctx context.Context, key string) ([]peer.ID, error) {
	point := kbucket.ConvertKey(key)
	nearest := d.kad.RoutingTable().NearestPeers(point, bucketSize)
	var asked []peer.ID
	for range maxHops {
		next := without(nearest[:min(Few, len(nearest))], asked...)
		if len(next) == 0 {
			return nearest, nil
		}
		var mu sync.Mutex
		heard := nearest
		answered, _ := gather(ctx, d, next, Patience(time.Second), func(p peer.ID) error {
			named, err := d.whoIsNear(ctx, p, key)
			mu.Lock()
			defer mu.Unlock()
			heard = slices.Concat(heard, named)
			return err
		})
		if answered < len(next) {
			break
		}
		nearest = slices.Compact(kbucket.SortClosestPeers(heard, point))
		nearest, asked = nearest[:min(bucketSize, len(nearest))], append(asked, next...)
	}
	return d.kad.GetClosestPeers(ctx, key)
}

func (d *DHT) whoIsNear(ctx context.Context, p peer.ID, key string) (peers []peer.ID, err error) {
	messenger, err := kadpb.NewProtocolMessenger(d.kad.MessageSender())
	if err != nil {
		return nil, err
	}
	named, err := messenger.GetClosestPeers(ctx, p, peer.ID(key))
	for _, info := range named[:min(bucketSize, len(named))] {
		if info.ID != d.host.ID() {
			d.host.Peerstore().AddAddrs(info.ID, info.Addrs, 2*surveyTTL)
			peers = append(peers, info.ID)
		}
	}
	return peers, err
}
