package dht

import (
	"context"
	"sync"
	"time"

	"example.org/valid/chain"
)

// What could not be placed is tried again when a peer appears, and otherwise
// after minRetry, then ever less often.
const (
	minRetry = 100 * time.Millisecond
	maxRetry = time.Minute
)

// outbox tracks which of the Ledger's outgoing values are on their way.
type outbox struct {
	// retry is raised when a peer appears, and failed when a placement fails.
	retry, failed signal

	mu       sync.Mutex
	inFlight map[uint64]*placement
}

func (o *outbox) init() {
	o.retry, o.failed = newSignal(), newSignal()
	o.inFlight = map[uint64]*placement{}
}

func (o *outbox) begin(values []Outgoing) []*placement {
	o.mu.Lock()
	defer o.mu.Unlock()
	placements := make([]*placement, len(values))
	for i, v := range values {
		placements[i] = &placement{Outgoing: v, settled: make(chan struct{}), open: 1, acked: map[chain.Hash]bool{}}
		if v.Ticket != 0 {
			o.inFlight[v.Ticket] = placements[i]
		}
	}
	return placements
}

func (d *DHT) endPlacement(pl *placement, placed bool) {
	defer close(pl.settled)
	if pl.Ticket == 0 {
		return
	}
	if placed {
		if err := d.ledger.Placed(pl.Ticket); err != nil {
			d.log.Error("cannot update the outbox", "error", err)
		}
	} else if pl.failure != nil && !pl.missed {
		d.log.Warn("holders refused a value; will try again", "cid", chain.Sum(pl.Data), "error", pl.failure)
	}
	d.outbox.mu.Lock()
	delete(d.outbox.inFlight, pl.Ticket)
	d.outbox.mu.Unlock()
	if !placed {
		d.outbox.failed.raise()
	}
}

func (d *DHT) keepPlacing() {
	for wait := minRetry; ; {
		if err := d.placeOutbox(d.ctx); err != nil && d.ctx.Err() == nil {
			d.log.Error("cannot read the outbox", "error", err)
		}
		select {
		case <-d.outbox.failed:
			wait = min(2*wait, maxRetry)
		default:
			wait = minRetry
			select {
			case <-d.outbox.failed:
			case <-d.outbox.retry:
				continue
			case <-d.ctx.Done():
			}
		}
		if !d.pause(wait, d.outbox.retry) {
			return
		}
	}
}

// Flush tries once to place everything in the outbox, now, and waits for the answers.
func (d *DHT) Flush(ctx context.Context) error {
	defer d.hurry()()
	return d.placeOutbox(ctx)
}

func (d *DHT) placeOutbox(ctx context.Context) error {
	for after := uint64(0); d.HasPeers(); {
		values, err := d.ledger.Outbox(after, maxBatchItems)
		if err != nil || len(values) == 0 {
			return err
		}
		after = values[len(values)-1].Ticket

		var placements []*placement
		var idle []Outgoing
		d.outbox.mu.Lock()
		for _, v := range values {
			if pl := d.outbox.inFlight[v.Ticket]; pl != nil {
				placements = append(placements, pl)
			} else {
				idle = append(idle, v)
			}
		}
		d.outbox.mu.Unlock()
		for _, pl := range d.outbox.begin(idle) {
			d.plan(pl, ownCID).finish(soon)
			placements = append(placements, pl)
		}
		for _, pl := range placements {
			select {
			case <-pl.settled:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	return nil
}
