package dht

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
	"example.org/valid/chain/canon"
	"example.org/valid/p2p"
)

// metered counts a protocol's calls against their caller's rate.
func (d *DHT) metered(answer p2p.Handler) p2p.Handler {
	return func(ctx context.Context, from peer.ID, op p2p.Op, body []byte) ([]byte, error) {
		d.counters.calls.Add(1)
		if err := d.admit(ctx, from, 1+len(body)/bytesPerUnit); err != nil {
			return nil, err
		}
		reply, err := answer(ctx, from, op, body)
		d.charge(from, len(reply)/bytesPerUnit)
		return reply, err
	}
}

func (d *DHT) answer(ctx context.Context, from peer.ID, op p2p.Op, body []byte) (reply []byte, err error) {
	if op == opPing || op == opOffer {
		defer func() {
			d.counters.upkeep.Add(1)
			d.counters.upkeepBytes.Add(uint64(len(body) + len(reply)))
		}()
	}
	switch op {
	case opPing:
		return d.servePing(from), nil
	case opOffer:
		return d.serveOffer(from, body)
	case opPublish:
		return d.servePublish(ctx, from, body)
	case opList:
		return d.serveList(from, body)
	case opGet:
		var c chain.CID
		if err := c.UnmarshalBinary(body); err != nil {
			return nil, err
		}
		return d.ledger.Get(c)
	}
	return nil, unknownCall(op)
}

func unknownCall(op p2p.Op) error { return fmt.Errorf("unknown call %d", op) }

func (d *DHT) servePublish(ctx context.Context, from peer.ID, body []byte) ([]byte, error) {
	var call publishCall
	if err := canon.UnmarshalShared(body, &call); err != nil {
		return nil, err
	}
	if len(call.Items) > maxBatchItems {
		return nil, fmt.Errorf("a batch of %d items is over the limit of %d", len(call.Items), maxBatchItems)
	}
	for _, item := range call.Items {
		if len(item.Bases) > maxItemBases {
			return nil, fmt.Errorf("an item names %d bases, over the limit of %d", len(item.Bases), maxItemBases)
		}
	}
	if err := d.admitItems(ctx, from, len(call.Items)); err != nil {
		return nil, err
	}
	if err := d.welcome(ctx, from, call.Items); err != nil {
		return nil, err
	}
	receipts, err := d.ledger.Hold(from, call.Items)
	if err != nil {
		return nil, err
	}
	invalid := 0
	for _, receipt := range receipts {
		if receipt.Refused == "" {
			d.counters.taken.Add(1)
			continue
		}
		d.counters.refused.Add(1)
		if receipt.Invalid {
			invalid++
		}
	}
	d.charge(from, invalid*penaltyUnits+d.listHeld(receipts)/slotsPerUnit)
	return canon.Marshal(&publishReply{receipts}), nil
}

// listHeld tells the sender what the node has of each basis that it needs, and
// returns how many values that is.
func (d *DHT) listHeld(receipts []Receipt) (listed int) {
	const maxListed = 4096
	var bases []chain.Hash
	for i := range receipts {
		r := &receipts[i]
		if r.Needs.IsZero() || listed == maxListed || slices.Contains(bases, r.Needs) {
			continue
		}
		bases = append(bases, r.Needs)
		r.Has = d.firstHeld(r.Needs, maxListed-listed)
		listed += len(r.Has)
	}
	return listed
}

// firstHeld returns up to limit CIDs under a basis, which a peer then need not
// send. If the scan fails, the peer just sends more.
func (d *DHT) firstHeld(basis chain.Hash, limit int) (cids []chain.CID) {
	_ = d.ledger.Scan(basis, Position{}, func(at Position) bool {
		cids = append(cids, at.CID)
		return len(cids) < limit
	})
	return cids
}

func (d *DHT) serveList(from peer.ID, body []byte) ([]byte, error) {
	var call listCall
	if err := canon.Unmarshal(body, &call); err != nil {
		return nil, err
	}
	// Watch before reading, so that no value falls between the two.
	if call.Watch {
		d.watchers.add(call.Basis, from)
	}
	if !call.Digest.IsZero() {
		own, count, err := d.digest(call.Basis, call.From)
		d.charge(from, count/slotsPerUnit)
		if err != nil {
			return nil, err
		}
		if own == call.Digest {
			return canon.Marshal(&listReply{Same: true}), nil
		}
	}
	page, err := d.page(call.Basis, call.From)
	return canon.Marshal(&page), err
}

// page reads as much of a basis as fits in one message.
func (d *DHT) page(basis chain.Hash, from Position) (page listReply, err error) {
	size := 0
	scanErr := d.ledger.Scan(basis, from, func(at Position) bool {
		if len(page.Values) == maxBatchItems || size >= maxBatchSize {
			page.Next = &at
			return false
		}
		var value []byte
		if value, err = d.ledger.Get(at.CID); value != nil {
			page.Values = append(page.Values, value)
			size += len(value)
		}
		return err == nil
	})
	if err == nil {
		err = scanErr
	}
	return page, err
}

// digest hashes the CIDs under a basis, in order.
func (d *DHT) digest(basis chain.Hash, from Position) (sum chain.Hash, count int, err error) {
	h := sha256.New()
	err = d.ledger.Scan(basis, from, func(at Position) bool {
		count++
		h.Write(at.CID[:])
		return true
	})
	return chain.Hash(h.Sum(nil)), count, err
}
