package main

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"example.org/valid/testnet/bench"
)

func (c *cli) benchCommand() *cobra.Command {
	var o bench.Options
	cmd := c.command(cobra.Command{
		Use:   "bench",
		Short: "Time rounds, beside the textbook round on stock Kademlia",
		Long: `Time three-validator rounds with open seating, from the request until the
researcher's node holds the record, with fsync, escrow, 8 copies and every check.

The baseline puts a request, three commitments, three reveals and a record with
stock go-libp2p-kad-dht, in memory, and polls for them every 50 ms. Each system
runs one round at a time for its latency, then ever more at once for its rate.`,
		Example: `  valid testnet bench
  valid testnet bench --nodes 50
  valid testnet bench --rtt 50ms`,
	}, func(ctx context.Context, _ []string) error {
		o.Progress = c.stderr
		result, err := bench.Run(ctx, o)
		if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		return c.result(result, func(p *page) {
			row := func(name string, f bench.Figures) {
				p.line("%s\t%.1f\t%.1f\t%.1f\t%.0f\t%.0f", name, f.P50, f.P99, f.Rate, f.Messages, f.Bytes/1000)
			}
			p.line("\tp50 ms\tp99 ms\trounds/s\tmessages\tkB")
			row("valid", result.Valid)
			if b := result.Baseline; b != nil {
				row("baseline", *b)
				if o.Stored > 0 {
					p.line("\nWith full stores valid has %.2f times the median latency, and %.2f times the rate.", result.Valid.P50/b.P50, result.Valid.Rate/b.Rate)
				} else {
					p.line("\nvalid has %.1f times lower median latency, and %.1f times the rate.", b.P50/result.Valid.P50, result.Valid.Rate/b.Rate)
				}
			}
		})
	})
	flags := cmd.Flags()
	flags.IntVar(&o.Nodes, "nodes", 10, "how many nodes")
	flags.IntVar(&o.Cast, "cast", 0, "how many of them take turns as researchers and validators (default all)")
	flags.DurationVar(&o.RTT, "rtt", 0, "put the nodes on a simulated network with this round trip")
	flags.IntVar(&o.Stored, "stored", 0, "how many rounds each node holds beforehand; the baseline is then nodes that hold none")
	flags.DurationVar(&o.Each, "each", 5*time.Second, "how long each measurement lasts")
	flags.BoolVar(&o.NoBaseline, "no-baseline", false, "time valid alone")
	return cmd
}
