package main

import (
	"context"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/node"
)

func (c *cli) roundCommand() *cobra.Command {
	var wait bool
	cmd := c.command(cobra.Command{
		Use:   "round REQUEST",
		Short: "Show how far a round has come",
		Args:  cobra.ExactArgs(1),
		PreRun: func(*cobra.Command, []string) {
			if wait && c.timeout == 0 {
				c.timeout = math.MaxInt64
			}
		},
	}, c.withRound(func(ctx context.Context, client *api.Client, request chain.CID) error {
		get := client.Round
		if wait {
			get = client.Wait
			if showsProgress() {
				c.showRoundProgress(ctx, client, request)
			}
		}
		view, err := get(ctx, request)
		if err != nil {
			return err
		}
		c.noteStale(view.Stale)
		if err := c.result(view, func(p *page) { printRound(p, view) }); err != nil || !wait || view.Record != nil {
			return err
		}
		if view.Phase == harmony.PhaseLapsed {
			return fmt.Errorf("the round lapsed with no record: `valid request --again` starts another")
		}
		return fmt.Errorf("the round is still %s, with %d of %d commitments", view.Phase, len(view.Commitments), view.Validators)
	}))
	cmd.Flags().BoolVar(&wait, "wait", false, "return at a record, or exit 11 at a lapse")
	return cmd
}

// showRoundProgress notes each step until the round ends. The wait that follows
// reports any failure.
func (c *cli) showRoundProgress(ctx context.Context, client *api.Client, request chain.CID) {
	last := ""
	for view, err := range client.Events(ctx, request) {
		line := fmt.Sprintf("%s: %d of %d seated, %d sealed, %d revealed", view.Phase, len(view.Seats), view.Validators, len(view.Commitments), len(view.Reveals))
		if err == nil && !view.Phase.Ended() && line != last {
			c.note("%s", line)
		}
		last = line
	}
}

func printRound(p *page, view node.RoundView) {
	p.line("phase\t%s", view.Phase)
	if view.Record != nil {
		p.line("record\t%s", view.Record)
		p.line("outcome\t%s, %s", view.Outcome, view.Agreement)
	}
	if view.InDoubt {
		p.line("in doubt\tthis record is not to be relied on: `valid verify %s` says why", view.Record)
	}
	printTerms(p, view.Request, view.Researcher, &view.Terms)
	printClaim(p, &view.Terms)
	p.line("commit by\t%s", view.CommitBy)
	p.line("reveal by\t%s", view.RevealBy)

	holders := make([]string, view.Validators)
	for seat := range holders {
		holders[seat] = "free"
		if seat < len(view.Panel) && view.Phase == harmony.PhaseSeating && view.FreeSeats == 0 {
			holders[seat] = fmt.Sprintf("%s\tnamed", view.Panel[seat])
		}
	}
	for _, h := range view.Seats {
		holders[h.Seat] = fmt.Sprintf("%s\tseated", h.Validator)
	}
	for _, sealed := range view.Commitments {
		holders[sealed.Seat] = fmt.Sprintf("%s\tsealed", sealed.Validator)
	}
	for _, verdict := range view.Reveals {
		holders[verdict.Seat] = fmt.Sprintf("%s\t%s", verdict.Validator, verdict.Outcome)
	}
	p.line("\nSeats:")
	for seat, holder := range holders {
		p.line("  %d\t%s", seat, holder)
	}
}

func printTerms(p *page, request chain.CID, researcher chain.Agent, terms *harmony.Request) {
	p.line("request\t%s", request)
	p.line("deposit\t%s", terms.URL)
	p.line("SHA-256\t%s", terms.DataHash)
	if !terms.ModelHash.IsZero() {
		p.line("model\t%s", terms.ModelHash)
	}
	p.line("discipline\t%s (%s tier)", discipline(terms), terms.Tier)
	if terms.Relayed {
		p.line("researcher\tunknown; relayed by %s", researcher)
	} else {
		p.line("researcher\t%s", researcher)
	}
	if terms.Institution != "" {
		p.line("institution\t%s", terms.Institution)
	}
	for _, issuer := range terms.Issuers {
		p.line("accepts issuer\t%s", issuer)
	}
	if !terms.Convener.IsZero() {
		p.line("convener\t%s", terms.Convener)
	}
}

// printClaim shows what a validator needs of a request's claim.
func printClaim(p *page, terms *harmony.Request) {
	if terms.Claim == nil {
		return
	}
	if m, err := terms.Claim.Read(); err == nil {
		p.line("claim\t%s on %s", m.Bar(), m.Dataset.ID)
		p.line("lock\t%s", terms.Claim.Lock)
		if m.Seed != nil {
			p.line("seed\t%d", *m.Seed)
		}
	}
	if terms.BundleFormat != "" {
		p.line("bundle format\t%s", terms.BundleFormat)
	}
}

func discipline(terms *harmony.Request) string {
	if terms.Field != "" {
		return string(terms.Discipline) + ": " + terms.Field
	}
	return string(terms.Discipline)
}
