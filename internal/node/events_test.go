package node

import (
	"errors"
	"testing"

	"example.org/valid/chain"
)

func TestAFeedQueuesARoundOnceAndEndsWhenItsReaderIsTooSlow(t *testing.T) {
	n := new(Node)
	feed := n.Events()
	defer feed.Close()
	round := func(i int) chain.CID { return chain.CID{1, byte(i), byte(i >> 8)} }
	for i := range 3 * maxPending {
		n.feeds.changed(round(i % maxPending))
	}
	if first, err := feed.take(); first != round(0) || err != nil {
		t.Fatalf("got %s, %v", first, err)
	}
	n.feeds.changed(round(maxPending))
	n.feeds.changed(round(maxPending + 1))
	if _, err := feed.Next(t.Context()); !errors.Is(err, ErrTooSlow) || len(feed.queue) > maxPending {
		t.Errorf("got %v, with %d queued", err, len(feed.queue))
	}
}
