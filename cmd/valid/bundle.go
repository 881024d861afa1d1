package main

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.org/valid/bundle"
	"example.org/valid/bundle/logs"
	"example.org/valid/internal/fault"
)

func (c *cli) bundleCommand() *cobra.Command {
	return parent("bundle", "Commit to an evaluation's samples, and check such commitments",
		c.bundleBuildCommand(), c.bundleHashCommand(), c.bundleVerifyCommand(),
		c.bundleChallengeCommand(), c.bundleRespondCommand(), c.bundleCheckCommand())
}

// bundleAction gives an action's errors their exit codes. These commands read
// only the files they are given, so what is no mismatch is bad input.
func bundleAction(do action) action {
	return func(ctx context.Context, args []string) error {
		err := do(ctx, args)
		_, said := errors.AsType[exit](err)
		switch {
		case said, fault.Marked(err):
			return err
		case errors.Is(err, context.Canceled):
			return errors.New("interrupted; nothing was written")
		case errors.Is(err, bundle.ErrMismatch):
			return fault.Tampered.Wrap(err)
		default:
			return fault.Invalid.Wrap(err)
		}
	}
}

// withBundle makes an action whose first argument is a bundle's file.
func (c *cli) withBundle(do func(ctx context.Context, b *bundle.Bundle, args []string) error) action {
	return bundleAction(func(ctx context.Context, args []string) error {
		b, err := c.readBundle(args[0])
		if err != nil {
			return err
		}
		return do(ctx, b, args)
	})
}

func (c *cli) readBundle(path string) (*bundle.Bundle, error) {
	b, err := bundle.ReadFile(path)
	if err != nil {
		return nil, fault.Invalid.Wrap(err)
	}
	c.bundleWarnings(b.Warnings()...)
	return b, nil
}

func (c *cli) bundleWarnings(warnings ...string) {
	for _, warning := range warnings {
		c.note("Note: %s.", warning)
	}
}

func (c *cli) bundleHashCommand() *cobra.Command {
	return c.command(cobra.Command{
		Use:   "hash BUNDLE",
		Short: "Print a bundle's root and its three hashes",
		Args:  cobra.ExactArgs(1),
	}, c.withBundle(func(_ context.Context, b *bundle.Bundle, _ []string) error {
		summary := summarizeBundle(b)
		return c.result(summary, summary.write)
	}))
}

type bundleSummary struct {
	FormatVersion bundle.Version  `json:"format_version"`
	Model         string          `json:"model_id"`
	Task          string          `json:"task_id"`
	Metrics       []bundle.Metric `json:"metrics"`
	Completed     int             `json:"completed"`
	Total         int             `json:"total"`
	Root          string          `json:"outputs_merkle_root"`
	BundleHash    string          `json:"bundle_hash"`
	ContentHash   string          `json:"content_hash"`
	ClaimHash     string          `json:"claim_hash"`
}

func summarizeBundle(b *bundle.Bundle) bundleSummary {
	inHex := func(hash [32]byte) string { return hex.EncodeToString(hash[:]) }
	return bundleSummary{
		FormatVersion: b.FormatVersion, Model: b.ModelID, Task: b.TaskID, Metrics: b.Metrics, Completed: b.Completed, Total: b.Total,
		Root: inHex(b.Root), BundleHash: inHex(b.Hash()), ContentHash: inHex(b.ContentHash()), ClaimHash: inHex(b.ClaimHash()),
	}
}

func (s bundleSummary) write(p *page) {
	p.line("format\t%s", s.FormatVersion)
	p.line("model\t%q", s.Model)
	p.line("task\t%q", s.Task)
	p.line("samples\t%d of %d", s.Completed, s.Total)
	for _, metric := range s.Metrics {
		p.line("metric\t%q = %v", metric.Key, metric.Value)
	}
	p.line("outputs_merkle_root\t%s", s.Root)
	p.line("bundle_hash\t%s", s.BundleHash)
	p.line("content_hash\t%s", s.ContentHash)
	p.line("claim_hash\t%s", s.ClaimHash)
}

// addLogFlags adds the flags that say how to read a log.
func addLogFlags(flags *pflag.FlagSet, o *logs.Options) {
	flags.StringArrayVar(&o.Only, "only", nil, "keep only this lm-eval task or Inspect scorer, by `NAME` (repeatable)")
	flags.StringVar(&o.Samples, "samples", "", "the JSON Lines `FILE` that goes with an inspect_evals report")
	flags.IntVar(&o.Result, "result", 0, "take result `N` of an inspect_evals report, counted from 0")
}

// watchLog shows the progress of reading a log. The function it returns clears
// the bar, and only then prints the notices.
func (c *cli) watchLog(o *logs.Options) (finish func()) {
	var notices []string
	report, clearBar := progress("Hashing samples")
	o.Progress, o.Notice = report, func(notice string) { notices = append(notices, notice) }
	// What a large log holds is an index that lasts, so the usual headroom is wasted.
	usual := debug.SetGCPercent(25)
	return func() {
		debug.SetGCPercent(usual)
		clearBar()
		c.bundleWarnings(notices...)
	}
}

// pairFlag is a repeatable flag of the form KEY=VALUE.
type pairFlag func(key, value string) error

func (f pairFlag) Set(s string) error {
	key, value, found := strings.Cut(s, "=")
	if !found || key == "" {
		return errors.New("write KEY=VALUE")
	}
	return f(key, value)
}

func (pairFlag) Type() string   { return "KEY=VALUE" }
func (pairFlag) String() string { return "" }

func meanFlag(means *[]bundle.Mean) pairFlag {
	return func(key, field string) error {
		if field == "" {
			return fmt.Errorf("name the samples' field, as in %s=correct", key)
		}
		*means = append(*means, bundle.Mean{Key: key, Field: field})
		return nil
	}
}
