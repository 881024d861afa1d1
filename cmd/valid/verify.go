package main

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/moby/sys/atomicwriter"
	"github.com/spf13/cobra"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/audit"
	"example.org/valid/internal/fault"
)

func (c *cli) verifyCommand() *cobra.Command {
	var peers, trust []string
	var save string
	var files heldFiles
	var gates audit.Gates
	var inToto bool
	cmd := c.command(cobra.Command{
		Use:   "verify TARGET",
		Short: "Verify a record, trusting nobody",
		Long: `Verify a record from its signed evidence, trusting nobody.

TARGET is a proof file, a record's URL, or the CID of a record or a request. A
file needs no network. A URL or --peer needs no node and no key. Through your
own node, the start of a CID will do.

Exits 0 if the outcome is Reproduced, 10 if it is anything else or a gate is
missed, 3 if the evidence, --claim or --bundle was tampered with, and 11 if
there is no record that can be relied on.`,
		Example: `  valid verify round.proof
  valid verify round.proof --min-validators 5 --min-agreement within-tolerance --complete
  valid verify bafkrei… --peer /ip4/192.0.2.7/tcp/4001/p2p/12D3KooW… --save round.proof`,
		Args: cobra.ExactArgs(1),
	}, func(ctx context.Context, args []string) error {
		postponeFirstCollection()
		issuers, err := parseIssuers(trust)
		if err = cmp.Or(err, files.read(c)); err != nil {
			return err
		}
		ctx, cancel := c.bounded(ctx)
		defer cancel()
		target, err := c.expandTarget(ctx, args[0], peers)
		if err != nil {
			return err
		}
		done := busy("Gathering the evidence")
		report, err := c.gather(ctx, target, peers)
		if done(); err != nil {
			return err
		}
		c.notes(report.Warnings)
		if trust != nil {
			report.Trust(issuers)
		}
		if save != "" {
			if err := atomicwriter.WriteFile(save, report.Proof.Encode(), 0o644); err != nil {
				return fault.Invalid.Errorf("--save: %w", err)
			}
			c.note("Saved the proof in %s.", save)
		}
		matches, err := files.match(report)
		if err != nil {
			return err
		}
		missed := gates.Missed(report)
		if inToto {
			return c.attestRecord(report, missed)
		}
		return errors.Join(c.result(verified{report, matches, missed}, func(p *page) {
			printReport(p, report)
			matches.print(p, report)
		}), c.judgeGated(report, missed))
	})
	cmd.Flags().StringArrayVar(&peers, "peer", nil, "a node to ask, by `MULTIADDR` or URL; repeatable")
	cmd.Flags().StringVar(&save, "save", "", "write the proof to this `FILE`")
	cmd.Flags().StringArrayVar(&trust, "trust", nil, "exit 11 unless this `ISSUER` vouches for each counted validator; repeatable")
	cmd.Flags().StringVar(&files.claimPath, "claim", "", "check that this `MANIFEST`, linked or not, is the claim that was validated")
	cmd.Flags().StringVar(&files.bundlePath, "bundle", "", "check that this `FILE` is the researcher's bundle, or a validator's")
	addGateFlags(cmd, &gates)
	cmd.Flags().BoolVar(&inToto, "in-toto", false, "print the record as an in-toto Statement, in place of the report")
	return cmd
}

// postponeFirstCollection lets a usual proof be verified with no garbage
// collection, which would be a tenth of the command's time. A large one is
// collected as usual from its first 16 MiB on.
func postponeFirstCollection() {
	runtime.AddCleanup(new([64]byte), func(usual int) { debug.SetGCPercent(usual) }, debug.SetGCPercent(400))
}

// parseIssuers refuses an empty name, as an unset shell variable gives, so that
// --trust never passes by being skipped.
func parseIssuers(flags []string) (issuers []chain.Agent, err error) {
	for _, flag := range flags {
		for name := range strings.SplitSeq(flag, ",") {
			issuer, err := chain.ParseAgent(strings.TrimSpace(name))
			if err != nil {
				return nil, fault.Invalid.Errorf("--trust: %w", err)
			}
			issuers = append(issuers, issuer)
		}
	}
	return issuers, nil
}

type verified struct {
	*audit.Report
	matches
	MissedGates []string `json:"missed_gates,omitempty"`
}

// judge returns the error that gives a report its exit code.
func judge(report *audit.Report) error {
	if report.Doubt == nil && report.Outcome != harmony.Reproduced {
		return exit(exitNotPassed)
	}
	return report.Doubt
}
