package dht

import (
	"slices"

	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
	"example.org/valid/p2p"
)

// maxSupportSize bounds what is sent to a holder that needs a whole basis.
const maxSupportSize = 16 << 20

// deliver publishes items to p, and returns how each fared. If p lacks what an
// item refers to, it sends the item again with just that, and then once more
// with the whole basis.
func (d *DHT) deliver(p peer.ID, items []Item) []error {
	errs := make([]error, len(items))
	pending := make([]int, len(items))
	for i := range pending {
		pending[i] = i
	}
	var support support
	for attempt := 0; attempt < 3 && len(pending) > 0; attempt++ {
		batch := support.items
		for _, i := range pending {
			batch = append(batch, items[i])
		}
		receipts, err := d.exchange(p, batch)
		if err != nil {
			for _, i := range pending {
				errs[i] = err
			}
			break
		}
		receipts = receipts[len(support.items):]
		support.reset()
		var again []int
		for n, i := range pending {
			errs[i] = nil
			if receipt := receipts[n]; receipt.Refused != "" {
				errs[i] = p2p.Refusal(receipt.Refused)
				if d.addSupport(&support, items[i], receipt, attempt > 0) {
					again = append(again, i)
				}
			}
		}
		pending = again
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
	bases []chain.Hash
}

func (s *support) reset() { *s = support{} }

// addSupport adds what a receipt asks for, and reports whether it asks for any.
func (d *DHT) addSupport(s *support, item Item, r Receipt, whole bool) bool {
	add := func(c chain.CID, bases []chain.Hash) bool {
		if data, _ := d.ledger.Get(c); data != nil {
			s.items = append(s.items, Item{Data: data, Bases: bases})
			s.size += len(data)
		}
		return s.size < maxSupportSize
	}
	if r.Needs.IsZero() || len(r.Missing) > 0 && !whole {
		for _, c := range r.Missing {
			if !add(c, item.Bases) {
				break
			}
		}
		return len(r.Missing) > 0
	}
	if !slices.Contains(s.bases, r.Needs) {
		s.bases = append(s.bases, r.Needs)
		has := make(map[chain.CID]bool, len(r.Has))
		for _, c := range r.Has {
			has[c] = true
		}
		// If the scan fails, the holder refuses the item again and says why.
		_ = d.ledger.Scan(r.Needs, Position{}, func(at Position) bool { return has[at.CID] || add(at.CID, []chain.Hash{r.Needs}) })
	}
	return true
}
