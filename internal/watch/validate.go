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

// validate takes one request as far as it can go now. Its error means that
// something is left over.
func (w *Watcher) validate(ctx context.Context, r node.Summary) error {
	err := w.reproduce(ctx, r)
	if err != nil {
		w.resting[r.Request] = time.Now().Add(retryAfter)
		if kind := fault.Of(err); kind == fault.Invalid || kind == fault.Tampered {
			w.resting[r.Request] = r.CommitBy.UTC()
		}
	}
	switch {
	case err == nil:
	case w.space.has(r.Request, started):
		w.Log.Warn("could not finish", "request", r.Request, "error", err)
	case w.space.has(r.Request, offered):
		w.Log.Info("has no seat yet", "request", r.Request, "reason", err)
	default:
		w.Log.Info("passed over", "request", r.Request, "reason", err)
	}
	_, err = w.settle(ctx, r.Request, keepOffers)
	return err
}

func (w *Watcher) reproduce(ctx context.Context, r node.Summary) error {
	ctx, cancel := context.WithDeadline(ctx, r.CommitBy.UTC())
	defer cancel()
	// All that can fail early does so before a seat is taken.
	if err := w.checkTakeable(ctx, r); err != nil {
		return err
	}
	trial, err := w.prepare(ctx, r)
	if err != nil {
		return err
	}
	// The download may have taken the time, or outlasted the free seats.
	if err := w.checkTakeable(ctx, r); err != nil {
		return err
	}
	if err := w.takeSeat(ctx, r.Request); err != nil {
		return err
	}
	w.Log.Info("seated, and running the command", "request", r.Request)
	finding, err := w.runTrial(ctx, trial)
	if err != nil {
		return err
	}
	return w.seal(ctx, r.Request, finding)
}

func (w *Watcher) checkTakeable(ctx context.Context, r node.Summary) error {
	if err := w.checkUsable(r); err != nil || w.space.has(r.Request, offered) {
		return fault.Invalid.Wrap(err)
	}
	view, err := w.round(ctx, r.Request)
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

func (w *Watcher) prepare(ctx context.Context, r node.Summary) (*runner.Trial, error) {
	opts := w.Fetch
	opts.URL, opts.Hash, opts.Into, opts.Stall = r.URL, r.DataHash, w.space.folder(r.Request), w.Patience
	ctx, cancel := context.WithTimeout(ctx, w.MaxRun)
	defer cancel()
	deposit, err := runner.Fetch(ctx, opts)
	if err != nil {
		return nil, err
	}
	return runner.NewTrial(r.Request, &r.Terms, deposit, w.ModelFile)
}

func (w *Watcher) takeSeat(ctx context.Context, request chain.CID) error {
	if err := w.space.set(request, offered); err != nil {
		return err
	}
	if _, err := ask(ctx, w, func(c *api.Client, ctx context.Context) (node.Joined, error) { return c.Join(ctx, request) }); err != nil {
		return err
	}
	return w.space.set(request, started)
}

// seal tries until the deadline or a refusal, since the work is done.
func (w *Watcher) seal(ctx context.Context, request chain.CID, finding runner.Finding) error {
	verdict := api.Commit{Request: request.String(), Outcome: string(finding.Proposed), Bundle: finding.Bundle.Canonical()}
	if !w.ModelHash.IsZero() {
		verdict.ModelHash = w.ModelHash.String()
	}
	for {
		_, err := ask(ctx, w, func(c *api.Client, ctx context.Context) (node.Committed, error) { return c.Commit(ctx, verdict) })
		if err == nil || fault.Of(err) == fault.Invalid {
			return err
		}
		w.Log.Warn("not sealed yet", "request", request, "error", err)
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
