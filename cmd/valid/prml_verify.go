package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.org/valid/prml"
)

const expectedHashUsage = "the locked hash in `HEX`, in place of the sidecar"

func (c *cli) prmlVerifyCommand() *cobra.Command {
	var expected, dataset, observed string
	var cmd *cobra.Command
	cmd = c.command(cobra.Command{
		Use:   "verify FILE",
		Short: "Check a manifest against its lock, and a result against its bar",
		Long: `Check a manifest against its lock, then the dataset and the result if given.

Exit codes: 0 OK or PASS; 2 bad input; 3 TAMPERED; 10 FAIL; 11 no lock, or not
the declared dataset.`,
		Example: "  valid prml verify claim.prml.yaml --dataset test.jsonl --observed 0.93",
		Args:    cobra.ExactArgs(1),
	}, c.onManifest(func(ctx context.Context, path string, m *prml.Manifest, a answer) ending {
		a["sha256"], a["metric"], a["comparator"], a["threshold"] = m.HexHash(), m.Metric, m.Comparator, m.Threshold
		end := checkLock(path, m, expected, a)
		if end.code != 0 {
			return end
		}
		// An empty flag is an unset shell variable, and must not skip its check.
		var datasetLine string
		if cmd.Flags().Changed("dataset") {
			matched := checkDataset(ctx, dataset, m, a)
			if matched.code != 0 {
				return matched
			}
			datasetLine = matched.text
		}
		if cmd.Flags().Changed("observed") {
			end = checkObserved(observed, m, a)
		} else {
			a["observed"] = nil
		}
		end.text = datasetLine + end.text
		return end
	}))
	flags := cmd.Flags()
	flags.StringVar(&observed, "observed", "", "the result, a `NUMBER` to judge against the bar")
	flags.StringVar(&expected, "expected-hash", "", expectedHashUsage)
	flags.StringVar(&dataset, "dataset", "", "a `FILE` to check against dataset.hash")
	return cmd
}

// checkLock compares m's hash with the expected one, or else with the sidecar.
func checkLock(path string, m *prml.Manifest, expected string, a answer) ending {
	recorded := expected
	if recorded == "" {
		var err error
		if recorded, err = prml.ReadLock(path); errors.Is(err, fs.ErrNotExist) {
			return ending{status: "NO_LOCK", code: exitCannotTell, err: fmt.Errorf(
				"%s has no lock at %s; give the published hash with --expected-hash, or run `valid prml lock` if the run is yet to come",
				path, prml.SidecarPath(path))}
		} else if err != nil {
			return badInput(fmt.Errorf("%w; give the locked hash with --expected-hash", err))
		}
	}
	a["recorded"] = recorded
	if recorded == m.HexHash() {
		return ending{status: "OK", text: fmt.Sprintf("OK: %s matches its lock, %s\n", path, recorded)}
	}
	text := fmt.Sprintf("TAMPERED: %s does not match its lock\n  recorded: %.80q\n  sha256:   %q\n", path, recorded, m.HexHash())
	if strings.Contains(strings.ToLower(recorded), m.HexHash()) {
		text += "The record holds the right digits, but a lock is those 64 digits alone, in lower case.\n"
	}
	return ending{status: "TAMPERED", code: exitTampered, text: text}
}

func checkDataset(ctx context.Context, path string, m *prml.Manifest, a answer) ending {
	hash, err := hashDataset(ctx, path)
	if err != nil {
		return ending{status: "ERROR", code: exitCannotTell, err: err}
	}
	a["dataset_sha256"] = hash
	if hash == m.Dataset.Hash {
		return ending{status: "OK", text: fmt.Sprintf("dataset: %s matches dataset.hash\n", path)}
	}
	a["dataset_declared"] = m.Dataset.Hash
	return ending{status: "DATASET_MISMATCH", code: exitCannotTell, text: fmt.Sprintf(
		"DATASET MISMATCH: %s is not the dataset that the manifest declares\n  declared: %s\n  sha256:   %s\n", path, m.Dataset.Hash, hash)}
}

func checkObserved(flag string, m *prml.Manifest, a answer) ending {
	observed, err := parseObservedFlag(flag)
	if err != nil {
		return badInput(err)
	}
	passed, err := m.Passes(observed)
	if err != nil {
		return badInput(err)
	}
	a["observed"] = prml.Number(observed)
	if passed {
		return ending{status: "PASS", text: fmt.Sprintf("PASS: %s meets %s\n", a["observed"], m.Bar())}
	}
	return ending{status: "FAIL", code: exitNotPassed, text: fmt.Sprintf("FAIL: %s does not meet %s\n", a["observed"], m.Bar())}
}

func parseObservedFlag(flag string) (float64, error) {
	observed, err := strconv.ParseFloat(strings.TrimSpace(flag), 64)
	if err != nil || math.IsNaN(observed) || math.IsInf(observed, 0) {
		return 0, fmt.Errorf("--observed is %q; give a finite number such as 0.93", flag)
	}
	return observed, nil
}
