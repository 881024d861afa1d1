package dht

import (
	"encoding/binary"
	"maps"
	"slices"
	"sort"
	"sync"
	"time"

	kbucket "github.com/libp2p/go-libp2p-kbucket"
	"github.com/libp2p/go-libp2p/core/peer"
)

const (
	// surveyTTL is how long a lookup's answer is used.
	surveyTTL = 5 * time.Minute
	// guessTTL is that for one that failed, so that callers do not each wait for the same.
	guessTTL = 2 * time.Second
	// shunTime is how long others' word for a peer that failed is not taken. By
	// then its neighbours have dropped it, if it is gone.
	shunTime = time.Minute
)

// An atlas is who a node knows to be where: its routing table, and what lookups
// have found beyond that. A lookup finds more peers than one key has holders, so
// it surveys a whole region, and later keys in that region need none.
type atlas struct {
	mu sync.RWMutex
	// peers are in order of point.
	peers []charted
	// surveyed has when each survey runs out.
	surveyed map[region]time.Time
	// guessed are the keys whose last lookup failed, and shunned the peers that lately did.
	guessed map[region]bool
	shunned map[peer.ID]time.Time
	// thinned has when each of the table's buckets last lost a peer while it was full.
	thinned map[int]time.Time
}

type charted struct {
	point   Point
	id      peer.ID
	inTable bool
	seen    time.Time
}

func (c *charted) current(now time.Time) bool { return c.inTable || now.Sub(c.seen) < surveyTTL }

// A region is the points that start with some bits.
type region struct {
	prefix uint64
	bits   int
}

// regionBits is the length of the smallest region, which stands for one key.
const regionBits = 64

func regionOf(p Point, bits int) region {
	bits = min(bits, regionBits)
	return region{binary.BigEndian.Uint64(p[:]) >> (regionBits - bits), bits}
}

func peerPoint(p peer.ID) Point { return Point(kbucket.ConvertPeerID(p)) }

func (a *atlas) search(p Point) (int, bool) {
	return slices.BinarySearchFunc(a.peers, p, func(c charted, p Point) int { return c.point.compare(p) })
}

// chart returns p's entry, making it if need be. The caller holds a.mu.
func (a *atlas) chart(p peer.ID) *charted {
	point := peerPoint(p)
	i, found := a.search(point)
	if !found {
		a.peers = slices.Insert(a.peers, i, charted{point: point, id: p})
	}
	return &a.peers[i]
}

// enter notes that p is in the routing table.
func (a *atlas) enter(p peer.ID) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.chart(p).inTable = true
}

// forget drops what lookups said of p, and the surveys that may have relied on it.
func (a *atlas) forget(p peer.ID) {
	a.mu.Lock()
	defer a.mu.Unlock()
	point := peerPoint(p)
	if i, found := a.search(point); found && !a.peers[i].seen.IsZero() {
		a.shunned[p] = time.Now().Add(shunTime)
		a.peers[i].seen = time.Time{}
		maps.DeleteFunc(a.surveyed, func(r region, _ time.Time) bool { return r.bits == regionBits || r == regionOf(point, r.bits) })
	}
}

// leave notes that p is out of the routing table of the node at self. It may
// still be a holder that a lookup found.
func (a *atlas) leave(p peer.ID, self Point) {
	a.mu.Lock()
	defer a.mu.Unlock()
	now, bucket, filled := time.Now(), peerPoint(p).sharedBits(self), 0
	for _, c := range a.peers {
		if c.inTable && c.point.sharedBits(self) == bucket {
			filled++
		}
	}
	if filled >= bucketSize {
		if a.thinned == nil {
			a.thinned = map[int]time.Time{}
		}
		a.thinned[bucket] = now
	}
	a.chart(p).inTable = false
	a.peers = slices.DeleteFunc(a.peers, func(c charted) bool { return !c.current(now) })
}

// wasFull reports whether a bucket may have room only because it has yet to be refilled.
func (a *atlas) wasFull(bucket int) bool {
	a.mu.RLock()
	defer a.mu.RUnlock()
	return time.Since(a.thinned[bucket]) < surveyTTL
}

// survey records what a lookup of p found, the closest first. One that was cut
// short says nothing of other points.
func (a *atlas) survey(p Point, found []peer.ID, finished bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := time.Now()
	a.peers = slices.DeleteFunc(a.peers, func(c charted) bool { return !c.current(now) })
	maps.DeleteFunc(a.surveyed, func(_ region, until time.Time) bool { return until.Before(now) })
	maps.DeleteFunc(a.guessed, func(r region, _ bool) bool { return !a.fresh(r, now) })
	maps.DeleteFunc(a.shunned, func(_ peer.ID, until time.Time) bool { return until.Before(now) })
	if a.surveyed == nil {
		a.surveyed, a.guessed, a.shunned = map[region]time.Time{}, map[region]bool{}, map[peer.ID]time.Time{}
	}
	for _, id := range found {
		if a.shunned[id].IsZero() {
			a.chart(id).seen = now
		}
	}
	if delete(a.guessed, regionOf(p, regionBits)); !finished {
		a.guessed[regionOf(p, regionBits)] = true
	}
	if !finished || len(found) < K {
		a.surveyed[regionOf(p, regionBits)] = now.Add(guessTTL)
		return
	}
	a.surveyed[regionOf(p, regionBits)] = now.Add(surveyTTL)
	if len(found) == bucketSize {
		// Whoever shares more bits with p than the farthest does was found.
		a.surveyed[regionOf(p, p.sharedBits(peerPoint(found[bucketSize-1]))+1)] = now.Add(surveyTTL)
	}
}

// isGuess reports whether the last lookup of key failed, so that its holders may be others.
func (a *atlas) isGuess(key string) bool {
	a.mu.RLock()
	defer a.mu.RUnlock()
	if len(a.guessed) == 0 {
		return false
	}
	r := regionOf(keyPoint(key), regionBits)
	return a.guessed[r] && a.fresh(r, time.Now())
}

// nearest returns the K known peers closest to p, the closest first, and whether
// surveys show that there is none closer.
func (a *atlas) nearest(p Point, skip func(peer.ID) bool) (nearest []peer.ID, sure bool) {
	a.mu.RLock()
	defer a.mu.RUnlock()
	now := time.Now()
	nearest = make([]peer.ID, 0, K)
	var last Point
	// Peers that share a prefix are adjacent, so each bit halves the list.
	var descend func(peers []charted, bit int)
	descend = func(peers []charted, bit int) {
		switch {
		case len(nearest) == K || len(peers) == 0:
		case len(peers) == 1:
			if c := &peers[0]; c.current(now) && !skip(c.id) {
				nearest, last = append(nearest, c.id), c.point
			}
		default:
			ones := sort.Search(len(peers), func(i int) bool { return peers[i].point.bit(bit) })
			near, far := peers[:ones], peers[ones:]
			if p.bit(bit) {
				near, far = far, near
			}
			descend(near, bit+1)
			descend(far, bit+1)
		}
	}
	descend(a.peers, 0)
	return nearest, a.fresh(regionOf(p, regionBits), now) || len(nearest) == K && a.covers(regionOf(p, p.sharedBits(last)), now)
}

func (a *atlas) fresh(r region, now time.Time) bool { return now.Before(a.surveyed[r]) }

// covers reports whether r lies within a surveyed region, or is made up of some.
func (a *atlas) covers(r region, now time.Time) bool {
	for bits := range r.bits {
		if a.fresh(region{r.prefix >> (r.bits - bits), bits}, now) {
			return true
		}
	}
	var tiled func(r region, splits int) bool
	tiled = func(r region, splits int) bool {
		return a.fresh(r, now) || splits > 0 &&
			tiled(region{r.prefix << 1, r.bits + 1}, splits-1) && tiled(region{r.prefix<<1 | 1, r.bits + 1}, splits-1)
	}
	return tiled(r, min(3, regionBits-r.bits))
}
