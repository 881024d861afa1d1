package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/runner"
	"example.org/valid/prml"
)

func (c *cli) requestCommand() *cobra.Command {
	var sub api.Submission
	var issuers []string
	var data, discipline, claim, bundle, model string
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
		if err := c.bind(&sub, claim, bundle); err != nil {
			return err
		}
		if sub.ModelHash, err = hashFlag(ctx, "--model", model, sub.ModelHash); err != nil {
			return err
		}
		if sub.DataHash, err = hashFlag(ctx, "--data", data, sub.DataHash); err != nil {
			return err
		}
		sub.Discipline.Type, sub.Discipline.Content, _ = strings.Cut(discipline, ":")
		sub.Panel = nonEmpty(sub.Panel)
		for _, flag := range issuers {
			sub.Issuers = append(sub.Issuers, strings.Split(flag, ",")...)
		}
		ctx, cancel := c.bounded(ctx)
		defer cancel()
		return c.submit(ctx, client, sub)
	})

	flags := cmd.Flags()
	flags.StringVar(&data, "data", "", "the deposit: one `FILE`, which is hashed and not uploaded")
	flags.StringVar(&sub.DataHash, "data-hash", "", "the deposit's SHA-256 in `HEX`, if the file is not here")
	flags.StringVar(&sub.URL, "url", "", "where validators download the deposit")
	flags.StringVar(&claim, "claim", "", "the locked PRML `MANIFEST` whose bar validators judge by")
	flags.StringVar(&bundle, "bundle", "", "your run's attestation bundle, a `FILE`, sealed until the verdicts are open")
	flags.BoolVar(&sub.OpenBundle, "open-bundle", false, "publish the bundle at once, so that validators can read and copy its root")
	flags.StringVar(&model, "model", "", "the model: one `FILE`, which is hashed (default the manifest's model.hash)")
	flags.StringVar(&sub.ModelHash, "model-hash", "", "its SHA-256 in `HEX`, if the file is not here")
	flags.IntVar(&sub.Validators, "validators", 3, "how many validators, 1 to 64")
	flags.StringVar(&discipline, "discipline", "", "ComputationalBiology, ClimateScience, SocialScience, Economics, Psychology,\nNeuroscience, MachineLearning, or Other:TEXT (default Other)")
	flags.StringVar(&sub.Tier, "tier", "", "Basic, Enhanced or Comprehensive (default Basic)")
	flags.StringVar(&sub.Institution, "institution", "", "your institution")
	flags.StringSliceVar(&sub.Panel, "panel", nil, "`AGENTS` to reserve seats for, separated by commas")
	flags.StringVar(&sub.Convener, "convener", "", "an always-on `AGENT` that seats validators in this node's place")
	flags.StringArrayVar(&issuers, "issuer", nil, "take only validators that this `AGENT` vouches for, each from another institution;\nrepeatable, and needs --institution")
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

// hashFlag returns, in hex, the SHA-256 of the file that flag names, or else
// the one stated with flag-hash. If both are given they must agree.
func hashFlag(ctx context.Context, flag, path, stated string) (string, error) {
	stated = strings.ToLower(strings.TrimSpace(stated))
	if path == "" {
		return stated, checkGiven(flag+"-hash", stated, chain.ParseHash)
	}
	report, finish := progress("Hashing")
	sum, err := runner.HashFile(ctx, path, report)
	finish()
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err != nil:
		return "", fault.Invalid.Errorf("%s: %w; give one file, such as the archive that others download", flag, err)
	case sum == sha256.Sum256(nil):
		return "", fault.Invalid.Errorf("%s: %s is empty", flag, path)
	case stated != "" && stated != sum.String():
		return "", fault.Invalid.Errorf("%s has the SHA-256 %s, not the one in %s-hash", path, sum, flag)
	}
	return sum.String(), nil
}

// bind adds a locked manifest and a bundle, either optional, to a submission,
// once it has seen that they agree.
func (c *cli) bind(sub *api.Submission, claimFile, bundleFile string) error {
	var manifest *prml.Manifest
	var claim *harmony.Claim
	var err error
	if claimFile != "" {
		if manifest, err = c.lockedManifest(claimFile); err != nil {
			return err
		}
		if claim, err = harmony.NewClaim(manifest); err != nil {
			return fault.Invalid.Wrap(err)
		}
		sub.Claim = claim.Manifest
	}
	if bundleFile == "" {
		return nil
	}
	b, err := c.readBundle(bundleFile)
	if err != nil {
		return err
	}
	run, err := harmony.NewRun(b, claim)
	if errors.Is(err, harmony.ErrOtherLock) {
		return fault.Tampered.Errorf("%w. Give the manifest that was locked before this run, or run again", err)
	} else if err != nil {
		return fault.Invalid.Wrap(err)
	}
	if sub.Bundle = b.Canonical(); claim != nil {
		if passes, _ := manifest.Passes(*run.Value); !passes {
			c.note("Your own value, %v, misses the bar (%s). The report will say so, and validators judge by the bar.", *run.Value, manifest.Bar())
		}
	}
	return nil
}

// nonEmpty drops a list's blank elements, so that --flag "" gives an empty list.
func nonEmpty(list []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(s string) bool { return strings.TrimSpace(s) == "" })
}
