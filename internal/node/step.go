package node

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
	"example.org/valid/internal/store"
)

// A step is one change to one round. It is written with the round locked, and
// nothing of it leaves the node until it is on disk.
type step struct {
	*round
	node *Node
	// from is the peer that brought the received actions.
	from     peer.ID
	received []dht.Item
	signed   []dht.Outgoing
	audience []peer.ID
	// along is what the audience needs to check the signed actions, and recent
	// what the holders may.
	along, recent [][]byte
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
	if err == nil {
		err = change(s)
	}
	if err == nil && r.Round != nil {
		err = s.doWhatIsDue()
	}
	if len(s.received)+len(s.signed) > 0 {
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

// An arrival is what came with an action that is new to its round.
type arrival struct {
	dht.Item
	// listings are where it is to be filed besides.
	listings []harmony.Filing
}

// receive adds others' actions, and returns why any of them was not taken.
func (s *step) receive(actions []*harmony.Action, arrivalOf func(*harmony.Action) arrival) (refused map[chain.CID]error, err error) {
	if s.Round != nil && !slices.ContainsFunc(actions, func(a *harmony.Action) bool { return !s.Has(a.CID) }) {
		return nil, nil
	}
	refused = map[chain.CID]error{}
	actions = slices.DeleteFunc(slices.Clone(actions), func(a *harmony.Action) bool {
		if full := s.checkRoom(a); full != nil {
			refused[a.CID] = full
		}
		return refused[a.CID] != nil
	})
	var added []*harmony.Action
	if s.Round == nil {
		i := slices.IndexFunc(actions, func(a *harmony.Action) bool { return a.CID == s.request })
		if i < 0 {
			for _, a := range actions {
				refused[a.CID] = cmp.Or(refused[s.request], errUnknownRound)
			}
			return refused, nil
		}
		if s.Round, err = s.node.rules.NewRound(actions[i]); err != nil {
			return nil, err
		}
		added = append(added, actions[i])
	}
	others, invalid := s.Add(actions...)
	maps.Copy(refused, invalid)

	added = append(added, others...)
	change := store.Change{Values: make([]store.Value, len(added))}
	for i, a := range added {
		with := arrivalOf(a)
		change.Values[i] = s.node.keep(a, append(with.listings, a.RoundFiling())...)
		s.received = append(s.received, dht.Item{Data: a.Bytes, Told: with.Told})
	}
	s.hear(others)
	_, err = s.apply(change)
	for _, a := range actions {
		if err == nil && a.Kind == harmony.KindReveal && errors.Is(refused[a.CID], harmony.ErrNoOpening) {
			err = s.keepFalseReveal(a)
		}
	}
	return refused, err
}

var errUnknownRound = errors.New("its request is missing")

func (s *step) send() {
	basis := harmony.RoundBasis(s.request)
	if len(s.briefing) > 0 {
		s.node.dht.Tell(basis, s.briefing, s.newcomers)
	}
	push := dht.Push{Basis: basis, Values: s.signed, Audience: s.audience, Along: s.along, Recent: s.recent}
	if s.follow {
		push.Watch = s.node.follow(s.request, s.entered)
	}
	if len(s.signed) > 0 {
		s.publication = s.node.dht.Publish(push)
	}
	if len(s.received) > 0 {
		s.node.dht.Forward(basis, s.received, s.from)
	}
	if len(s.toPlace) > 0 {
		s.node.dht.Place(s.toPlace, s.placeAfter)
	}
}
