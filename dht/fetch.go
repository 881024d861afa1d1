package dht

import (
	"context"
	"errors"
	"slices"

	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
	"example.org/valid/p2p"
)

// maxPages bounds one sync with one holder, which could otherwise list for ever.
const maxPages = 4096

// ErrNotFound means that no peer that was asked has the value.
var ErrNotFound = errors.New("no peer has it")

// Get fetches a value from the holders of its CID, and says who had it.
func (d *DHT) Get(ctx context.Context, c chain.CID) ([]byte, peer.ID, error) {
	type found struct {
		data []byte
		from peer.ID
	}
	first := make(chan found, 1)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	ask := func(p peer.ID) error {
		data, err := d.call(p, opGet, c[:])
		if len(data) > 0 && chain.Sum(data) == c {
			select {
			case first <- found{data, p}:
			default:
			}
			stop()
		}
		return err
	}
	holders := d.holders(Key(c))
	_, err := gather(ctx, d, holders, ask)
	if ctx.Err() == nil {
		_, _ = gather(ctx, d, d.formerHolders(Key(c), holders), ask)
	}
	select {
	case f := <-first:
		return f.data, f.from, nil
	default:
	}
	if err == nil {
		err = ErrNotFound
	}
	return nil, "", err
}

// Sync gives the Ledger what a basis's holders, and any further peers, have
// under it from a rank on. It fails only if none of them answered.
func (d *DHT) Sync(ctx context.Context, basis chain.Hash, from uint64, further ...peer.ID) error {
	peers := slices.Concat(d.holders(basisKey(basis)), further)
	return d.syncWith(ctx, peers, listCall{Basis: basis, From: Position{Rank: from}}, nil)
}

// SyncFormer is Sync with the peers that may have held a basis before the
// network grew. It is for when the present holders have nothing.
func (d *DHT) SyncFormer(ctx context.Context, basis chain.Hash) error {
	key := basisKey(basis)
	return d.syncWith(ctx, d.formerHolders(key, d.holders(key)), listCall{Basis: basis}, nil)
}

// syncWith lists from every peer at once. For a watch, it also registers with
// the watch's holders, and gives every peer what it lacks.
func (d *DHT) syncWith(ctx context.Context, peers []peer.ID, call listCall, watched []peer.ID) (err error) {
	if call.Digest, err = d.digest(call.Basis, call.From); err != nil {
		return err
	}
	_, err = gather(ctx, d, peers, func(p peer.ID) error {
		call := call
		call.Watch = slices.Contains(watched, p)
		theirs, err := d.pull(p, call)
		if err == nil && theirs != nil && watched != nil {
			return d.repair(p, call, theirs)
		}
		return err
	})
	return err
}

// pull reads p's set page by page, and returns its CIDs, or nil if it is the
// same as ours.
func (d *DHT) pull(p peer.ID, call listCall) (map[chain.CID]bool, error) {
	theirs := map[chain.CID]bool{}
	// A value that is over a limit by itself is taken if a later one cites it.
	var refused []Item
	for range maxPages {
		var page listReply
		if err := d.callWith(p, opList, &call, &page); err != nil || page.Same {
			return nil, err
		}
		if len(page.Values) > maxBatchItems {
			return nil, p2p.Refusal("its page is too long")
		}
		items := refused
		for _, value := range page.Values {
			items = append(items, Item{value, []chain.Hash{call.Basis}})
		}
		receipts, err := d.ledger.Hold(p, items)
		if err != nil {
			return nil, err
		}
		known := len(theirs)
		refused = nil
		for i, receipt := range receipts {
			theirs[chain.Sum(items[i].Data)] = true
			if receipt.Refused != "" {
				refused = append(refused, items[i])
			}
		}
		// A holder that repeats itself, or lists mostly junk, is stalling.
		if page.Next == nil || len(theirs) == known || len(refused) > 2*maxBatchItems {
			break
		}
		call = listCall{Basis: call.Basis, From: *page.Next}
	}
	return theirs, nil
}

// repair sends p the values under a basis that it did not list.
func (d *DHT) repair(p peer.ID, call listCall, theirs map[chain.CID]bool) error {
	var parcels []parcel
	err := d.ledger.Scan(call.Basis, call.From, func(at Position) bool {
		if !theirs[at.CID] {
			if data, _ := d.ledger.Get(at.CID); data != nil {
				parcels = append(parcels, parcel{Item: Item{data, []chain.Hash{call.Basis}}})
			}
		}
		return true
	})
	if len(parcels) > 0 {
		d.send(route{p, false}, parcels)
	}
	return err
}
