package main

import (
	"context"
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.org/valid/internal/api"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/runner"
)

func (c *cli) requestCommand() *cobra.Command {
	var sub api.Submission
	var data, discipline string
	cmd := c.command(cobra.Command{
		Use:   "request",
		Short: "Ask for a deposit to be validated",
		Long: `Publish a request for a deposit to be validated, and print its CID.

Repeating the command returns the first request. A deadline is a duration from
now (14d, 36h) or a date; a date alone means 00:00 UTC.`,
		Example: "  valid request --data deposit.zip --url https://zenodo.org/records/…/deposit.zip --validators 3",
	}, func(ctx context.Context, _ []string) error {
		// Find out that there is no daemon before hashing gigabytes.
		client, err := api.Open(c.dir())
		if err != nil {
			return err
		}
		if data != "" {
			if sub.DataHash, err = hashDeposit(ctx, data, sub.DataHash); err != nil {
				return err
			}
		}
		sub.Discipline.Type, sub.Discipline.Content, _ = strings.Cut(discipline, ":")
		sub.Panel = nonEmpty(sub.Panel)
		ctx, cancel := c.bounded(ctx)
		defer cancel()
		return c.submit(ctx, client, sub)
	})

	flags := cmd.Flags()
	flags.StringVar(&data, "data", "", "the deposit: one `FILE`, which is hashed and not uploaded")
	flags.StringVar(&sub.DataHash, "data-hash", "", "the deposit's SHA-256 in `HEX`, if the file is not here")
	flags.StringVar(&sub.URL, "url", "", "where validators download the deposit")
	flags.IntVar(&sub.Validators, "validators", 3, "how many validators, 1 to 64")
	flags.StringVar(&discipline, "discipline", "", "ComputationalBiology, ClimateScience, SocialScience, Economics, Psychology,\nNeuroscience, MachineLearning, or Other:TEXT (default Other)")
	flags.StringVar(&sub.Tier, "tier", "", "Basic, Enhanced or Comprehensive (default Basic)")
	flags.StringVar(&sub.Institution, "institution", "", "your institution")
	flags.StringSliceVar(&sub.Panel, "panel", nil, "`AGENTS` to reserve seats for, separated by commas")
	flags.StringVar(&sub.Convener, "convener", "", "an always-on `AGENT` that seats validators in this node's place")
	flags.StringVar(&sub.CommitBy, "commit-by", "", "the `DEADLINE` for sealing verdicts (default 14d)")
	flags.StringVar(&sub.RevealBy, "reveal-by", "", "the `DEADLINE` for revealing them (default 7 days after --commit-by)")
	flags.BoolVar(&sub.Again, "again", false, "start a new round even if this was submitted before")
	cmd.MarkFlagsOneRequired("data", "data-hash")
	_ = cmd.MarkFlagRequired("url")
	cmd.PreRun = func(*cobra.Command, []string) {
		if named := len(nonEmpty(sub.Panel)); named > 0 && !flags.Changed("validators") {
			sub.Validators = named
		}
	}
	return cmd
}

func (c *cli) submit(ctx context.Context, client *api.Client, sub api.Submission) error {
	submitted, err := client.Submit(ctx, sub)
	if err != nil {
		return err
	}
	if submitted.Acknowledged > 0 {
		c.note("Published, and acknowledged by %s.", plural(submitted.Acknowledged, "peer"))
	}
	c.note("Verdicts are due by %s, and are revealed by %s.", submitted.CommitBy, submitted.RevealBy)
	c.notes(submitted.Notices)
	return c.result(submitted, func(p *page) { p.line("%s", submitted.Request) })
}

// hashDeposit returns a file's SHA-256, which must be the expected one if given.
func hashDeposit(ctx context.Context, path, expected string) (string, error) {
	report, finish := progress("Hashing")
	sum, err := runner.HashFile(ctx, path, report)
	finish()
	hash := sum.String()
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err != nil:
		return "", fault.Invalid.Errorf("--data: %w; give the one archive that validators will download", err)
	case sum == sha256.Sum256(nil):
		return "", fault.Invalid.Errorf("--data: %s is empty", path)
	case expected != "" && !strings.EqualFold(strings.TrimSpace(expected), hash):
		return "", fault.Invalid.Errorf("%s has the SHA-256 %s, not the one in --data-hash", path, hash)
	}
	return hash, nil
}

// nonEmpty drops a list's blank elements, so that --flag "" gives an empty list.
func nonEmpty(list []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(s string) bool { return strings.TrimSpace(s) == "" })
}
