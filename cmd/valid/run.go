package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/node"
	"example.org/valid/internal/runner"
)

type runFlags struct {
	fetch   fetchFlags
	verdict verdictFlags
	results runner.Results
	yes     bool
}

func (c *cli) runCommand() *cobra.Command {
	var f runFlags
	cmd := c.command(cobra.Command{
		Use:   "run REQUEST -- COMMAND…",
		Short: "Fetch a deposit, run your command on it, and seal the verdict",
		Long: `Take a seat, fetch the deposit, run your own command, build a bundle from what it
wrote, propose a verdict from the claim's bar, and seal it once you confirm.

The command runs in the current directory, with no shell, and with:

  VALID_DEPOSIT  the deposit's folder
  VALID_OUTPUT   an empty folder for the results
  VALID_SEED     the claim's seed
  VALID_METRIC   the claim's metric
  VALID_CLAIM    the claim's manifest, as a JSON file
  VALID_MODEL    the file given with --model
  VALID_REQUEST  the request's CID

It leaves in $VALID_OUTPUT one of: samples.jsonl with metrics.json, such as
{"accuracy": 0.85}; an Inspect log; lm-evaluation-harness output; bundle.json.
If it fails or is interrupted, nothing is sealed.

A deposit is a stranger's code, and whatever runs as you can read your node's
key. Run it in a container.`,
		Example: `  valid run bafkrei… --model model.safetensors -- ./evaluate.sh`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) < 2 || cmd.ArgsLenAtDash() != 1 {
				return fmt.Errorf("give the request, then -- and your command")
			}
			return nil
		},
	}, func(ctx context.Context, args []string) error { return c.reproduce(ctx, &f, args[0], args[1:]) })

	f.fetch.addTo(cmd)
	f.verdict.addTo(cmd, "seal this in place of the outcome that the bar gives")
	flags := cmd.Flags()
	flags.StringVar(&f.results.Path, "results", "", "read the results from this `PATH`, if the command writes outside $VALID_OUTPUT")
	flags.StringVar(&f.results.Mean, "mean", "", "with no metrics.json, the claim's metric is the mean of this sample `FIELD`")
	flags.BoolVarP(&f.yes, "yes", "y", false, "seal without asking, and without printing the verdict")
	return cmd
}

func (c *cli) reproduce(ctx context.Context, f *runFlags, request string, argv []string) error {
	verdict, err := f.verdict.read(ctx)
	if err != nil {
		return err
	}
	fetchOptions, err := f.fetch.read()
	if err != nil {
		return err
	}
	seat, err := c.takeSeatToRun(ctx, request, verdict)
	if err != nil {
		return err
	}
	deposit, err := c.fetch(ctx, fetchOptions, seat.Request, &seat.Terms)
	if err != nil {
		return err
	}
	trial, err := runner.NewTrial(seat.Request, &seat.Terms, deposit, f.verdict.modelFile)
	if err != nil {
		return err
	}
	job := runner.Job{Argv: argv, Env: trial.Env, Stdout: os.Stderr, Stderr: os.Stderr}
	// Even with its input redirected, a command such as sudo may ask on the terminal.
	job.SharesTerminal = isTerminal(os.Stdin) || isTerminal(os.Stdout) || isTerminal(os.Stderr)
	// Any other input is the answer to the question that follows.
	if isTerminal(os.Stdin) {
		job.Stdin = os.Stdin
	}
	c.note("Running your command, with its results in %s.", trial.Output)
	if err := runner.Run(ctx, job); err != nil {
		return fmt.Errorf("nothing was sealed: %w", err)
	}
	report, finish := progress("Bundling")
	finding, err := trial.Collect(ctx, f.results, report)
	if finish(); err != nil {
		return fmt.Errorf("nothing was sealed: %w", err)
	}

	verdict.Request, verdict.Bundle = seat.Request.String(), finding.Bundle.Canonical()
	if verdict.Outcome == "" {
		verdict.Outcome = string(finding.Proposed)
	}
	err = c.confirm(ctx, f.yes, finding, verdict.Outcome)
	if err == nil {
		err = c.withNode(func(ctx context.Context, client *api.Client, _ []string) error { return c.commit(ctx, client, verdict) })(ctx, nil)
	}
	if err != nil {
		c.note("The run is kept. To seal a verdict on it:\n  valid commit %s --bundle %s%s --outcome OUTCOME", seat.Request, finding.File, modelFlag(verdict.ModelHash))
	}
	return err
}

func modelFlag(hash string) string {
	if hash == "" {
		return ""
	}
	return " --model-hash " + hash
}

// takeSeatToRun refuses, before it takes a seat, what would only fail after the work.
func (c *cli) takeSeatToRun(ctx context.Context, target string, verdict api.Commit) (seat node.Joined, err error) {
	err = c.withRequest(func(ctx context.Context, client *api.Client, request chain.CID) error {
		view, err := client.Round(ctx, request)
		if err != nil {
			return err
		}
		switch wanted := view.ModelHash; {
		case view.Standing == harmony.Committed || view.Standing == harmony.Revealed:
			return fault.Invalid.Errorf("this node has sealed its verdict for the request, and that cannot be changed")
		case view.Claim == nil && verdict.Outcome == "":
			return fault.Invalid.Errorf("the request has no PRML bar to judge a run by: use `valid fetch`, and then `valid commit --bundle`")
		case !wanted.IsZero() && verdict.ModelHash == "":
			c.note("The request names a model. Without --model FILE, the report will say that yours is not stated.")
		case !wanted.IsZero() && verdict.ModelHash != wanted.String():
			return fault.Tampered.Errorf("the model has the SHA-256 %s, and the request's is %s: nothing was run", verdict.ModelHash, wanted)
		}
		defer busy("Waiting for a seat")()
		seat, err = client.Join(ctx, request)
		return err
	})(ctx, []string{target})
	return seat, err
}

// confirm shows the verdict only to ask about it: an unattended run's output
// goes to a log, which others may read.
func (c *cli) confirm(ctx context.Context, yes bool, finding runner.Finding, outcome string) error {
	if yes {
		return nil
	}
	c.note("%s\nSeal the verdict %s? It cannot be changed. [y/N]", finding.Summary, outcome)
	if answer := strings.ToLower(readLine(ctx, os.Stdin)); answer == "y" || answer == "yes" {
		return nil
	}
	return fmt.Errorf("nothing was sealed, as it was not confirmed; --yes seals without asking")
}
