package node

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
	"example.org/valid/internal/store"
)

// A batch is what one peer sent in one message, on its way to disk.
type batch struct {
	node     *Node
	from     peer.ID
	items    []dht.Item
	actions  []*harmony.Action
	receipts []dht.Receipt
	// arrivals are set for the items that are held as part of their rounds.
	arrivals []*arrival
	steps    []*step
	// waitingSince is when it began to wait for what its items rest on, if it has.
	waitingSince time.Time
}

// hold validates items, stores the valid ones under one fsync, and acts on them.
func (n *Node) hold(from peer.ID, items []dht.Item) ([]dht.Receipt, error) {
	if len(items) == 0 { // as from a holder with nothing to list, which must not cost the wait for a shared fsync
		return nil, nil
	}
	b := &batch{
		node: n, from: from, items: items,
		actions: make([]*harmony.Action, len(items)), receipts: make([]dht.Receipt, len(items)),
		arrivals: make([]*arrival, len(items)),
	}
	if !items[0].Pulled {
		n.lastBatch.Store(time.Now().UnixMilli())
	}
	b.parse()
	err := errors.Join(b.addToRounds(), b.file(), b.confirmRecords())
	if err != nil {
		n.log.Error("cannot store what a peer sent", "error", err)
		return nil, cmp.Or(b.finish(), errors.New("this node cannot store anything at present"))
	}
	if items[0].Pulled && b.canWait() && n.spawn(func() { _ = b.finish() }) {
		return b.receipts, nil // a failed store tells the daemon itself
	}
	return b.receipts, b.finish()
}

// finish puts the batch on disk, and then sends what came of it.
func (b *batch) finish() error {
	if b.canWait() {
		time.Sleep(shareSync)
	}
	if err := b.sendSteps(); err != nil {
		return err
	}
	b.forwardConvened()
	return nil
}

func (b *batch) sendSteps() error {
	if err := b.node.store.Sync(); err != nil {
		return err
	}
	for _, s := range b.steps {
		s.send()
	}
	b.steps = nil
	return nil
}

// shareSync is how long a batch that holds nobody up waits for another's fsync.
const shareSync = 10 * time.Millisecond

// canWait reports whether the sender, and whoever the node must now tell, can.
func (b *batch) canWait() bool {
	return !slices.ContainsFunc(b.items, func(item dht.Item) bool { return !item.Patient && !item.Pulled }) &&
		!slices.ContainsFunc(b.receipts, func(r dht.Receipt) bool { return r.Refused != "" }) &&
		!slices.ContainsFunc(b.steps, func(s *step) bool { return len(s.signed)+len(s.briefing) > 0 })
}

func (b *batch) parse() {
	for i, item := range b.items {
		if harmony.IsRecord(item.Data) {
			continue
		}
		var err error
		if b.actions[i], err = b.node.parse(item.Data); err != nil {
			b.receipts[i] = dht.Refuse(err)
			b.receipts[i].Invalid = !errors.Is(err, harmony.ErrFromFuture)
		}
	}
}

// parse reads an action from a peer.
func (n *Node) parse(data []byte) (*harmony.Action, error) {
	c, parse := chain.Sum(data), n.rules.Parse
	if a, ok := n.parsed.Peek(c); ok {
		return a, nil
	}
	if n.checked.Contains(c) {
		parse = n.rules.Decode
	}
	a, err := parse(bytes.Clone(data))
	if err != nil {
		return nil, err
	}
	if err := n.rules.CheckDate(a, now()); err != nil {
		return nil, err
	}
	n.remember(a)
	return a, nil
}

// remember notes an action whose signature is good.
func (n *Node) remember(a *harmony.Action) {
	if len(a.Bytes) <= maxParsedSize {
		n.parsed.Add(a.CID, a)
	} else {
		n.checked.Add(a.CID, struct{}{})
	}
}

// forRound reports whether the i-th item is to be held as part of its round.
func (b *batch) forRound(i int) bool {
	a := b.actions[i]
	if a == nil || a.Round.IsZero() {
		return false
	}
	return b.node.isAskedToConvene(a) || slices.Contains(b.items[i].Bases, harmony.RoundBasis(a.Round))
}

func (b *batch) addToRounds() (err error) {
	byRound := map[chain.CID][]*arrival{}
	for i, a := range b.actions {
		if b.forRound(i) {
			// Another call may pass an early arrival on after this one's buffer is reused.
			b.arrivals[i] = &arrival{Action: a, from: b.from, told: bytes.Clone(b.items[i].Told)}
			if a.Signed() {
				b.arrivals[i].listings = b.listings(i)
			}
			byRound[a.Round] = append(byRound[a.Round], b.arrivals[i])
		}
	}
	var waiting []*round
	for request, arrivals := range byRound {
		r, waits := b.node.rounds.acquire(request), false
		err = errors.Join(err, b.write(r, func(s *step) error {
			err := s.receive(arrivals)
			waits = slices.ContainsFunc(arrivals, (*arrival).isEarly) && b.expects(s) && s.keepEarly(arrivals)
			return err
		}))
		if waits {
			waiting = append(waiting, r)
		} else {
			b.node.rounds.release(r)
		}
	}
	if len(waiting) > 0 {
		err = errors.Join(err, b.await(func(ctx context.Context) {
			for _, r := range waiting {
				r.awaitEarly(ctx, byRound[r.request])
				b.node.rounds.release(r)
			}
		}))
	}
	for i, a := range b.arrivals {
		if a != nil && a.refusal != nil {
			b.receipts[i] = refusal(a.refusal, a.Round)
		}
	}
	return err
}

func (b *batch) write(r *round, change func(*step) error) error {
	s, err := b.node.write(r, change)
	b.steps = append(b.steps, s)
	return err
}

// refusal asks for more of the round, if that could change the answer.
func refusal(reason error, request chain.CID) dht.Receipt {
	receipt := dht.Refuse(reason)
	missing, isMissing := errors.AsType[*harmony.MissingError](reason)
	if isMissing {
		receipt.Missing = missing.CIDs
	}
	if isMissing || errors.Is(reason, errUnknownRound) || errors.Is(reason, harmony.ErrUnsupported) || errors.Is(reason, harmony.ErrPremature) {
		receipt.Needs = harmony.RoundBasis(request)
	}
	return receipt
}

// keep returns the value that stores a peer's action. One of the node's own,
// which it may have lost, also goes back on its chain.
func (n *Node) keep(a *harmony.Action, filings ...harmony.Filing) store.Value {
	v := valueOf(a, filings...)
	if a.Author == n.agent {
		n.source.Adopt(a.Action)
		v.Filings, v.Private = slices.Concat(filings, a.Listings()), []harmony.Filing{{Basis: store.ReturnedBasis(a.Round)}}
	}
	return v
}

func valueOf(a *harmony.Action, filings ...harmony.Filing) store.Value {
	return store.Value{CID: a.CID, Data: a.Bytes, Author: a.Author, Filings: filings, Card: store.CardOf(a, "")}
}

// toPlace is valueOf for an action that this node is to place.
func toPlace(a *harmony.Action, filings ...harmony.Filing) store.Value {
	v := valueOf(a, filings...)
	v.Outgoing = true
	return v
}
