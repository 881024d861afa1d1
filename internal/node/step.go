package node

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/store"
)

// A step is one change to one round. It is written with the round locked, and
// nothing of it leaves the node until it is on disk.
type step struct {
	*round
	node *Node
	// from is the peer that brought the received actions.
	from     peer.ID
	received [][]byte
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
	toVet   []*harmony.Action

	publication *dht.Publication
}

// publish is advance for a user's change. It also waits for peers to
// acknowledge whatever that signs or resends.
func (n *Node) publish(ctx context.Context, r *round, change func(*step) error) (Delivery, error) {
	s, err := n.advance(r, change)
	if err != nil {
		return Delivery{}, err
	}
	return delivered(ctx, s.publication), nil
}

func delivered(ctx context.Context, publication *dht.Publication) Delivery {
	if publication == nil {
		return Delivery{}
	}
	acks, err := publication.Acks(ctx)
	if acks > 0 {
		return Delivery{Acknowledged: acks}
	}
	return Delivery{Notices: []string{
		"No peer has acknowledged this yet (" + err.Error() + "). It is on this node's disk, " +
			"and goes out by itself once the daemon reaches a peer.",
	}}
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

// receive adds others' actions, and returns why any of them was not taken. Each
// that is new is also filed where listings says.
func (s *step) receive(actions []*harmony.Action, listings func(*harmony.Action) []harmony.Filing) (refused map[chain.CID]error, err error) {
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

	var change store.Change
	for _, a := range append(added, others...) {
		change.Values = append(change.Values, s.node.keep(a, append(listings(a), a.RoundFiling())...))
		s.received = append(s.received, a.Bytes)
	}
	s.heard = time.Now()
	_, err = s.apply(change)
	for _, a := range actions {
		if err == nil && a.Kind == harmony.KindReveal && errors.Is(refused[a.CID], harmony.ErrNoOpening) {
			err = s.keepFalseReveal(a)
		}
	}
	return refused, err
}

var errUnknownRound = errors.New("its request is missing")

// sign appends e to the node's chain and to the round. The rest of change is
// written in the same batch.
func (s *step) sign(e harmony.Entry, change store.Change) (*harmony.Action, error) {
	if err := s.checkNoneAstray(); err != nil {
		return nil, err
	}
	a, outgoing, err := s.node.append(e, s.Check, func(*harmony.Action) store.Change {
		change.Request = s.request
		return change
	})
	if err != nil {
		return nil, err
	}
	if change.Seal != nil {
		s.me.Sealed = change.Seal
	}
	err = s.Restore(a)
	s.queue(a, outgoing)
	return a, err
}

// queue adds one of the node's own actions to what the step sends.
func (s *step) queue(a *harmony.Action, outgoing dht.Outgoing) {
	s.signed = append(s.signed, outgoing)
	for _, agent := range s.Audience(a.Kind) {
		s.audience = append(s.audience, peer.ID(agent.PeerID()))
	}
	if seat, ok := a.Body.(*harmony.Seat); ok {
		s.along = append(s.along, s.Get(seat.Offer).Bytes)
	}
}

// resend queues an action that the node signed before, to learn who has it.
func (s *step) resend(a *harmony.Action) {
	s.queue(a, dht.Outgoing{Item: dht.Item{Data: a.Bytes}})
}

// append signs e, if check takes it, and writes it to the chain and the outbox.
func (n *Node) append(e harmony.Entry, check func(*harmony.Action) error, with func(*harmony.Action) store.Change) (*harmony.Action, dht.Outgoing, error) {
	if err := n.Barred(); err != nil {
		return nil, dht.Outgoing{}, err
	}
	var a *harmony.Action
	var outgoing []dht.Outgoing
	_, err := n.source.Append(now(), e.Kind(), harmony.Encode(e),
		func(signed *chain.Action) (err error) {
			if a, err = n.rules.Read(signed); err == nil {
				err = check(a)
			}
			return fault.Invalid.Wrap(err)
		},
		func(*chain.Action) (err error) {
			change := with(a)
			change.Follow = !a.Round.IsZero()
			change.Values = []store.Value{toPlace(a, a.Filings()...)}
			outgoing, err = n.store.Apply(change)
			return err
		})
	if err != nil {
		return nil, dht.Outgoing{}, err
	}
	n.parsed.Add(a.CID, a)
	n.log.Info("signed", "kind", a.Kind, "request", a.Round, "cid", a.CID)
	return a, outgoing[0], nil
}

func (s *step) doWhatIsDue() error {
	if s.node.isAskedToConvene(s.Request()) && !s.followed {
		s.me.Convenes = true
		_, open := s.Due(s.me, now())
		s.me.Convenes = !open || s.node.convened.admit(s.request, s.Request().Author)
	}
	involved := s.Involves(s.me)
	for involved && s.node.maySign() {
		e := s.Next(s.me, now())
		if e == nil {
			break
		}
		if _, err := s.sign(e, store.Change{}); errors.Is(err, errAstray) {
			break
		} else if err != nil {
			return err
		}
	}
	if involved {
		s.brief()
		s.startVetting()
	}
	if err := s.raiseConflicts(); err != nil {
		return err
	}
	var change store.Change
	for _, result := range s.Results(s.now()) {
		// Only this node may know of a record that came of a deadline, so it places that.
		place := involved || result.Record.Status == harmony.PhasePartial || s.triedEscrows
		change.Values = append(change.Values, s.recordValues(result, place)...)
		s.placeAfter = s.waitToPlace(result)
	}
	if involved || s.triedEscrows {
		absent, err := s.absentees()
		if err != nil {
			return err
		}
		change.Values = append(change.Values, absent...)
	}
	if involved && !s.followed {
		_, change.Follow = s.Due(s.me, now())
		s.follow = s.follow || change.Follow
	}
	var err error
	s.toPlace, err = s.apply(change)
	return err
}

// brief notes the participants that are new to the node, and what it signed
// before it knew to send them that.
func (s *step) brief() {
	if s.WindowOpen() {
		return
	}
	kind := harmony.KindCommitment
	if s.Convener() == s.me.Agent {
		kind = harmony.KindSeat
	}
	for _, agent := range s.Audience(kind) {
		if !s.briefed[agent] && agent != s.me.Agent {
			s.briefed[agent], s.newcomers = true, append(s.newcomers, peer.ID(agent.PeerID()))
		}
	}
	if len(s.newcomers) == 0 {
		return
	}
	for _, a := range s.Briefing(s.me.Agent) {
		sent := func(o dht.Outgoing) bool { return bytes.Equal(o.Data, a.Bytes) }
		if !slices.ContainsFunc(s.signed, sent) {
			s.briefing = append(s.briefing, a.Bytes)
		}
	}
}

// A record's holders each need its whole round. So the first of its validators
// places it once they have the reveals, and the other participants only later,
// when there is seldom more to send than the record.
const (
	placeFirstAfter = 30 * time.Millisecond
	placeAgainAfter = time.Second
)

func (s *step) waitToPlace(result *harmony.Result) time.Duration {
	if s.triedEscrows || result.Record.Status != harmony.PhaseComplete || result.Record.Participants[0] == s.me.Agent {
		return placeFirstAfter
	}
	return placeAgainAfter
}

// recordValues returns what to write to keep a record, if it is new.
func (s *step) recordValues(result *harmony.Result, place bool) []store.Value {
	if s.records[result.CID] {
		return nil
	}
	s.records[result.CID] = true
	if s.Involves(s.me) {
		s.node.log.Info("derived a record", "request", s.request, "record", result.CID, "status", result.Record.Status)
	}
	return []store.Value{{CID: result.CID, Data: result.Bytes, IsRecord: true, Card: store.CardOf(s.Request(), result.Record.Outcome), Outgoing: place}}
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
		s.node.dht.Forward(basis, s.received, s.from)
	}
	if len(s.toPlace) > 0 {
		s.node.dht.Place(s.toPlace, s.placeAfter)
	}
	for _, offer := range s.toVet {
		s.node.spawn(func() {
			if err := s.node.vet(s.node.ctx, offer); err != nil && s.node.ctx.Err() == nil {
				s.node.log.Error("cannot look up an offer", "request", s.request, "error", err)
			}
		})
	}
}

// Delivery says how far one of the node's own actions has got.
type Delivery struct {
	// Acknowledged counts the peers that have it on disk.
	Acknowledged int `json:"acknowledged"`
	// Notices are what the user should know or do next.
	Notices []string `json:"notices,omitempty"`
}
