package main

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/watch"
)

// Nobody is there to see a disk fill, so the limits are a tenth of fetch's.
const (
	watchMaxDownload = 20e9
	watchMaxUnpacked = 50e9
)

func (c *cli) watchCommand() *cobra.Command {
	var w watch.Watcher
	var fetch fetchFlags
	every, maxRun := duration(time.Minute), duration(6*time.Hour)
	cmd := c.command(cobra.Command{
		Use:   "watch --discipline D --researcher AGENT -- COMMAND…",
		Short: "Validate, unattended, the requests that you say you accept",
		Long: `Do as ` + "`valid run --yes`" + ` does for each open request that has a PRML bar, one of
your disciplines and one of your researchers, one at a time, until interrupted.

It fetches the deposit before it takes a seat, gives the seat back if the run
fails, and then deletes the deposit and the results. It waits for a daemon that
is away. It prints no verdict, and none of your command's output.

A deposit is a stranger's code, and whatever runs as you can read your node's
key. Run it in a container.`,
		Example: `  valid watch --discipline machine-learning --researcher 12D3KooW… -- sh reproduce.sh`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 || cmd.ArgsLenAtDash() != 0 {
				return errors.New("give the flags, then -- and your command")
			}
			if len(w.Disciplines) == 0 || len(w.Researchers) == 0 && !w.AnyResearcher {
				return errors.New("it accepts nothing unless told to: give both --discipline and --researcher, each as a list or as any")
			}
			return nil
		},
	}, func(ctx context.Context, args []string) error {
		var err error
		if w.Fetch, err = fetch.read(); err == nil && w.ModelFile != "" {
			var hash string
			if hash, err = hashFlag(ctx, "--model", w.ModelFile, ""); err == nil {
				w.ModelHash, err = chain.ParseHash(hash)
			}
		}
		if err != nil {
			return err
		}
		w.Dir, w.Argv = c.dir(), args
		w.Every, w.MaxRun, w.Patience = time.Duration(every), time.Duration(maxRun), c.patience()
		w.Log = slog.New(slog.NewTextHandler(c.stderr, nil))
		tally, err := w.Run(ctx)
		if err != nil {
			return err
		}
		return c.result(tally, func(p *page) {
			p.line("%s sealed, %s given back", plural(tally.Sealed, "verdict"), plural(tally.GivenBack, "seat"))
		})
	})

	fetch.addLimits(cmd, watchMaxDownload, watchMaxUnpacked)
	flags := cmd.Flags()
	flags.Func("discipline", "accept this `DISCIPLINE`, or any; repeatable",
		listOrAny(&w.Disciplines, harmony.ParseDiscipline, func() { w.Disciplines = harmony.Disciplines() }))
	flags.Func("researcher", "accept this `AGENT`'s requests, or any; repeatable",
		listOrAny(&w.Researchers, chain.ParseAgent, func() { w.AnyResearcher = true }))
	flags.StringVar(&w.Into, "into", ".", "the `DIR` in which to make its working folder")
	flags.StringVar(&w.Mean, "mean", "", "with no metrics.json, the claim's metric is the mean of this sample `FIELD`")
	flags.StringVar(&w.ModelFile, "model", "", "the model that you run, a `FILE`; requests that name another are passed over")
	flags.Var(&maxRun, "max-run", "stop a fetch or a run that takes longer, and pass over a request that is due sooner")
	flags.Var(&every, "every", "how often to look for requests that were not announced")
	flags.BoolVar(&w.Once, "once", false, "do what is open now, and exit")
	return cmd
}

// listOrAny reads a flag that takes values separated by commas, or the word any.
func listOrAny[T any](list *[]T, parse func(string) (T, error), acceptAny func()) func(string) error {
	return func(text string) error {
		if strings.EqualFold(text, "any") {
			acceptAny()
			return nil
		}
		for word := range strings.SplitSeq(text, ",") {
			value, err := parse(strings.TrimSpace(word))
			if err != nil {
				return err
			}
			*list = append(*list, value)
		}
		return nil
	}
}
