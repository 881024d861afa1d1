package main

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.org/valid/bundle"
	"example.org/valid/bundle/logs"
)

func (c *cli) bundleBuildCommand() *cobra.Command {
	var o logs.Options
	var claim string
	out := &outputFlag{noun: "bundle", sameKind: func(path string) bool {
		b, err := bundle.ReadFile(path)
		return err == nil && !b.Wrapped // a wrapped file may hold the only copy of its samples
	}}
	cmd := c.command(cobra.Command{
		Use:   "build FILE",
		Short: "Build a bundle from samples or from a harness's log",
		Long: `Build a bundle from JSON Lines samples, an Inspect log (.eval or .json), an
lm-eval results file, an inspect_evals eval.yaml, or a folder that holds one log.

Samples need --model, --task, and --metric or --mean. A log gives its own
values, and a flag takes their place.`,
		Example: `  valid bundle build logs/run.eval -o bundle.json
  valid bundle build samples.jsonl --model my/model --task sums --mean accuracy=correct -o bundle.json`,
		Args: cobra.ExactArgs(1),
	}, bundleAction(func(ctx context.Context, args []string) error {
		if err := out.check(); err != nil {
			return err
		}
		o.PRMLLock = strings.ToLower(strings.TrimSpace(o.PRMLLock))
		if claim != "" {
			manifest, err := c.lockedManifest(claim)
			if err != nil {
				return err
			}
			o.PRMLLock = manifest.HexHash()
		}
		finish := c.watchLog(&o)
		b, err := logs.Build(ctx, args[0], o)
		if finish(); err != nil {
			return err
		}
		c.bundleWarnings(b.Warnings()...)
		built := struct {
			bundleSummary
			Bundle json.RawMessage `json:"bundle"`
		}{summarizeBundle(b), b.Canonical()}
		if out.path == "" && c.json {
			return c.result(built, nil)
		} else if out.path == "" {
			c.note("outputs_merkle_root  %s\nbundle_hash          %s", built.Root, built.BundleHash)
		}
		return c.deliver(out, b.Indented(), built, built.write)
	}))
	addBuildFlags(cmd.Flags(), &o)
	cmd.Flags().StringVar(&claim, "claim", "", "take --prml-lock from this locked `MANIFEST`")
	cmd.MarkFlagsMutuallyExclusive("claim", "prml-lock")
	out.addTo(cmd.Flags())
	return cmd
}

func addBuildFlags(flags *pflag.FlagSet, o *logs.Options) {
	flags.StringVar(&o.Model, "model", "", "the model's `NAME`")
	flags.StringVar(&o.Task, "task", "", "the task's `NAME`")
	flags.Var(pairFlag(func(key, text string) error {
		value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil {
			return errors.New("write the value as a number, such as 0.85")
		}
		o.Metrics = append(o.Metrics, bundle.Metric{Key: key, Value: value})
		return nil
	}), "metric", "a metric and its value (repeatable)")
	flags.Var(meanFlag(&o.Means), "mean", "a metric that is the mean of a numeric or boolean sample field, as `KEY=FIELD` (repeatable)")
	flags.IntVar(&o.Total, "samples-total", 0, "the intended size `N` of the run (default: the samples there are)")
	flags.StringVar(&o.RepoCommit, "repo-commit", "", "the `COMMIT` of the evaluation's code")
	flags.StringVar(&o.HarnessVersion, "harness-version", "", "the harness and its `VERSION`")
	flags.StringVar(&o.Command, "command", "", "the `COMMAND` that ran the evaluation")
	setMeta := func(key string, value any) {
		if o.Meta == nil {
			o.Meta = map[string]any{}
		}
		o.Meta[key] = value
	}
	flags.Var(pairFlag(func(key, text string) error {
		setMeta(key, text)
		return nil
	}), "meta", "a member of meta whose value is a string (repeatable)")
	flags.Var(pairFlag(func(key, text string) error {
		if !json.Valid([]byte(text)) {
			return errors.New("the value is not JSON; use --meta for a string")
		}
		setMeta(key, json.RawMessage(text))
		return nil
	}), "meta-json", "a member of meta whose value is JSON (repeatable)")
	flags.StringVar(&o.PRMLLock, "prml-lock", "", "the hash of the PRML manifest that the run was locked under, in `HEX`")
	flags.StringVar((*string)(&o.FormatVersion), "format-version", string(bundle.V2), "the `VERSION`: v1, v1.1, v1.2 or v2")
	flags.StringVar(&o.GeneratedAt, "generated-at", "", "the bundle's `TIME`, hashed as written (default: the log's, or now)")
	addLogFlags(flags, o)
}
