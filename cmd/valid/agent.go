package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"example.org/valid/internal/api"
	"example.org/valid/internal/audit"
	"example.org/valid/internal/node"
)

func (c *cli) agentCommand() *cobra.Command {
	var limit int
	cmd := c.command(cobra.Command{
		Use:   "agent [AGENT]",
		Short: "Show an agent's track record; by default, this node's",
		Long: `Show what an agent did in its latest rounds, worked out from signed evidence.

There is no score. A verdict counts the same whatever it says, and whoever agrees.`,
		Args: cobra.MaximumNArgs(1),
	}, c.withNode(func(ctx context.Context, client *api.Client, args []string) error {
		view, err := client.TrackRecord(ctx, strings.Join(args, ""), limit)
		if err != nil {
			return err
		}
		c.noteStale(view.Stale)
		if view.More {
			defer c.note("It has earlier rounds: raise --limit.")
		}
		return c.result(view, func(p *page) { printTrackRecord(p, view) })
	}))
	cmd.Flags().IntVar(&limit, "limit", 100, "how many of its latest rounds to count")
	return cmd
}

func printTrackRecord(p *page, t node.AgentView) {
	p.line("agent\t%s", t.Agent)
	p.line("requests\t%d", t.Requests)
	p.line("seats\t%d", t.Seats)
	p.line("  delivered a verdict\t%d", t.Verdicts)
	p.line("  sealed one, and went silent\t%d", t.Silences)
	p.line("  sealed nothing in time\t%d", t.NoShows)
	p.line("  sealed, but not cited by enough seats\t%d", t.Uncited)
	p.line("  gave the seat back\t%d", t.Abstentions)
	p.line("  in progress\t%d", t.InProgress)
	if len(t.Outcomes) > 0 {
		p.line("its verdicts\t%s", audit.Counts(t.Outcomes))
		p.line("  against their own numbers\t%d", t.Contradicted)
	}
	p.line("warrants\t%d", len(t.Warrants))
	if t.ChainHasGaps || t.NotFound > 0 {
		p.line("\nThis may not be all: part of its chain, or %s that it names, could not be found.", plural(t.NotFound, "round"))
	}
	printWarrants(p, t.Warrants)
	if len(t.Credentials) > 0 {
		p.line("\nCredentials:")
	}
	for _, credential := range t.Credentials {
		p.line("  %s (until %s)", describeCredential(&credential), credential.Expires)
	}
	if len(t.Rounds) > 0 {
		p.line("\nRounds:")
	}
	for _, round := range t.Rounds {
		part := string(round.Part)
		if round.Verdict != "" {
			part += ": " + string(round.Verdict)
		}
		p.line("  %s\t%s\tround: %s", round.Request, part, describeEnding(round.Ending))
	}
}
