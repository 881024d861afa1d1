package main

import (
	"bufio"
	"context"
	"io"
	"math"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/nodedir"
)

// withRequest makes an action whose one argument is a request's CID.
func (c *cli) withRequest(do func(context.Context, *api.Client, chain.CID) error) action {
	return func(ctx context.Context, args []string) error {
		request, err := api.ParseTarget(args[0])
		if err != nil {
			return err
		}
		return c.withNode(func(ctx context.Context, client *api.Client, _ []string) error {
			return do(ctx, client, request)
		})(ctx, args)
	}
}

func (c *cli) joinCommand() *cobra.Command {
	return c.command(cobra.Command{
		Use:   "join REQUEST",
		Short: "Offer to validate a request, and wait for a seat",
		Long: `Offer to validate a request, and wait for a seat.

Exits 0 with a seat, and 11 without one: then do not start work.`,
		Args: cobra.ExactArgs(1),
	}, c.withRequest(func(ctx context.Context, client *api.Client, request chain.CID) error {
		joined, err := client.Join(ctx, request)
		if err != nil {
			return err
		}
		c.notes(joined.Notices)
		if joined.Standing == harmony.Seated {
			defer c.note("When you have a verdict: valid commit %s --outcome OUTCOME", joined.Request)
		}
		return c.result(joined, func(p *page) {
			p.line("seat\t%d", joined.Seat)
			p.line("deposit\t%s", joined.URL)
			p.line("SHA-256\t%s", joined.DataHash)
			p.line("commit by\t%s", joined.CommitBy)
		})
	}))
}

func (c *cli) abstainCommand() *cobra.Command {
	var reason string
	cmd := c.command(cobra.Command{
		Use:   "abstain REQUEST",
		Short: "Give back a seat, or withdraw an offer, for good",
		Args:  cobra.ExactArgs(1),
	}, c.withRequest(func(ctx context.Context, client *api.Client, request chain.CID) error {
		abstained, err := client.Abstain(ctx, request, reason)
		if err != nil {
			return err
		}
		c.note("Abstained. Any seat that this node held goes to the next offer.")
		c.notes(abstained.Notices)
		return c.result(abstained, func(p *page) { p.line("%s", abstained.Abstention) })
	}))
	cmd.Flags().StringVar(&reason, "reason", "", "why; this is public")
	return cmd
}

func (c *cli) commitCommand() *cobra.Command {
	var verdict api.Commit
	var observed float64
	var detailsFile string
	seal := c.withRequest(func(ctx context.Context, client *api.Client, request chain.CID) error {
		verdict.Request = request.String()
		return c.commit(ctx, client, verdict)
	})
	var cmd *cobra.Command
	cmd = c.command(cobra.Command{
		Use:   "commit REQUEST --outcome OUTCOME",
		Short: "Seal a verdict; the daemon reveals it when all are sealed",
		Long: `Seal a verdict, joining the round first if need be. The daemon reveals it by
itself once the window opens, so keep the daemon up, or bring it back in time.

Repeating the command is harmless. A sealed verdict cannot be changed.

Other users of a machine can read a command line while it runs. There, give
--outcome - to read the outcome from standard input, and --details-file.`,
		Example: `  valid commit bafkrei… --outcome reproduced --observed 0.847 --details "Same seed, one A100."`,
		Args:    cobra.ExactArgs(1),
	}, func(ctx context.Context, args []string) (err error) {
		if cmd.Flags().Changed("observed") {
			if math.IsNaN(observed) || math.IsInf(observed, 0) {
				return fault.Invalid.Errorf("--observed must be a finite number")
			}
			verdict.Observed = &observed
		}
		if verdict.Outcome == "-" {
			// No line at all is an unknown outcome, which the node explains.
			verdict.Outcome, _ = bufio.NewReader(nodedir.Text(io.LimitReader(os.Stdin, 256))).ReadString('\n')
		}
		if detailsFile != "" {
			if verdict.Details, err = readDetails(detailsFile); err != nil {
				return fault.Invalid.Errorf("--details-file: %w", err)
			}
		}
		if !utf8.ValidString(verdict.Details + strings.Join(verdict.Deviations, " ")) {
			return fault.Invalid.Errorf("the details or deviations are not UTF-8 text: save them as UTF-8")
		}
		return seal(ctx, args)
	})

	flags := cmd.Flags()
	flags.StringVar(&verdict.Outcome, "outcome", "", "Reproduced, PartiallyReproduced, FailedToReproduce or UnableToAssess")
	flags.StringVar(&verdict.Details, "details", "", "what you did and found")
	flags.StringVar(&detailsFile, "details-file", "", "the same, from a text `FILE`")
	flags.StringArrayVar(&verdict.Deviations, "deviation", nil, "where you departed from the deposit's method; repeatable")
	flags.Float64Var(&observed, "observed", 0, "the value that you measured")
	flags.StringVar(&verdict.Confidence, "confidence", "", "High, Medium or Low")
	flags.StringVar(&verdict.TimeSpent, "time-spent", "", "a `DURATION` (default the time since you were seated)")
	cmd.MarkFlagsMutuallyExclusive("details", "details-file")
	_ = cmd.MarkFlagRequired("outcome")
	return cmd
}

func readDetails(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(nodedir.Text(file), harmony.MaxNotesSize+1))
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
