package watch

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/node"
)

// abstentionReason is public, so it says nothing of what the run found.
const abstentionReason = "An unattended validator could not finish."

// offers says what becomes of an offer that the convener has not answered.
// Withdrawing one is for good, and the convener may only be asleep.
type offers bool

const (
	keepOffers     offers = true
	withdrawOffers offers = false
)

// settle frees a request's disk, and gives back its seat unless a verdict is
// sealed. It goes by the node's word, since a call that failed may have landed.
// If there is still work to come, it returns the round.
func (w *Watcher) settle(ctx context.Context, request chain.CID, keep offers) (waiting *node.Summary, err error) {
	if !w.space.has(request, offered) {
		return nil, w.space.forget(request)
	}
	// A seat is given back even on the way out.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), w.Patience)
	defer cancel()
	view, err := w.round(ctx, request)
	if err != nil {
		return nil, err
	}
	switch view.Standing {
	case harmony.Committed, harmony.Revealed:
		w.tally.Sealed++
		w.Log.Info("sealed a verdict", "request", request)
	case harmony.Offered, harmony.Standby, harmony.Seated:
		if keep == keepOffers && view.Standing != harmony.Standby && !w.space.has(request, started) &&
			w.accepts(view.Summary) && w.checkUsable(view.Summary) == nil {
			return &view.Summary, w.space.clear(request)
		}
		if err := w.giveBack(ctx, request); err != nil && time.Now().Before(view.CommitBy.UTC()) {
			return nil, err
		}
	case harmony.Outside, harmony.Abstained:
	}
	return nil, w.space.forget(request)
}

func (w *Watcher) giveBack(ctx context.Context, request chain.CID) error {
	_, err := ask(ctx, w, func(c *api.Client, ctx context.Context) (node.Abstained, error) {
		return c.Abstain(ctx, request, abstentionReason)
	})
	if err != nil {
		return fmt.Errorf("cannot give back the seat, which `valid abstain %s` does: %w", request, err)
	}
	w.tally.GivenBack++
	w.Log.Info("gave the seat back", "request", request)
	return nil
}

// settleAll settles what earlier looks, or a watcher that was killed, have left.
func (w *Watcher) settleAll(ctx context.Context, keep offers) (waiting []node.Summary, err error) {
	requests, err := w.space.requests()
	for _, request := range requests {
		round, unsettled := w.settle(ctx, request, keep)
		if err = errors.Join(err, unsettled); round != nil {
			waiting = append(waiting, *round)
		}
	}
	return waiting, err
}
