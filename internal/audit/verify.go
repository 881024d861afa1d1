package audit

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/fault"
)

// stragglerWait is how long the other sources get once one has a complete record.
const stragglerWait = 5 * time.Second

// File reports on a proof file.
func File(proof []byte, now chain.Time) (*Report, error) {
	v, err := harmony.Verify(proof, now)
	switch {
	case errors.Is(err, harmony.ErrTampered):
		return nil, fault.Tampered.Wrap(err)
	case err != nil:
		return nil, fault.Invalid.Wrap(err)
	}
	return Of(v, now), nil
}

// Of reports on a proof that has been verified.
func Of(v *harmony.Verified, now chain.Time) *Report {
	return newReport(v.Round, v.Result, v.Context, now)
}

// Ask reports on a record or request from the union of what the sources say.
// A source that fails or lies is only a warning if another does not.
func Ask(ctx context.Context, target chain.CID, sources []Source) (*Report, error) {
	views := make([]*harmony.Verified, len(sources))
	errs := make([]error, len(sources))
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	var asking sync.WaitGroup
	for i, source := range sources {
		asking.Go(func() {
			if views[i], errs[i] = ask(ctx, target, source); errs[i] != nil {
				errs[i] = fmt.Errorf("%s: %w", source.Name, errs[i])
			} else if result := views[i].Result; result != nil && result.Record.Status == harmony.PhaseComplete {
				time.AfterFunc(stragglerWait, giveUp)
			}
		})
	}
	asking.Wait()

	var round *harmony.Round
	var result *harmony.Result
	var around harmony.Context
	var warnings []string
	for i, view := range views {
		switch {
		case view == nil:
			warnings = append(warnings, errs[i].Error())
			continue
		case round == nil:
			round = view.Round
		default:
			if err := round.Merge(view.Round); err != nil {
				return nil, err
			}
		}
		if err := around.Merge(view.Context); err != nil {
			return nil, err
		}
		if view.Result != nil && view.Result.CID == target {
			result = view.Result
		}
	}
	if round == nil {
		return nil, worst(errs)
	}
	now := chain.At(time.Now())
	if target == round.Request().CID {
		// No source gets to choose among a request's records.
		result = round.Fullest(now)
	} else if result == nil {
		return nil, fault.Unavailable.Errorf("%s: %w; verify its request, %s", target, harmony.ErrPremature, round.Request().CID)
	}
	report := newReport(round, result, around, now)
	report.Warnings = warnings
	return report, nil
}

func ask(ctx context.Context, target chain.CID, source Source) (*harmony.Verified, error) {
	proof, err := source.Proof(ctx, target)
	if err != nil {
		return nil, err
	}
	v, err := harmony.Verify(proof, chain.At(time.Now()))
	switch {
	case errors.Is(err, harmony.ErrTampered):
		return nil, fault.Tampered.Wrap(err)
	case err != nil:
		return nil, fault.Unavailable.Errorf("its answer is %w", harmony.ErrNotProof)
	case target.IsZero() || target != v.Record && target != v.Round.Request().CID && (v.Result == nil || target != v.Result.CID):
		return nil, fault.Tampered.Errorf("it answered with a proof of something other than %s", target)
	}
	return v, nil
}

// worst joins errors under the kind that matters most to an auditor.
func worst(errs []error) error {
	for _, err := range errs {
		if fault.Of(err) == fault.Tampered {
			return fault.Tampered.Wrap(errors.Join(errs...))
		}
	}
	return errors.Join(errs...)
}
