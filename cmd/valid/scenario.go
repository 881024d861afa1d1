package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"example.org/valid/testnet/scenario"
)

func (c *cli) scenarioCommand() *cobra.Command {
	var env scenario.Env
	cmd := c.command(cobra.Command{
		Use:   "scenario [NAME]",
		Short: "Put a network through faults or load, and report its figures",
		Long: `Put a network on this machine through faults or load, and report its figures.
With no NAME, list the scenarios.

Exits 10 if a condition or target is missed, and 11 if this machine cannot run
the scenario. With --short, a missed target of time or memory is only reported.`,
		Args: cobra.MaximumNArgs(1),
	}, func(ctx context.Context, args []string) error {
		if len(args) == 0 {
			return c.listScenarios()
		}
		return c.runScenario(ctx, args[0], env)
	})
	cmd.Flags().BoolVar(&env.Short, "short", false, "run a small form, of seconds")
	cmd.Flags().StringVar(&env.Root, "root", "", "keep the nodes and their logs in `DIR`/NAME (default a temporary folder, which is removed)")
	cmd.Flags().Uint64Var(&env.Seed, "seed", 0, "repeat an earlier run's random choices")
	return cmd
}

func (c *cli) listScenarios() error {
	summaries := map[string]string{}
	for _, s := range scenario.All {
		summaries[s.Name] = s.Summary
	}
	return c.result(summaries, func(p *page) {
		for _, s := range scenario.All {
			p.line("%s\t%s", s.Name, s.Summary)
		}
	})
}

func (c *cli) runScenario(ctx context.Context, name string, env scenario.Env) error {
	s, err := scenario.Find(name)
	if err != nil {
		return err
	}
	if env.Exe, err = os.Executable(); err != nil {
		return err
	}
	if env.Seed == 0 {
		env.Seed = rand.Uint64()
	}
	ctx, cancel := c.boundedIfAsked(ctx)
	defer cancel()
	env.Progress = c.stderr
	c.note("Running %s with --seed %d.", s.Name, env.Seed)
	figures, err := s.Run(ctx, env)
	if err == nil || len(figures) > 0 {
		err = errors.Join(err, c.result(figures, func(p *page) {
			for _, figure := range figures {
				p.line("%s\t%s", figure.Name, strconv.FormatFloat(figure.Value, 'f', -1, 64))
			}
		}))
	}
	if errors.Is(err, scenario.ErrMissed) {
		c.fail(err)
		return exit(exitNotPassed)
	}
	return err
}
