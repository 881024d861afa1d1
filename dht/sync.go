package dht

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
	"example.org/valid/p2p"
)

// These bound one sync with one holder, which could otherwise list for ever.
const (
	maxPages       = 4096
	pullTimeout    = 2 * time.Minute
	maxRefused     = 2 * maxBatchItems
	maxRefusedSize = 2 * maxBatchSize
)

const (
	shortListPages = 2
	// maxTurn is how long one holder's list may keep the others' waiting.
	maxTurn = 30 * time.Second
)

const errLongList = p2p.Refusal("its list is too long to read at once")

// A Query says what to sync.
type Query struct {
	Basis chain.Hash
	// From is the lowest rank wanted.
	From     uint64
	Patience Patience
	// Also are peers to ask besides the holders.
	Also []peer.ID
	// Former adds the peers that may have held the basis before the network grew.
	Former bool
	// Nearest, if set, asks only so many holders, unless none of them answers. It
	// is for a step that somebody waits on, and that no promise rests on.
	Nearest int
}

// Sync gives the Ledger what the holders of a basis have under it. It fails
// only if none of them answered.
func (d *DHT) Sync(ctx context.Context, q Query) error {
	key := basisKey(q.Basis)
	peers := d.holders(key)
	if q.Nearest > 0 && len(peers) > q.Nearest {
		if d.syncWith(ctx, q, peers[:q.Nearest], nil) == nil {
			return nil
		}
		peers = peers[q.Nearest:]
	}
	if q.Former {
		peers = slices.Concat(peers, d.formerHolders(key, peers))
	}
	return d.syncWith(ctx, q, slices.Concat(peers, q.Also), nil)
}

// syncWith lists from every peer at once. For a watch, it also registers with
// the watched holders, and gives every peer what it lacks.
func (d *DHT) syncWith(ctx context.Context, q Query, peers, watched []peer.ID) error {
	from := Position{Rank: q.From}
	digest, _, err := d.digest(q.Basis, from)
	if err != nil {
		return err
	}
	turn := make(chan struct{}, 1)
	_, err = gather(ctx, d, peers, q.Patience, func(p peer.ID) error {
		call := listCall{Basis: q.Basis, From: from, Digest: digest, Watch: slices.Contains(watched, p)}
		if watched == nil && q.Patience == Hasty {
			return d.pullInTurn(p, call, turn)
		}
		theirs, err := d.pull(p, call, maxPages)
		if err == nil && theirs != nil && watched != nil {
			_, err = d.supply(p, q.Basis, from, theirs)
		}
		return err
	})
	return err
}

// pullInTurn is pull, but that holders with long lists take turns. After the
// first, the others have usually nothing to add, which a digest shows.
func (d *DHT) pullInTurn(p peer.ID, call listCall, turn chan struct{}) (err error) {
	if _, err = d.pull(p, call, shortListPages); !errors.Is(err, errLongList) {
		return err
	}
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-time.After(maxTurn):
	case <-d.ctx.Done():
		return d.ctx.Err()
	}
	if call.Digest, _, err = d.digest(call.Basis, call.From); err == nil {
		_, err = d.pull(p, call, maxPages)
	}
	return err
}

// pull reads p's set page by page, and returns its CIDs, or nil if it is the
// same as ours.
func (d *DHT) pull(p peer.ID, call listCall, pageLimit int) (map[chain.CID]bool, error) {
	theirs := map[chain.CID]bool{}
	// A value that is over a limit by itself is taken if a later one cites it.
	var refused []Item
	for pages, started := 0, time.Now(); pages < pageLimit && time.Since(started) < pullTimeout; pages++ {
		var page listReply
		if err := d.callWith(p, opList, &call, &page); err != nil || page.Same {
			return nil, err
		}
		if len(page.Values) > maxBatchItems {
			return nil, p2p.Refusal("its page is too long")
		}
		items, known := refused, len(theirs)
		for _, value := range page.Values {
			items, theirs[chain.Sum(value)] = append(items, Item{Data: value, Bases: []chain.Hash{call.Basis}, Pulled: true}), true
		}
		receipts, err := d.ledger.Hold(p, items)
		if err != nil || page.Next == nil {
			return theirs, err
		}
		size := 0
		refused = nil
		for i, receipt := range receipts {
			if receipt.Refused != "" {
				refused, size = append(refused, items[i]), size+len(items[i].Data)
			}
		}
		if len(theirs) == known || len(refused) > maxRefused || size > maxRefusedSize {
			return nil, p2p.Refusal("its list repeats itself, or is mostly invalid")
		}
		call = listCall{Basis: call.Basis, From: *page.Next}
	}
	return nil, errLongList
}

// supply sends p the values under a basis that are not among theirs, as far as
// its queue takes them.
func (d *DHT) supply(p peer.ID, basis chain.Hash, from Position, theirs map[chain.CID]bool) (size int, err error) {
	var values [][]byte
	err = d.ledger.Scan(basis, from, func(at Position) bool {
		if !theirs[at.CID] {
			if data, _ := d.ledger.Get(at.CID); data != nil {
				values, size = append(values, data), size+len(data)
			}
		}
		return len(values) < maxQueued && size < maxSupportSize
	})
	if len(values) > 0 {
		d.send(p, soon, parcelsOf(basis, values)...)
	}
	return size, err
}
