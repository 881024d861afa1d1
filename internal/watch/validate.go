package watch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/node"
	"example.org/valid/internal/runner"
)

// abstentionReason is public, so it says nothing of what the run found.
const abstentionReason = "An unattended validator could not finish."

// validate sees one request through. Its error means that something is left over.
func (w *Watcher) validate(ctx context.Context, r node.Summary) error {
	trial, err := w.prepare(ctx, r)
	if err != nil {
		w.Log.Info("passed over", "request", r.Request, "reason", err)
		w.resting[r.Request] = time.Now().Add(retryAfter)
		if kind := fault.Of(err); kind == fault.Invalid || kind == fault.Tampered {
			w.resting[r.Request] = r.CommitBy.UTC()
		}
		return w.space.clear(r.Request)
	}
	if err := w.reproduce(ctx, r, trial); err != nil {
		w.Log.Warn("could not finish", "request", r.Request, "error", err)
		w.resting[r.Request] = time.Now().Add(retryAfter)
	}
	// A seat is given back even on the way out.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), w.Patience)
	defer cancel()
	return w.settle(ctx, r.Request)
}

// prepare does all that can fail before a seat is taken.
func (w *Watcher) prepare(ctx context.Context, r node.Summary) (*runner.Trial, error) {
	margin := 2 * w.Patience
	if err := w.checkUsable(r, margin); err != nil {
		return nil, fault.Invalid.Wrap(err)
	}
	if err := w.checkFree(ctx, r.Request); err != nil {
		return nil, err
	}
	opts := w.Fetch
	opts.URL, opts.Hash, opts.Into, opts.Stall = r.URL, r.DataHash, w.space.folder(r.Request), w.Patience
	fetching, cancel := context.WithTimeout(ctx, w.MaxRun)
	defer cancel()
	deposit, err := runner.Fetch(fetching, opts)
	if err != nil {
		return nil, err
	}
	// The download may have taken the time, or outlasted the free seats.
	if err := errors.Join(w.checkUsable(r, margin), w.checkFree(ctx, r.Request)); err != nil {
		return nil, err
	}
	trial, err := runner.NewTrial(r.Request, &r.Terms, deposit, w.ModelFile)
	if err != nil {
		return nil, err
	}
	return trial, w.space.markOffered(r.Request)
}

func (w *Watcher) round(ctx context.Context, request chain.CID) (node.RoundView, error) {
	return ask(ctx, w, func(c *api.Client, ctx context.Context) (node.RoundView, error) { return c.Round(ctx, request) })
}

func (w *Watcher) checkFree(ctx context.Context, request chain.CID) error {
	view, err := w.round(ctx, request)
	switch {
	case err != nil:
		return err
	case view.Standing != harmony.Outside:
		return errors.New("this node has joined it by hand")
	case view.FreeSeats == 0 && !slices.Contains(view.Panel, w.space.agent):
		return errors.New("its seats are taken")
	}
	return nil
}

func (w *Watcher) reproduce(ctx context.Context, r node.Summary, trial *runner.Trial) error {
	ctx, cancel := context.WithDeadline(ctx, r.CommitBy.UTC())
	defer cancel()
	_, err := ask(ctx, w, func(c *api.Client, ctx context.Context) (node.Joined, error) { return c.Join(ctx, r.Request) })
	if err != nil {
		return err
	}
	w.Log.Info("seated, and running the command", "request", r.Request)
	finding, err := w.runTrial(ctx, trial)
	if err != nil {
		return err
	}
	verdict := api.Commit{Request: r.Request.String(), Outcome: string(finding.Proposed), Bundle: finding.Bundle.Canonical()}
	if !w.ModelHash.IsZero() {
		verdict.ModelHash = w.ModelHash.String()
	}
	// The work is done, so only a refusal or the deadline is worth giving it up for.
	for {
		_, err := ask(ctx, w, func(c *api.Client, ctx context.Context) (node.Committed, error) { return c.Commit(ctx, verdict) })
		if err == nil || fault.Of(err) == fault.Invalid {
			return err
		}
		w.Log.Warn("not sealed yet", "request", r.Request, "error", err)
		if !pause(ctx, w.Every) {
			return err
		}
	}
}

// runTrial keeps the command's output from the log, since it gives the verdict away.
func (w *Watcher) runTrial(ctx context.Context, trial *runner.Trial) (finding runner.Finding, err error) {
	running, cancel := context.WithTimeoutCause(ctx, w.MaxRun, errors.New("it ran for longer than --max-run"))
	defer cancel()
	output := new(tail)
	if err = runner.Run(running, runner.Job{Argv: w.Argv, Env: trial.Env, Stdout: output, Stderr: output}); err == nil {
		finding, err = trial.Collect(ctx, runner.Results{Mean: w.Mean}, func(int64, int64) {})
	} else if running.Err() != nil {
		err = fmt.Errorf("the command was stopped: %w", context.Cause(running))
	}
	if err != nil {
		path, unsaved := w.space.keepFailure(output.kept)
		return finding, errors.Join(fmt.Errorf("%w; the end of its output is in %s", err, path), unsaved)
	}
	return finding, nil
}

// settle gives back the seat or the offer, unless a verdict is sealed, and then
// frees the disk. It goes by the node's word, since a call that failed may have landed.
func (w *Watcher) settle(ctx context.Context, request chain.CID) error {
	view, err := w.round(ctx, request)
	if err != nil {
		return err
	}
	switch view.Standing {
	case harmony.Committed, harmony.Revealed:
		w.tally.Sealed++
		w.Log.Info("sealed a verdict", "request", request)
	case harmony.Offered, harmony.Standby, harmony.Seated:
		_, err := ask(ctx, w, func(c *api.Client, ctx context.Context) (node.Abstained, error) {
			return c.Abstain(ctx, request, abstentionReason)
		})
		switch {
		case err == nil:
			w.tally.GivenBack++
			w.Log.Info("gave the seat back", "request", request)
		case time.Now().Before(view.CommitBy.UTC()):
			return fmt.Errorf("cannot give back the seat, which `valid abstain %s` does: %w", request, err)
		}
	case harmony.Outside, harmony.Abstained:
	}
	return w.space.clear(request)
}

// settleLeftovers cleans up after a watcher that was killed, or a settling that failed.
func (w *Watcher) settleLeftovers(ctx context.Context) error {
	requests, err := w.space.requests()
	for _, request := range requests {
		if w.space.offered(request) {
			err = errors.Join(err, w.settle(ctx, request))
		} else {
			err = errors.Join(err, w.space.clear(request))
		}
	}
	return err
}
