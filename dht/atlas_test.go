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
	a.leave("a", Point{})
	a.leave("b", Point{})
	// It was dropped, and was back in the table before it was forgotten.
	a.forget("c")
	a.forget("a")
	if got, _ := a.nearest(Point{}, func(peer.ID) bool { return false }); !slices.Equal(got, peers[2:]) {
		t.Errorf("it still has %q", got)
	}
}

func TestAnAtlasIsNotSureAfterALoss(t *testing.T) {
	var a atlas
	var far []peer.ID
	for i := 0; len(far) < bucketSize; i++ {
		if p := peer.ID(fmt.Sprint(i)); peerPoint(p).bit(0) {
			far = append(far, p)
			a.enter(p)
		}
	}
	point := peerPoint(far[0])
	a.survey(point, kbucket.SortClosestPeers(far, point[:]), true)
	sure := func() bool {
		_, sure := a.nearest(point, func(peer.ID) bool { return false })
		return sure
	}
	if !sure() || a.wasFull(0) {
		t.Fatal("it doubts a fresh survey")
	}
	a.leave(far[0], Point{})
	a.forget(far[0])
	if sure() || !a.wasFull(0) {
		t.Error("it trusts a survey, or a bucket, that has lost a peer")
	}
}

func TestAPeerThatFailedIsNotTakenBackOnOthersWord(t *testing.T) {
	var a atlas
	var found []peer.ID
	for i := range bucketSize {
		found = append(found, peer.ID(fmt.Sprint("peer", i)))
	}
	point, none := keyPoint("key"), func(peer.ID) bool { return false }
	a.survey(point, found, true)
	before, _ := a.nearest(point, none)
	a.forget(before[0])
	a.survey(point, found, true)
	if after, sure := a.nearest(point, none); !sure || len(after) != K || !slices.Equal(after[:K-1], before[1:]) {
		t.Errorf("after %v came %v", before, after)
	}
}

func TestHoldersAreAGuessUntilALookupFinishes(t *testing.T) {
	var a atlas
	for _, finished := range []bool{false, true} {
		if a.survey(keyPoint("key"), []peer.ID{"peer"}, finished); a.isGuess("key") == finished || a.isGuess("other") {
			t.Errorf("finished: %t, and a guess: %t", finished, a.isGuess("key"))
		}
	}
}
