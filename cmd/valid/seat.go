package main

import (
	"context"

	"github.com/spf13/cobra"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
)

func (c *cli) joinCommand() *cobra.Command {
	return c.command(cobra.Command{
		Use:   "join REQUEST",
		Short: "Offer to validate a request, and wait for a seat",
		Long: `Offer to validate a request, and wait for a seat.

Exits 0 with a seat, and 11 without one: then do not start work.`,
		Args: cobra.ExactArgs(1),
	}, c.withRequest(func(ctx context.Context, client *api.Client, request chain.CID) error {
		done := busy("Waiting for a seat")
		joined, err := client.Join(ctx, request)
		if done(); err != nil {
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
			printClaim(p, &joined.Terms)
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
