package dht

import (
	"sync"

	"example.org/valid/chain"
)

// A placement follows one value until every holder has answered.
type placement struct {
	Outgoing
	settled chan struct{}

	mu sync.Mutex
	// open counts the answers to come, and one more until all are sent.
	open int
	// acked says, for each place, whether a holder has the value on disk.
	acked map[chain.Hash]bool
	// missed means that a holder was out of reach or not found, so it must be placed again.
	missed  bool
	failure error
}

func (pl *placement) require(basis chain.Hash, guessed bool) {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	pl.missed = pl.missed || guessed
	if _, ok := pl.acked[basis]; !ok {
		pl.acked[basis] = false
	}
}

// expect returns the function that takes one holder's answer.
func (d *DHT) expect(pl *placement, bases ...chain.Hash) func(error) {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	pl.open++
	return func(err error) {
		pl.mu.Lock()
		if err == nil {
			for _, basis := range bases {
				pl.acked[basis] = true
			}
		} else {
			pl.missed, pl.failure = pl.missed || unreachable(err), err
		}
		pl.mu.Unlock()
		d.settle(pl)
	}
}

func (d *DHT) settle(pl *placement) {
	pl.mu.Lock()
	pl.open--
	open, placed := pl.open, !pl.missed
	for _, acked := range pl.acked {
		placed = placed && acked
	}
	pl.mu.Unlock()
	if open == 0 {
		d.endPlacement(pl, placed)
	}
}
