package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.org/valid/bundle"
	"example.org/valid/bundle/logs"
	"example.org/valid/internal/fault"
)

// bundleVerified is the status of a check that passed, beside fault.Tampered.
const bundleVerified = "verified"

func (c *cli) bundleVerifyCommand() *cobra.Command {
	var o logs.Options
	cmd := c.command(cobra.Command{
		Use:   "verify BUNDLE [LOG]",
		Short: "Check a bundle against its log or samples",
		Long: `Check a bundle's count, root and metrics against its log or samples. A wrapped
file holds its own samples, and needs no LOG. A mismatch exits 3.

The root does not bind the metrics. Those that a log states are compared with
it, and --mean recomputes one from the samples.`,
		Example: "  valid bundle verify bundle.json samples.jsonl --mean accuracy=correct",
		Args:    cobra.RangeArgs(1, 2),
	}, c.withBundle(func(ctx context.Context, b *bundle.Bundle, args []string) error {
		finish := c.watchLog(&o)
		v, err := logs.Verify(ctx, b, args[len(args)-1], o)
		if finish(); err != nil {
			return err
		}
		return c.reportBundleVerification(b, v)
	}))
	cmd.Flags().Var(meanFlag(&o.Means), "mean", "recompute a metric as the mean of a sample field, as `KEY=FIELD` (repeatable)")
	addLogFlags(cmd.Flags(), &o)
	return cmd
}

func (c *cli) reportBundleVerification(b *bundle.Bundle, v *logs.Verification) error {
	report := struct {
		Status string `json:"status"`
		bundleSummary
		Checks     []logs.MetricCheck `json:"metric_checks"`
		Mismatches []string           `json:"mismatches"`
	}{bundleVerified, summarizeBundle(b), v.Metrics, append([]string{}, v.Mismatches...)}
	if len(v.Mismatches) > 0 {
		report.Status = string(fault.Tampered)
	}
	err := c.result(report, func(p *page) {
		p.line("status\t%s", report.Status)
		p.line("samples\t%d", v.Samples)
		p.line("outputs_merkle_root\t%x", v.Root)
		for _, check := range v.Metrics {
			if check.Found == nil {
				p.line("metric\t%q = %v, %s", check.Key, check.Reported, check.Basis)
			} else {
				p.line("metric\t%q = %v, %s as %v", check.Key, check.Reported, check.Basis, *check.Found)
			}
		}
	})
	if len(v.Mismatches) > 0 {
		return fmt.Errorf("%w: %s", bundle.ErrMismatch, strings.Join(v.Mismatches, "; "))
	}
	if slices.ContainsFunc(v.Metrics, func(check logs.MetricCheck) bool { return check.Basis == logs.Unchecked }) {
		c.bundleWarnings("any number can sit beside an honest root; recompute an unchecked metric with --mean KEY=FIELD")
	}
	return err
}
