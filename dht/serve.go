package dht

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
	"example.org/valid/chain/canon"
	"example.org/valid/p2p"
)

func (d *DHT) serve(ctx context.Context, from peer.ID, op p2p.Op, body []byte) ([]byte, error) {
	switch op {
	case opPublish:
		return d.servePublish(from, body)
	case opList:
		return d.serveList(from, body)
	case opGet, opResolve:
		var c chain.CID
		if err := c.UnmarshalBinary(body); err != nil {
			return nil, err
		}
		if op == opGet {
			return d.ledger.Get(c)
		}
		return d.ledger.Resolve(ctx, c)
	}
	return nil, fmt.Errorf("unknown call %d", op)
}

func (d *DHT) servePublish(from peer.ID, body []byte) ([]byte, error) {
	var call publishCall
	if err := canon.Unmarshal(body, &call); err != nil {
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
	receipts, err := d.ledger.Hold(from, call.Items)
	if err != nil {
		return nil, err
	}
	return canon.Marshal(&publishReply{receipts}), nil
}

func (d *DHT) serveList(from peer.ID, body []byte) ([]byte, error) {
	var call listCall
	if err := canon.Unmarshal(body, &call); err != nil {
		return nil, err
	}
	// Watch before reading, so that no value falls between the two.
	if call.Watch {
		if err := d.watchers.add(call.Basis, from); err != nil {
			return nil, err
		}
	}
	if !call.Digest.IsZero() {
		own, err := d.digest(call.Basis, call.From)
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
func (d *DHT) digest(basis chain.Hash, from Position) (chain.Hash, error) {
	h := sha256.New()
	err := d.ledger.Scan(basis, from, func(at Position) bool {
		h.Write(at.CID[:])
		return true
	})
	return chain.Hash(h.Sum(nil)), err
}
