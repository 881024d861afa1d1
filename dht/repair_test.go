package dht

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"
	"pgregory.net/rapid"

	"example.org/valid/chain"
)

func TestAZoneHasOneSetOfHolders(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		peers := make([]peer.ID, rapid.IntRange(0, 60).Draw(t, "peers"))
		salt := rapid.Uint32().Draw(t, "salt")
		for i := range peers {
			peers[i] = peer.ID(fmt.Sprint(salt, "/", i))
		}
		first := BasisPoint(chain.Hash{rapid.Byte().Draw(t, "first")})
		holders, last := zoneOf(first, peers)
		within := BasisPoint(chain.Hash{rapid.Byte().Draw(t, "within"), 1})
		for i := range within {
			free := last[i] &^ first[i]
			within[i] = first[i] | within[i]&free
		}
		for _, p := range []Point{within, last} {
			if others, _ := zoneOf(p, peers); !slices.Equal(slices.Sorted(slices.Values(holders)), slices.Sorted(slices.Values(others))) {
				t.Fatalf("%x and %x are in one zone, with other holders", first, p)
			}
		}
	})
}

// slots is a Ledger that only lists, and counts what is read of it.
type slots struct {
	Ledger
	points []Point
	all    map[Point]Slot
	read   int
}

func newSlots(n int) *slots {
	s := &slots{all: map[Point]Slot{}}
	for i := range n {
		slot := Slot{Position: Position{CID: chain.Sum(fmt.Append(nil, i))}}
		s.points, s.all[slot.Point()] = append(s.points, slot.Point()), slot
	}
	slices.SortFunc(s.points, Point.compare)
	return s
}

func (s *slots) Walk(from Cursor, visit func(Point, Slot) bool) error {
	i, _ := slices.BinarySearchFunc(s.points, from.Point, Point.compare)
	for _, p := range s.points[i:] {
		if s.read++; !visit(p, s.all[p]) {
			break
		}
	}
	return nil
}

func TestAPassOffersEverySlotThatHasTargetsAndReadsNoOther(t *testing.T) {
	ledger := newSlots(20_000)
	d := &DHT{ledger: ledger, ctx: context.Background()}
	wanted := func(p Point) bool { return p[0]>>4 == 3 || p[0]>>4 == 15 }
	for _, start := range []Point{{}, {0x38}, {0x80}, Point{}.lastWithPrefix(0)} {
		ledger.read = 0
		offered := map[Point]bool{}
		err := d.eachZone(t.Context(), Cursor{Point: start}, func(first Point, _ Slot) (targets []peer.ID, last Point) {
			if wanted(first) {
				targets = []peer.ID{"holder"}
			}
			return targets, first.lastWithPrefix(4)
		}, func(run []Slot, _ []peer.ID) {
			for _, slot := range run {
				offered[slot.Point()] = true
			}
		})
		if err != nil || slices.ContainsFunc(ledger.points, func(p Point) bool { return offered[p] != wanted(p) }) || ledger.read > len(offered)+maxRun+32 {
			t.Errorf("from %x it read %d slots and offered %d: %v", start[0], ledger.read, len(offered), err)
		}
	}
}

func TestALapIsEvenlyPacedAndThenRests(t *testing.T) {
	const stored = 5*maxRun + 1
	d := &DHT{ledger: newSlots(stored)}
	l, now := lap{runs: 2, rest: time.Hour}, time.Now()
	everything := func(first Point, _ Slot) ([]peer.ID, Point) { return []peer.ID{"holder"}, first.lastWithPrefix(0) }
	var offered []int
	for _, minute := range []time.Duration{0, 1, 2, 3, 61, 62} {
		n := 0
		if err := d.advance(&l, now.Add(minute*time.Minute), everything, func(run []Slot, _ []peer.ID) { n += len(run) }); err != nil {
			t.Fatal(err)
		}
		offered = append(offered, n)
	}
	if want := []int{2 * maxRun, 2 * maxRun, maxRun + 1, 0, 0, 2 * maxRun}; !slices.Equal(offered, want) {
		t.Errorf("got %v, want %v", offered, want)
	}
}

func TestTheClockIsJudgedByMostNeighbours(t *testing.T) {
	for want, leads := range map[time.Duration][]time.Duration{0: {0, 0, 900}, 5: {5, 7, -900}, -3: {-3, -8}, 1: {1}} {
		d := new(DHT)
		for _, lead := range leads {
			d.sightings.latest = append(d.sightings.latest, sighting{ahead: lead})
		}
		if got := d.ClockAhead(); got != want {
			t.Errorf("%v gives %v", leads, got)
		}
	}
}

func TestAFlooderWaitsAndNoOtherPeerDoes(t *testing.T) {
	d := new(DHT)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for d.admitItems(ctx, "flooder", maxBatchItems) == nil {
		if d.Stats().Throttled > 0 {
			t.Fatal("a call was let in without its wait")
		}
	}
	if flooder, other := d.admitItems(ctx, "flooder", 1), d.admitItems(ctx, "other", pacedBurst); flooder == nil || other != nil {
		t.Errorf("the flooder gets %v, and another peer %v", flooder, other)
	}
}
