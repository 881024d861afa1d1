package node

import (
	"time"

	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/dht"
	"example.org/valid/harmony"
	"example.org/valid/internal/store"
)

// A step is one change to one round. It is written with the round locked, and
// nothing of it leaves the node until it is on disk.
type step struct {
	*round
	node     *Node
	received []dht.Item
	signed   []dht.Outgoing
	audience []peer.ID
	// along is what the audience needs to check the signed actions.
	along [][]byte
	// briefing is what the node has signed that newcomers to the panel have missed.
	briefing  [][]byte
	newcomers []peer.ID
	// toPlace are new records, and absentees' offers.
	toPlace []dht.Outgoing
	// placeAfter leaves them to another participant at first.
	placeAfter time.Duration
	// entered says that the node's first action in the round is among the signed.
	entered bool
	follow  bool

	publication *dht.Publication
}

// advance runs change on r, then does whatever has become due in the round, and
// sends the result once it is on disk.
func (n *Node) advance(r *round, change func(*step) error) (*step, error) {
	s, err := n.write(r, change)
	if err := n.store.Sync(); err != nil {
		return s, err
	}
	s.send()
	return s, err
}

// write is the first half of advance. The caller syncs the store, then calls
// send, even after an error: what was signed before it stands.
func (n *Node) write(r *round, change func(*step) error) (*step, error) {
	s := &step{round: r, node: n}
	r.mu.Lock()
	defer r.mu.Unlock()
	err := n.load(r)
	records := len(r.records)
	if err == nil {
		err = change(s)
	}
	if s.entered {
		r.me.SyncedAt = max(r.me.SyncedAt, now()) // from here on the holders push
	}
	if err == nil && r.Round != nil {
		err = s.doWhatIsDue()
	}
	if len(s.received)+len(s.signed) > 0 || len(r.records) > records {
		close(r.changed)
		r.changed = make(chan struct{})
		n.feeds.changed(r.request)
	}
	return s, err
}

// apply writes to the store. If it cannot, the copy in memory may be ahead of
// the disk, and is dropped.
func (s *step) apply(c store.Change) ([]dht.Outgoing, error) {
	c.Request = s.request
	outgoing, err := s.node.store.Apply(c)
	if err != nil {
		s.loaded = false
	}
	return outgoing, err
}

func (s *step) send() {
	basis := harmony.RoundBasis(s.request)
	if len(s.briefing) > 0 {
		s.node.dht.Tell(basis, s.briefing, s.newcomers)
	}
	push := dht.Push{Basis: basis, Values: s.signed, Audience: s.audience, Along: s.along}
	if s.follow {
		push.Watch = s.node.follow(s.request, s.entered)
	}
	if len(s.signed) > 0 {
		s.publication = s.node.dht.Publish(push)
	}
	if len(s.received) > 0 {
		s.node.dht.Forward(basis, s.received)
	}
	if len(s.toPlace) > 0 {
		s.node.dht.Place(s.toPlace, s.placeAfter)
	}
}
