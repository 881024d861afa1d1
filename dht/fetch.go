package dht

import (
	"context"
	"errors"

	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
)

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
	_, err := gather(ctx, d, holders, Patient, ask)
	if ctx.Err() == nil {
		_, _ = gather(ctx, d, d.formerHolders(Key(c), holders), Patient, ask)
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
