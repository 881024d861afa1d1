package scenario

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/node"
)

// A round is one that a scenario plays, with all that the nodes acknowledged of it.
type round struct {
	researcher member
	seats      []*seat

	request, record chain.CID
	began           time.Time
	// took is from the submission until the last participant had the record.
	took time.Duration
}

// A seat is one validator's part in a round.
type seat struct {
	validator member
	outcome   harmony.Outcome

	index int
	// joined is when the node acknowledged its offer.
	joined    chain.Time
	committed node.Committed
}

var outcomes = []harmony.Outcome{harmony.Reproduced, harmony.FailedToReproduce, harmony.PartiallyReproduced, harmony.UnableToAssess}

// newRound plans a round. Its verdicts differ, and variant says how.
func newRound(variant int, researcher member, validators ...member) *round {
	r := &round{researcher: researcher}
	for i, v := range validators {
		r.seats = append(r.seats, &seat{validator: v, outcome: outcomes[(variant+i*variant/len(outcomes))%len(outcomes)]})
	}
	return r
}

// play takes the round from its request to its record.
func (r *round) play(ctx context.Context) error {
	if err := r.submit(ctx); err != nil {
		return err
	}
	err := r.eachSeat(ctx, func(ctx context.Context, s *seat) error {
		if err := r.join(ctx, s); err != nil {
			return err
		}
		return r.commit(ctx, s)
	})
	if err != nil {
		return err
	}
	return r.finish(ctx)
}

func (r *round) eachSeat(ctx context.Context, do func(context.Context, *seat) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, s := range r.seats {
		group.Go(func() error { return do(ctx, s) })
	}
	return group.Wait()
}

// submit leaves the deadlines days off, so that only the validators' own reveals can end the round.
func (r *round) submit(ctx context.Context) error {
	deposit := randomHash()
	r.began = time.Now()
	submitted, err := insist(ctx, r.researcher, func(ctx context.Context, c *api.Client) (node.Submitted, error) {
		return c.Submit(ctx, api.Submission{DataHash: deposit.String(), URL: "https://example.org/deposit.zip", Validators: len(r.seats)})
	})
	r.request = submitted.Request
	return r.failed("submitting", err)
}

func randomHash() (hash chain.Hash) {
	rand.Read(hash[:])
	return hash
}

func (r *round) join(ctx context.Context, s *seat) error {
	joined, err := insist(ctx, s.validator, func(ctx context.Context, c *api.Client) (node.Joined, error) { return c.Join(ctx, r.request) })
	s.index, s.joined = joined.Seat, chain.At(time.Now())
	return r.failed("joining", err)
}

func (r *round) commit(ctx context.Context, s *seat) (err error) {
	s.committed, err = insist(ctx, s.validator, func(ctx context.Context, c *api.Client) (node.Committed, error) {
		return c.Commit(ctx, api.Commit{Request: r.request.String(), Outcome: string(s.outcome)})
	})
	return r.failed("committing", err)
}

// finish waits until every participant has the same complete record.
func (r *round) finish(ctx context.Context) (err error) {
	if r.record, err = r.recordAt(ctx, r.researcher); err != nil {
		return err
	}
	err = r.eachSeat(ctx, func(ctx context.Context, s *seat) error { return r.checkRecordAt(ctx, s.validator) })
	r.took = time.Since(r.began)
	return err
}

func (r *round) recordAt(ctx context.Context, m member) (chain.CID, error) {
	view, err := insist(ctx, m, func(ctx context.Context, c *api.Client) (node.RoundView, error) { return c.Wait(ctx, r.request) })
	if err == nil && view.Phase != harmony.PhaseComplete {
		err = fmt.Errorf("%s has it %s, with %d commitments and %d reveals", m.name, view.Phase, len(view.Commitments), len(view.Reveals))
	}
	if err != nil {
		return chain.CID{}, r.failed("waiting for the record", err)
	}
	return *view.Record, nil
}

func (r *round) checkRecordAt(ctx context.Context, m member) error {
	record, err := r.recordAt(ctx, m)
	if err == nil && record != r.record {
		err = r.failed("comparing records", fmt.Errorf("%s has %s, and the researcher has %s", m.name, record, r.record))
	}
	return err
}

func (r *round) failed(doing string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("round %s of %s: %s: %w", r.request, r.researcher.name, doing, err)
}

// roundTimes lists how long the rounds took.
func roundTimes(rounds []*round) []time.Duration {
	times := make([]time.Duration, len(rounds))
	for i, r := range rounds {
		times[i] = r.took
	}
	return times
}
