package node

import (
	"errors"
	"slices"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
	"example.org/valid/internal/store"
)

// listings returns those of the i-th item's that it was sent for.
func (b *batch) listings(i int) []harmony.Filing {
	bases := b.items[i].Bases
	if len(bases) == 0 || len(bases) == 1 && b.arrivals[i] != nil && !b.node.isAskedToConvene(b.actions[i]) {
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
		var listings []harmony.Filing
		arrival := b.arrivals[i]
		listed := arrival != nil && arrival.kept && a.Signed()
		if arrival != nil && a.Signed() {
			listings = arrival.listings
		} else {
			listings = b.listings(i)
		}
		if arrival == nil {
			if b.receipts[i] = b.checkAlone(a); b.receipts[i].Refused != "" {
				continue
			}
		} else if len(listings) == 0 {
			continue
		}
		if !listed && !b.node.hasEnough(a, change) {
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
