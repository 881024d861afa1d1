package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"example.org/valid/bundle"
)

// A bundleCheck holds what is asked of a response beyond its proofs.
type bundleCheck struct {
	requireSamples bool
	means          []bundle.Mean
	bounds         []float64
}

type bundleCheckReport struct {
	Status    string            `json:"status"`
	Level     bundle.Level      `json:"level"`
	K         int               `json:"k"`
	Disclosed int               `json:"disclosed"`
	Completed int               `json:"completed"`
	Total     int               `json:"total"`
	Estimates []bundle.Estimate `json:"estimates,omitempty"`
}

const bundleNotPassed = "not_passed"

func (c *cli) bundleCheckCommand() *cobra.Command {
	var check bundleCheck
	cmd := c.command(cobra.Command{
		Use:   "check BUNDLE CHALLENGE RESPONSE",
		Short: "Check the response to your challenge",
		Long: `Check a response against a bundle and your own copy of the challenge.

A forged response exits 3. A true one exits 10 if it withholds samples that
--require-samples or --mean needs, or if its samples make a metric implausible.`,
		Example: "  valid bundle check bundle.json challenge.json response.json --mean accuracy=correct",
		Args:    cobra.ExactArgs(3),
	}, c.withBundle(func(_ context.Context, b *bundle.Bundle, args []string) error {
		if len(check.bounds) != 2 {
			return errors.New("--range takes LOW,HIGH, such as 0,1")
		}
		challenge, err := decodeFile(args[1], bundle.ReadChallenge)
		if err != nil {
			return err
		}
		response, err := decodeFile(args[2], bundle.ReadResponse)
		if err != nil {
			return err
		}
		checked, err := b.Check(challenge, response)
		if err != nil {
			return err
		}
		c.bundleWarnings(checked.Warnings...)
		report, err := check.judge(b, response, checked)
		if err != nil {
			return err
		}
		if err := c.result(report, report.write); err != nil || report.Status == bundleVerified {
			return err
		}
		return exit(exitNotPassed)
	}))
	flags := cmd.Flags()
	flags.BoolVar(&check.requireSamples, "require-samples", false, "do not pass a response of hashes alone")
	flags.Var(meanFlag(&check.means), "mean", "test a metric against a field of the disclosed samples, as `KEY=FIELD` (repeatable)")
	flags.Float64SliceVar(&check.bounds, "range", []float64{0, 1}, "the least and greatest value of a --mean field, as `LOW,HIGH`")
	flags.Lookup("range").DefValue = "0,1"
	return cmd
}

func (check bundleCheck) judge(b *bundle.Bundle, response *bundle.Response, checked bundle.Checked) (bundleCheckReport, error) {
	report := bundleCheckReport{
		Status: bundleVerified, Level: checked.Level, K: len(response.Samples), Disclosed: checked.Disclosed, Completed: b.Completed, Total: b.Total,
	}
	if checked.Level != bundle.Samples {
		if check.requireSamples || len(check.means) > 0 {
			report.Status = bundleNotPassed
		}
		return report, nil
	}
	for _, mean := range check.means {
		estimate, err := b.Estimate(response, mean, check.bounds[0], check.bounds[1])
		if err != nil {
			return report, err
		}
		if report.Estimates = append(report.Estimates, estimate); !estimate.Plausible {
			report.Status = bundleNotPassed
		}
	}
	return report, nil
}

func (r bundleCheckReport) write(p *page) {
	p.line("status\t%s", r.Status)
	p.line("proofs\t%d of %s", r.K, plural(r.Completed, "sample"))
	if r.Level == bundle.Samples {
		p.line("level\tdisclosed samples: each is the one that the bundle commits to")
	} else {
		p.line("level\thashes only: %d of %d disclosed, so ask for `valid bundle respond --disclose` to see that samples exist", r.Disclosed, r.K)
	}
	for _, e := range r.Estimates {
		verdict := "plausible"
		if !e.Plausible {
			verdict = "implausible"
		}
		p.line("metric\t%q = %v, %s: the samples give %.6g ± %.3g", e.Key, e.Reported, verdict, e.Observed, e.Tolerance)
	}
}
