package main

import (
	"context"

	"github.com/spf13/cobra"

	"example.org/valid/bundle"
	"example.org/valid/bundle/logs"
)

func (c *cli) bundleChallengeCommand() *cobra.Command {
	const usualK = 20
	var k int
	var nonce []byte
	out := &outputFlag{noun: "challenge", sameKind: decodesWith(bundle.ReadChallenge)}
	var cmd *cobra.Command
	cmd = c.command(cobra.Command{
		Use:     "challenge BUNDLE",
		Short:   "Ask for proofs of samples drawn at random",
		Long:    "Make a challenge for the holder of a bundle's samples. Keep your own copy, and\ncheck the response against that copy.",
		Example: "  valid bundle challenge bundle.json -k 20 -o challenge.json",
		Args:    cobra.ExactArgs(1),
	}, c.withBundle(func(_ context.Context, b *bundle.Bundle, _ []string) error {
		if !cmd.Flags().Changed("k") {
			k = min(usualK, b.Completed)
		}
		challenge, err := b.NewChallenge(k)
		if err != nil {
			return err
		}
		if cmd.Flags().Changed("nonce") {
			challenge.Nonce = nonce
		}
		if _, err := b.Draw(challenge); err != nil {
			return err
		}
		if err := out.check(); err != nil {
			return err
		}
		return c.deliverJSON(out, challenge, "a challenge of "+plural(k, "sample"))
	}))
	cmd.Flags().IntVarP(&k, "k", "k", usualK, "draw `N` samples, or by default all if there are fewer")
	cmd.Flags().BytesHexVar(&nonce, "nonce", nil, "16 bytes or more in `HEX` that the holder cannot foresee (default: random)")
	out.addTo(cmd.Flags())
	return cmd
}

func (c *cli) bundleRespondCommand() *cobra.Command {
	var o logs.Options
	var disclose bool
	out := &outputFlag{noun: "response", sameKind: decodesWith(bundle.ReadResponse)}
	cmd := c.command(cobra.Command{
		Use:     "respond BUNDLE CHALLENGE [LOG]",
		Short:   "Answer a challenge from the log or samples",
		Long:    "Answer a challenge from the log or samples that the bundle was built from. A\nwrapped file holds its own samples, and needs no LOG.",
		Example: "  valid bundle respond bundle.json challenge.json samples.jsonl --disclose -o response.json",
		Args:    cobra.RangeArgs(2, 3),
	}, c.withBundle(func(ctx context.Context, b *bundle.Bundle, args []string) error {
		challenge, err := decodeFile(args[1], bundle.ReadChallenge)
		if err != nil {
			return err
		}
		if err := out.check(); err != nil {
			return err
		}
		log := args[0]
		if len(args) > 2 {
			log = args[2]
		}
		finish := c.watchLog(&o)
		response, err := logs.Respond(ctx, b, challenge, log, disclose, o)
		if finish(); err != nil {
			return err
		}
		return c.deliverJSON(out, response, "proofs of "+plural(challenge.K, "sample"))
	}))
	cmd.Flags().BoolVar(&disclose, "disclose", false, "include the drawn samples themselves")
	addLogFlags(cmd.Flags(), &o)
	out.addTo(cmd.Flags())
	return cmd
}
