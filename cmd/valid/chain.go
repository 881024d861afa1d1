package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"example.org/valid/chain"
	"example.org/valid/internal/api"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/node"
)

func (c *cli) chainCommand() *cobra.Command {
	return parent("chain", "Show or verify an agent's source chain",
		c.command(cobra.Command{
			Use: "show [AGENT]", Short: "List an agent's actions; by default, this node's", Args: cobra.MaximumNArgs(1),
		}, c.withNode(c.showChain)),
		c.command(cobra.Command{
			Use: "verify [AGENT]", Args: cobra.MaximumNArgs(1),
			Short: "Check every signature and link, and with no agent this node's whole store; exits 3 at a fork or damage, 11 at a gap",
		}, func(ctx context.Context, args []string) error {
			if len(args) == 0 {
				return c.verifyOwn(ctx)
			}
			return c.withNode(c.verifyChain)(ctx, args)
		}),
	)
}

// readChain visits the pages of the chain that args names.
func (c *cli) readChain(ctx context.Context, client *api.Client, args []string, visit func(node.ChainPage) error) error {
	agent := ""
	if len(args) > 0 {
		agent = args[0]
	}
	for cursor := ""; ; {
		page, err := client.Chain(ctx, agent, cursor)
		if err != nil {
			return err
		}
		c.noteStale(page.Stale)
		if len(page.Actions) == 0 && cursor == "" && agent != "" {
			if own, err := client.Identity(ctx); err != nil || own.Agent != page.Agent {
				return fault.NotFound.Errorf("no action by %s was found on this network", page.Agent)
			}
		}
		if err := visit(page); err != nil || page.Next == "" {
			return err
		}
		cursor = page.Next
	}
}

func (c *cli) showChain(ctx context.Context, client *api.Client, args []string) error {
	whole := node.ChainPage{Actions: []node.Link{}}
	err := c.readChain(ctx, client, args, func(page node.ChainPage) error {
		whole.Agent, whole.Actions = page.Agent, append(whole.Actions, page.Actions...)
		return nil
	})
	if err != nil {
		return err
	}
	return c.result(whole, func(p *page) {
		for _, link := range whole.Actions {
			if link.Request == link.CID || link.Request.IsZero() {
				p.line("%d\t%s\t%s\t%s", link.Seq, link.Time, link.Kind, link.CID)
			} else {
				p.line("%d\t%s\t%s\t%s  for %s", link.Seq, link.Time, link.Kind, link.CID, link.Request)
			}
		}
	})
}

func (c *cli) verifyChain(ctx context.Context, client *api.Client, args []string) error {
	var walk chain.Walk
	err := c.readChain(ctx, client, args, func(page node.ChainPage) error {
		walk.Agent = page.Agent
		signed := make([][]byte, len(page.Actions))
		for i, link := range page.Actions {
			signed[i] = link.Action
		}
		actions, err := chain.ParseEach(signed, chain.Parse)
		for i := 0; i < len(actions) && err == nil; i++ {
			err = walk.Step(actions[i])
		}
		return fault.Tampered.Wrap(err)
	})
	last, gap := walk.End()
	if err != nil {
		return err
	}
	if errors.Is(gap, chain.ErrGap) {
		return fmt.Errorf("%w, so the chain cannot be checked whole", gap)
	}
	answer := struct {
		Agent  chain.Agent `json:"agent"`
		Length uint64      `json:"length"`
		Head   *chain.CID  `json:"head"`
	}{Agent: walk.Agent}
	if last != nil {
		answer.Length, answer.Head = last.Seq+1, &last.CID
	}
	return c.result(answer, func(p *page) { printSoundChain(p, walk.Agent, answer.Length) })
}

func printSoundChain(p *page, agent chain.Agent, length uint64) {
	p.line("The chain of %s is sound: %s, each signed and linked to the one before.", agent, plural(int(length), "action"))
}
