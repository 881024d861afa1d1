package node

import (
	"errors"
	"fmt"
	"slices"

	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
	"example.org/valid/internal/store"
)

// maxRecordsPerRound bounds the superseded partial records that peers can make
// a holder keep.
const maxRecordsPerRound = 2 * harmony.MaxValidators

// A batch is what one peer sent in one message, on its way to disk.
type batch struct {
	node     *Node
	from     peer.ID
	items    []dht.Item
	actions  []*harmony.Action
	receipts []dht.Receipt
	// inRound marks the items that are held as part of their rounds, and listed
	// those of them that were filed under their listings at the same time.
	inRound, listed []bool
	steps           []*step
}

// hold validates items, stores the valid ones under one fsync, and acts on them.
func (n *Node) hold(from peer.ID, items []dht.Item) ([]dht.Receipt, error) {
	b := &batch{
		node: n, from: from, items: items,
		actions: make([]*harmony.Action, len(items)), receipts: make([]dht.Receipt, len(items)),
		inRound: make([]bool, len(items)), listed: make([]bool, len(items)),
	}
	b.parse()
	err := errors.Join(b.addToRounds(), b.file(), b.confirmRecords())
	if err := n.store.Sync(); err != nil {
		return nil, err
	}
	for _, s := range b.steps {
		s.send()
	}
	if err != nil {
		n.log.Error("cannot store what a peer sent", "error", err)
		return nil, errors.New("this node cannot store anything at present")
	}
	b.forwardConvened()
	return b.receipts, nil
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
	if a, ok := n.parsed.Get(chain.Sum(data)); ok {
		return a, nil
	}
	a, err := n.rules.Parse(data)
	if err != nil {
		return nil, err
	}
	if err := n.rules.CheckDate(a, now()); err != nil {
		return nil, err
	}
	n.parsed.Add(a.CID, a)
	return a, nil
}

// forRound reports whether the i-th item is to be held as part of its round.
func (b *batch) forRound(i int) bool {
	a := b.actions[i]
	if a == nil || a.Round.IsZero() {
		return false
	}
	return b.node.isAskedToConvene(a) || slices.Contains(b.items[i].Bases, harmony.RoundBasis(a.Round))
}

func (b *batch) addToRounds() error {
	members := map[chain.CID][]int{}
	for i, a := range b.actions {
		if b.inRound[i] = b.forRound(i); b.inRound[i] {
			members[a.Round] = append(members[a.Round], i)
		}
	}
	for request, indexes := range members {
		actions := make([]*harmony.Action, len(indexes))
		for n, i := range indexes {
			actions[n] = b.actions[i]
		}
		err := b.write(request, func(s *step) error {
			refused, err := s.receive(actions, func(a *harmony.Action) []harmony.Filing {
				// What is new to the round goes under its listings in the same write.
				i := indexes[slices.IndexFunc(actions, func(other *harmony.Action) bool { return other.CID == a.CID })]
				if b.listed[i] = a.Signed(); !b.listed[i] {
					return nil
				}
				return b.listings(i)
			})
			for _, i := range indexes {
				if reason := refused[b.actions[i].CID]; reason != nil {
					b.receipts[i] = refusal(reason, request)
				}
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) write(request chain.CID, change func(*step) error) error {
	r := b.node.rounds.acquire(request)
	defer b.node.rounds.release(r)
	s, err := b.node.write(r, change)
	s.from = b.from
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

// listings returns those of the i-th item's that it was sent for.
func (b *batch) listings(i int) []harmony.Filing {
	bases := b.items[i].Bases
	if len(bases) == 0 || len(bases) == 1 && b.inRound[i] && !b.node.isAskedToConvene(b.actions[i]) {
		return nil
	}
	return slices.DeleteFunc(b.actions[i].Listings(), func(f harmony.Filing) bool { return !slices.Contains(bases, f.Basis) })
}

// file stores the actions under their CIDs, and under the listings asked for.
func (b *batch) file() error {
	var change store.Change
	var chained []*harmony.Action
	for i, a := range b.actions {
		if a == nil || b.receipts[i].Refused != "" {
			continue
		}
		listings := b.listings(i)
		if !b.inRound[i] {
			if b.receipts[i] = b.checkAlone(a); b.receipts[i].Refused != "" {
				continue
			}
		} else if len(listings) == 0 {
			continue
		}
		if !b.listed[i] && !b.node.hasEnough(a, change) {
			change.Values = append(change.Values, b.node.keep(a, listings...))
		}
		if a.Signed() && len(listings) > 0 && listings[0].Basis == harmony.AgentBasis(a.Author) {
			chained = append(chained, a)
		}
	}
	if _, err := b.node.store.Apply(change); err != nil {
		return err
	}
	return b.node.raiseForks(chained)
}

// hasEnough reports whether a is a warrant or revocation that says no more than
// those that are held, or pending. It is then acknowledged, and not kept.
func (n *Node) hasEnough(a *harmony.Action, pending store.Change) bool {
	filing, isCharge := a.ChargeFiling()
	if !isCharge {
		return false
	}
	held, _ := n.filedAt(filing)
	for _, v := range pending.Values {
		if slices.Contains(v.Filings, filing) {
			held = append(held, v.CID)
		}
	}
	return len(held) >= maxCharges
}

// keep returns the value that stores a peer's action. One of the node's own,
// which it may have lost, also goes back on its chain.
func (n *Node) keep(a *harmony.Action, filings ...harmony.Filing) store.Value {
	v := valueOf(a, filings...)
	if a.Author == n.agent {
		n.source.Adopt(a.Action)
		v.Filings, v.Private = append(filings, a.Listings()...), []harmony.Filing{{Basis: store.ReturnedBasis(a.Round)}}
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

// checkAlone judges an action that is to be held without its round.
func (b *batch) checkAlone(a *harmony.Action) dht.Receipt {
	if full := b.node.checkRoom(a, false); full != nil {
		if held, _ := b.node.store.Get(a.CID); held == nil {
			return dht.Refuse(full)
		}
	}
	return b.checkOpening(a)
}

// checkOpening has even a holder that lacks the round check a Reveal against
// its Commitment.
func (b *batch) checkOpening(a *harmony.Action) dht.Receipt {
	reveal, ok := a.Body.(*harmony.Reveal)
	if !ok {
		return dht.Receipt{}
	}
	var commitment *harmony.Action
	if i := slices.IndexFunc(b.actions, func(c *harmony.Action) bool { return c != nil && c.CID == reveal.Commitment }); i >= 0 {
		commitment = b.actions[i]
	} else if data, _ := b.node.store.Get(reveal.Commitment); data != nil {
		commitment, _ = b.node.rules.Decode(data)
	}
	if commitment == nil {
		receipt := dht.Refuse(errors.New("the reveal's commitment is missing"))
		receipt.Missing = []chain.CID{reveal.Commitment}
		return receipt
	}
	if _, err := harmony.Open(a, commitment); err != nil {
		// That fails unless the commitment is its author's, and then nothing is proved.
		_ = b.node.raise(a.Author, harmony.FalseReveal, func() (*harmony.Action, error) {
			if commitment.Author != a.Author {
				return nil, err
			}
			return b.node.rules.NewWarrant(harmony.FalseReveal, commitment, a)
		})
		return dht.Refuse(err)
	}
	return dht.Receipt{}
}

// confirmRecords keeps a record only if the node derives the same bytes itself.
func (b *batch) confirmRecords() error {
	for i, item := range b.items {
		if !harmony.IsRecord(item.Data) {
			continue
		}
		record, err := harmony.DecodeRecord(item.Data)
		if err != nil {
			b.receipts[i] = dht.Refuse(err)
			continue
		}
		err = b.write(record.Request, func(s *step) error {
			if s.records[chain.Sum(item.Data)] {
				return nil
			}
			result, reason := s.confirm(item.Data)
			if reason != nil {
				b.receipts[i] = refusal(reason, record.Request)
				return nil
			}
			if result.Record.Status == harmony.PhasePartial && !s.records[result.CID] && len(s.records) >= maxRecordsPerRound {
				b.receipts[i] = dht.Refuse(fmt.Errorf("partial record: %w", harmony.ErrNoRoom))
				return nil
			}
			_, err := s.apply(store.Change{Values: s.recordValues(result, false)})
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *round) confirm(record []byte) (*harmony.Result, error) {
	if r.Round == nil {
		return nil, errUnknownRound
	}
	return r.Confirm(record, now())
}

// forwardConvened passes requests on to the conveners that watch for them.
func (b *batch) forwardConvened() {
	for i, a := range b.actions {
		if a == nil || a.Kind != harmony.KindRequest || b.receipts[i].Refused != "" {
			continue
		}
		convener := a.Body.(*harmony.Request).Convener
		if basis := harmony.ConvenerBasis(convener); slices.Contains(b.items[i].Bases, basis) && b.from == peer.ID(a.Author.PeerID()) {
			b.node.dht.Forward(basis, [][]byte{a.Bytes}, b.from)
		}
	}
}
