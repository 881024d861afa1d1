package dht

import (
	"slices"

	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
	"example.org/valid/p2p"
)

const (
	// maxSupportSize bounds what is sent to a holder that needs a whole basis.
	maxSupportSize = 16 << 20
	littleSupport  = 32
)

// deliver publishes items to p, and returns how each fared. If p lacks what an
// item refers to, it sends the item again with that, and then once more with the
// whole basis.
func (d *DHT) deliver(p peer.ID, items []Item) []error {
	errs := make([]error, len(items))
	pending := make([]int, len(items))
	for i := range pending {
		pending[i] = i
	}
	batch := items
	for attempt := 0; len(pending) > 0; attempt++ {
		receipts, err := d.exchange(p, batch)
		if err != nil {
			for _, i := range pending {
				errs[i] = err
			}
			break
		}
		var again []int
		var wants []Receipt
		for n, receipt := range receipts[len(batch)-len(pending):] {
			i := pending[n]
			if errs[i] = nil; receipt.Refused != "" {
				errs[i] = p2p.Refusal(receipt.Refused)
			}
			if errs[i] != nil && attempt < 2 && (len(receipt.Missing) > 0 || !receipt.Needs.IsZero()) {
				again, wants = append(again, i), append(wants, receipt)
			}
		}
		batch, pending = nil, again
		for _, i := range pending {
			batch = append(batch, items[i])
		}
		if len(batch) > 0 {
			batch = append(d.supportFor(batch, wants, attempt > 0), batch...)
		}
	}
	return errs
}

// exchange publishes items to p in as many calls as they need.
func (d *DHT) exchange(p peer.ID, items []Item) ([]Receipt, error) {
	var receipts []Receipt
	for len(items) > 0 {
		n, size := 0, 0
		for ; n < min(len(items), maxBatchItems) && size < maxBatchSize; n++ {
			size += len(items[n].Data)
		}
		if err := d.meters.of(p).pace.WaitN(d.ctx, n); err != nil {
			return nil, err
		}
		var reply publishReply
		if err := d.callWith(p, opPublish, &publishCall{items[:n]}, &reply); err != nil {
			return nil, err
		}
		if len(reply.Receipts) != n {
			return nil, p2p.Refusal("its receipts do not match the items")
		}
		receipts, items = append(receipts, reply.Receipts...), items[n:]
	}
	return receipts, nil
}

// support is what a holder asked for, to be sent ahead of the items it refused.
type support struct {
	items []Item
	size  int
	// covered are the values that the holder has or is being sent.
	covered map[chain.CID]bool
	bases   []chain.Hash
}

func (d *DHT) supportFor(refused []Item, receipts []Receipt, whole bool) []Item {
	s := support{covered: map[chain.CID]bool{}}
	for _, item := range refused {
		s.covered[chain.Sum(item.Data)] = true
	}
	for _, receipt := range receipts {
		d.addSupport(&s, receipt, whole)
	}
	return s.items
}

// addSupport adds what a receipt asks for. What is missing may refer to more, so
// a little of the basis goes with it, or with whole all of it.
func (d *DHT) addSupport(s *support, r Receipt, whole bool) {
	var bases []chain.Hash
	if !r.Needs.IsZero() {
		bases = []chain.Hash{r.Needs}
	}
	add := func(c chain.CID) bool {
		if s.covered[c] {
			return true
		}
		s.covered[c] = true
		if data, _ := d.ledger.Get(c); data != nil {
			s.items = append(s.items, Item{Data: data, Bases: bases})
			s.size += len(data)
		}
		return s.size < maxSupportSize
	}
	for _, c := range r.Missing {
		if !add(c) {
			break
		}
	}
	if r.Needs.IsZero() || slices.Contains(s.bases, r.Needs) {
		return
	}
	s.bases = append(s.bases, r.Needs)
	for _, c := range r.Has {
		s.covered[c] = true
	}
	enough := len(s.items) + littleSupport
	// If the scan fails, the holder refuses the item again and says why.
	_ = d.ledger.Scan(r.Needs, Position{}, func(at Position) bool {
		return add(at.CID) && (whole || len(r.Missing) == 0 || len(s.items) < enough)
	})
}
