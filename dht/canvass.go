package dht

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/libp2p/go-libp2p/core/peer"
)

// Canvass is Sync for a caller that must know who answered. It asks the present
// and former holders and q.Also, and hears each out. A peer has answered only
// if the Ledger now holds all that it listed.
func (d *DHT) Canvass(ctx context.Context, q Query) (holders, answered []peer.ID) {
	key := basisKey(q.Basis)
	holders = d.holders(key)
	asked := slices.Concat(holders, d.formerHolders(key, holders), q.Also)
	slices.Sort(asked)
	var mu sync.Mutex
	var heard []peer.ID
	_, _ = gather(ctx, d, slices.Compact(asked), Patient, func(p peer.ID) error {
		listed, err := d.pull(p, listCall{Basis: q.Basis, From: Position{Rank: q.From}}, maxPages)
		if err != nil {
			return err
		}
		for c := range listed {
			if data, _ := d.ledger.Get(c); data == nil {
				return errors.New("it listed a value that was refused")
			}
		}
		mu.Lock()
		defer mu.Unlock()
		heard = append(heard, p)
		return nil
	})
	mu.Lock()
	defer mu.Unlock()
	return holders, slices.Clone(heard)
}
