package main

import (
	"context"
	"errors"
	"math"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/node"
)

func (c *cli) commitCommand() *cobra.Command {
	var f verdictFlags
	var observed float64
	var bundleFile string
	var cmd *cobra.Command
	cmd = c.command(cobra.Command{
		Use:   "commit REQUEST --outcome OUTCOME",
		Short: "Seal a verdict; the daemon reveals it when all are sealed",
		Long: `Seal a verdict, joining the round first if need be. The daemon reveals it by
itself once the window opens, so keep the daemon up, or bring it back in time.

Repeating the command is harmless. A sealed verdict cannot be changed.

Other users of a machine can read a command line while it runs. There, give
--outcome - to read the outcome from standard input, and --details-file.`,
		Example: `  valid commit bafkrei… --outcome reproduced --bundle bundle.json --details "Same seed, one A100."`,
		Args:    cobra.ExactArgs(1),
	}, func(ctx context.Context, args []string) error {
		if f.given.Outcome == "-" {
			if f.given.Outcome = readLine(ctx, os.Stdin); ctx.Err() != nil {
				return errors.New("interrupted; nothing was sealed")
			}
		}
		verdict, err := f.read(ctx)
		if err != nil {
			return err
		}
		if cmd.Flags().Changed("observed") {
			if math.IsNaN(observed) || math.IsInf(observed, 0) {
				return fault.Invalid.Errorf("--observed must be a finite number")
			}
			verdict.Observed = &observed
		}
		if bundleFile != "" {
			b, err := c.readBundle(bundleFile)
			if err != nil {
				return err
			}
			verdict.Bundle = b.Canonical()
		}
		return c.withRequest(func(ctx context.Context, client *api.Client, request chain.CID) error {
			verdict.Request = request.String()
			return c.commit(ctx, client, verdict)
		})(ctx, args)
	})
	f.addTo(cmd, "Reproduced, PartiallyReproduced, FailedToReproduce or UnableToAssess")
	cmd.Flags().Float64Var(&observed, "observed", 0, "the value that you measured (default the bundle's)")
	cmd.Flags().StringVar(&bundleFile, "bundle", "", "the attestation bundle of your own run, a `FILE`")
	_ = cmd.MarkFlagRequired("outcome")
	return cmd
}

// verdictFlags are the flags of every command that seals a verdict.
type verdictFlags struct {
	given                  api.Commit
	detailsFile, modelFile string
}

func (f *verdictFlags) addTo(cmd *cobra.Command, outcomeUsage string) {
	flags := cmd.Flags()
	flags.StringVar(&f.given.Outcome, "outcome", "", outcomeUsage)
	flags.StringVar(&f.given.Details, "details", "", "what you did and found")
	flags.StringVar(&f.detailsFile, "details-file", "", "the same, from a text `FILE`")
	flags.StringArrayVar(&f.given.Deviations, "deviation", nil, "where you departed from the deposit's method; repeatable")
	flags.StringVar(&f.given.Confidence, "confidence", "", "High, Medium or Low")
	flags.StringVar(&f.given.TimeSpent, "time-spent", "", "a `DURATION` (default the time since you were seated)")
	flags.StringVar(&f.modelFile, "model", "", "the model that you run: one `FILE`, which is hashed")
	flags.StringVar(&f.given.ModelHash, "model-hash", "", "its SHA-256 in `HEX`, if the file is not here")
	cmd.MarkFlagsMutuallyExclusive("details", "details-file")
}

// read returns the verdict with its files read, and fails on a mistyped flag
// before any work is done.
func (f *verdictFlags) read(ctx context.Context) (verdict api.Commit, err error) {
	verdict = f.given
	if f.detailsFile != "" {
		if verdict.Details, err = readDetails(f.detailsFile); err != nil {
			return verdict, fault.Invalid.Errorf("--details-file: %w", err)
		}
	}
	if !utf8.ValidString(verdict.Details + strings.Join(verdict.Deviations, " ")) {
		return verdict, fault.Invalid.Errorf("the details or deviations are not UTF-8 text: save them as UTF-8")
	}
	err = errors.Join(
		checkGiven("--outcome", verdict.Outcome, harmony.ParseOutcome),
		checkGiven("--confidence", verdict.Confidence, harmony.ParseConfidence),
		checkGiven("--time-spent", verdict.TimeSpent, node.ParseDuration))
	if err == nil {
		verdict.ModelHash, err = hashFlag(ctx, "--model", f.modelFile, verdict.ModelHash)
	}
	return verdict, err
}

func checkGiven[T any](flag, text string, parse func(string) (T, error)) error {
	if _, err := parse(strings.TrimSpace(text)); text != "" && err != nil {
		return fault.Invalid.Errorf("%s: %w", flag, err)
	}
	return nil
}

func readDetails(path string) (string, error) {
	text, err := readText(path, harmony.MaxNotesSize+1)
	if len(text) > harmony.MaxNotesSize {
		return "", fault.Invalid.Errorf("%s is over the limit of %d KiB: link to a longer report", path, harmony.MaxNotesSize>>10)
	}
	return string(text), err
}

func (c *cli) commit(ctx context.Context, client *api.Client, verdict api.Commit) error {
	committed, err := client.Commit(ctx, verdict)
	if err != nil {
		return err
	}
	switch {
	case committed.Repeated:
		c.note("This verdict was sealed before.")
	case committed.Acknowledged > 0:
		c.note("Sealed, and acknowledged by %s.", plural(committed.Acknowledged, "peer"))
	default:
		c.note("Sealed.")
	}
	c.notes(committed.Notices)
	c.note("The daemon reveals it once the window opens. If you stop the daemon, start it again well before %s.", committed.RevealBy)
	return c.result(committed, func(p *page) { p.line("%s", committed.Commitment) })
}
