package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"example.org/valid/internal/fault"
	"example.org/valid/testnet"
)

func (c *cli) demoCommand() *cobra.Command {
	var dir, attackName string
	var cmd *cobra.Command
	cmd = c.command(cobra.Command{
		Use:   "demo",
		Short: "Take a small study from claim to record among five nodes, and verify it",
		Long: `Take a small study from claim to record among five nodes, and verify it.

With --attack, a dishonest peer tries to cheat honest nodes instead. The demo
then exits 0 if the attack was stopped, whatever the auditor makes of the round.`,
		Example: `  valid demo
  valid demo --attack list
  valid demo --attack withhold-reveal --out proofs`,
	}, func(ctx context.Context, _ []string) (err error) {
		if attackName == "list" {
			return c.result(map[string]any{"attacks": testnet.Attacks()}, func(p *page) { p.line("%s", attackList()) })
		}
		play := c.playStudy
		if cmd.Flags().Changed("attack") {
			attack, err := findAttack(attackName)
			if err != nil {
				return err
			}
			play = func(ctx context.Context, dir string) error { return c.playAttack(ctx, attack, dir) }
		}
		if dir == "" {
			dir, err = os.MkdirTemp("", "valid-demo-")
		} else {
			err = os.MkdirAll(dir, 0o755)
		}
		if err != nil {
			return fault.Invalid.Wrap(err)
		}
		ctx, cancel := c.bounded(ctx)
		defer cancel()
		return play(ctx, dir)
	})
	cmd.Flags().StringVar(&dir, "out", "", "the `DIR` to leave the files in (default a new temporary one)")
	cmd.Flags().StringVar(&attackName, "attack", "", "play the attack of this `NAME`; \"list\" names them all")
	return cmd
}

func (c *cli) playStudy(ctx context.Context, dir string) error {
	result, err := testnet.Demo(ctx, dir, c.stderr)
	if err != nil {
		return err
	}
	c.note("")
	return errors.Join(c.result(result, func(p *page) {
		printReport(p, result.Report)
		p.line("\nThe proof is in %s. Check the files yourself:", result.ProofFile)
		p.line("  cd %s", result.Dir)
		p.line("  valid verify %s --claim %s --bundle %s", testnet.DemoProof, testnet.DemoLinkedClaim, testnet.DemoBundle)
		p.line("  valid verify %s --claim %s", testnet.DemoProof, testnet.DemoTamperedClaim)
		p.line("  valid bundle verify %s %s", testnet.DemoBundle, testnet.DemoTamperedSamples)
		p.line("  valid verify %s", testnet.DemoTamperedProof)
	}), judge(result.Report))
}

func (c *cli) testnetCommand() *cobra.Command {
	var root string
	var nodes int
	up := c.command(cobra.Command{
		Use:   "up --root DIR",
		Short: "Run daemon processes on loopback until interrupted",
		Long: `Run daemon processes in DIR/node0, DIR/node1 and so on, until interrupted.

The network has a local beacon, a skew of 1s and a grace of 2s, and its nodes
take submissions without a token. Once all are ready, it writes DIR/network.json
and then DIR/testnet.json. A node that dies is not restarted.`,
	}, func(ctx context.Context, _ []string) error {
		exe, err := os.Executable()
		if err != nil {
			return err
		}
		network, err := testnet.Up(ctx, exe, root, nodes)
		if err != nil {
			return err
		}
		err = c.result(network, func(p *page) {
			for _, n := range network.Nodes {
				p.line("%s\t%s\t%s", n.Dir, n.API, n.Addr)
			}
		})
		if err == nil {
			c.note("Ready. Use a node with --dir, as in `valid status --dir %s`. Ctrl-C stops them all.", network.Nodes[0].Dir)
			<-ctx.Done()
		}
		return errors.Join(err, network.Close())
	})
	up.Flags().StringVar(&root, "root", "", "the `DIR` to keep the nodes in")
	up.Flags().IntVar(&nodes, "nodes", 5, "how many nodes")
	_ = up.MarkFlagRequired("root")
	return parent("testnet", "Run a network on this machine", up, c.scenarioCommand(), c.benchCommand())
}
