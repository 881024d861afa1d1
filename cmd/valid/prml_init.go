package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"example.org/valid/prml"
)

func (c *cli) prmlInitCommand() *cobra.Command {
	var draft prml.Draft
	var dataset string
	cmd := c.command(cobra.Command{
		Use:   "init NAME",
		Short: "Write a new manifest",
		Long: `Write a new manifest to NAME.prml.yaml, or to NAME if that ends in .yaml, .yml
or .json. It replaces no file, and does not lock.`,
		Example: "  valid prml init claim --dataset test.jsonl --metric accuracy --threshold 0.9 --producer lab.example",
		Args:    cobra.ExactArgs(1),
	}, func(ctx context.Context, args []string) error {
		path := args[0]
		if !slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path)) {
			path += ".prml.yaml"
		}
		a := answer{"spec": path}
		if err := writeDraft(ctx, path, draft, dataset); err != nil {
			return c.conclude(a, badInput(err))
		}
		if dataset == "" {
			c.note("Fill in dataset.id and dataset.hash, which is the SHA-256 of the dataset's file.")
		}
		c.note("Before the run, lock it: valid prml lock %s", path)
		return c.conclude(a, ending{status: "CREATED", text: "created: " + path + "\n"})
	})
	flags := cmd.Flags()
	flags.StringVar(&dataset, "dataset", "", "the dataset's `FILE`, for its name and SHA-256")
	flags.StringVar(&draft.DatasetID, "dataset-id", "", "the dataset's `ID` (default the file's name)")
	flags.StringVar(&draft.Metric, "metric", "accuracy", "what is measured")
	flags.StringVar(&draft.Comparator, "comparator", ">=", "one of >=, >, <=, < and ==, in quotes for the shell")
	flags.Float64Var(&draft.Threshold, "threshold", 0.9, "the value to compare the result with")
	flags.Var(newDecimal(&draft.Seed, 42), "seed", "the run's random seed")
	flags.StringVar(&draft.Producer, "producer", "your-org-or-domain", "who makes the claim")
	return cmd
}

func writeDraft(ctx context.Context, path string, draft prml.Draft, dataset string) (err error) {
	taken := fmt.Errorf("%s exists already; edit it, or choose another name", path)
	// Find out before hashing gigabytes.
	if _, err := os.Lstat(path); err == nil {
		return taken
	}
	if dataset != "" {
		draft.DatasetID = cmp.Or(draft.DatasetID, filepath.Base(dataset))
		if draft.DatasetHash, err = hashDataset(ctx, dataset); err != nil {
			return err
		}
	}
	content, err := draft.Encode(prml.SyntaxOf(path), time.Now())
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return taken
	} else if err != nil {
		return fmt.Errorf("%w; choose a folder that exists and that you can write to", err)
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path) // half a file would block the next try
	}
	return err
}

// A decimal is a flag that, unlike pflag's own, does not read 010 as eight.
type decimal uint64

func newDecimal(target *uint64, preset uint64) *decimal {
	*target = preset
	return (*decimal)(target)
}

func (d *decimal) Set(s string) error {
	n, err := strconv.ParseUint(s, 10, 64)
	if err != nil {
		return errors.New("write a whole number from 0 to 2^64-1")
	}
	*d = decimal(n)
	return nil
}

func (*decimal) Type() string { return "N" }

func (d *decimal) String() string { return strconv.FormatUint(uint64(*d), 10) }
