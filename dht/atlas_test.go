package dht

import (
	"fmt"
	"slices"
	"testing"

	kbucket "github.com/libp2p/go-libp2p-kbucket"
	"github.com/libp2p/go-libp2p/core/peer"
)

func TestAnAtlasIsRightWheneverItIsSure(t *testing.T) {
	for _, size := range []int{21, 50, 200, 1000} {
		var all []peer.ID
		for i := range size {
			all = append(all, peer.ID(fmt.Sprint(size, "/", i)))
		}
		var a atlas
		const keys = 1500
		lookups := 0
		for i := range keys {
			point := keyPoint(fmt.Sprint("key", i))
			closest := kbucket.SortClosestPeers(all, point[:])
			got, sure := a.nearest(point, func(peer.ID) bool { return false })
			if !sure {
				lookups++
				a.survey(point, closest[:bucketSize], true)
				got, sure = a.nearest(point, func(peer.ID) bool { return false })
			}
			if !sure || !slices.Equal(got, closest[:K]) {
				t.Fatalf("%d peers, key %d: sure is %t of %q, and the closest are %q", size, i, sure, got, closest[:K])
			}
		}
		if lookups > size/4 {
			t.Errorf("%d keys among %d peers took %d lookups", keys, size, lookups)
		}
	}
}

func TestAnAtlasForgetsAPeerThatIsGone(t *testing.T) {
	var a atlas
	peers := []peer.ID{"a", "b", "c"}
	for _, p := range peers {
		a.enter(p)
	}
	a.survey(Point{}, peers[:1], true)
	a.leave("a")
	a.leave("b")
	// It was dropped, and was back in the table before it was forgotten.
	a.forget("c")
	a.forget("a")
	if got, _ := a.nearest(Point{}, func(peer.ID) bool { return false }); !slices.Equal(got, peers[2:]) {
		t.Errorf("it still has %q", got)
	}
}
