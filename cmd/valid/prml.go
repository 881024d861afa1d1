package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.org/valid/internal/fault"
	"example.org/valid/internal/runner"
	"example.org/valid/prml"
)

func (c *cli) prmlCommand() *cobra.Command {
	return parent("prml", "Lock a claim before the run, and check it afterwards",
		c.prmlInitCommand(), c.prmlLockCommand(), c.prmlHashCommand(), c.prmlVerifyCommand(), c.prmlAttestCommand(), c.prmlChainCommand(),
		c.registerCommand(), c.linkCommand())
}

// readManifest reads a valid manifest, and says if other tools would refuse it.
func (c *cli) readManifest(path string) (*prml.Manifest, error) {
	m, err := prml.ReadFile(path)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return nil, fault.Invalid.Errorf("%w; name a manifest file, or make one with `valid prml init`", err)
	} else if err != nil {
		return nil, fault.Invalid.Wrap(err)
	}
	if m.TopLevelLink() {
		c.note("%s has attestation_uri at its top level, which current falsify refuses. Both tools read it under metric_args.", path)
	}
	return m, nil
}

// An answer is the reference's JSON object, which gains keys as a command proceeds.
type answer map[string]any

// An ending is how a prml command turns out.
type ending struct {
	status string
	code   exit
	// text is the result without --json.
	text string
	err  error
}

func badInput(err error) ending { return ending{status: "ERROR", code: exitBadInput, err: err} }

// onManifest makes an action that reads the manifest in its argument, and
// reports as the reference does.
func (c *cli) onManifest(do func(ctx context.Context, path string, m *prml.Manifest, a answer) ending) action {
	return func(ctx context.Context, args []string) error {
		a := answer{"spec": args[0]}
		m, err := c.readManifest(args[0])
		if err != nil {
			return c.conclude(a, badInput(err))
		}
		return c.conclude(a, do(ctx, args[0], m, a))
	}
}

func (c *cli) conclude(a answer, end ending) error {
	a["status"], a["exit_code"] = end.status, int(end.code)
	if end.err != nil {
		c.note("valid: %v", end.err)
		a["error"] = end.err.Error()
	}
	text := end.text
	if c.json {
		var err error
		if text, err = a.line(); err != nil {
			return err
		}
	}
	return c.printAndExit(text, end.code)
}

func (c *cli) printAndExit(text string, code exit) error {
	c.answered = true
	if _, err := io.WriteString(c.stdout, text); err != nil || code == 0 {
		return err
	}
	return code
}

// line lays the object out as Python does, with a space after each separator.
func (a answer) line() (string, error) {
	var members []string
	for _, key := range slices.Sorted(maps.Keys(a)) {
		var value bytes.Buffer
		enc := json.NewEncoder(&value)
		enc.SetEscapeHTML(false)
		if err := enc.Encode(a[key]); err != nil {
			return "", err
		}
		members = append(members, fmt.Sprintf("%q: %s", key, bytes.TrimSpace(value.Bytes())))
	}
	return "{" + strings.Join(members, ", ") + "}\n", nil
}

// hashDataset returns the SHA-256 of a regular file, which may be empty.
func hashDataset(ctx context.Context, path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", fmt.Errorf("--dataset: %w; name the dataset's file", err)
	} else if !info.Mode().IsRegular() {
		return "", fmt.Errorf("--dataset: %s is not a regular file; name the one file or archive that holds the dataset", path)
	}
	report, finish := progress("Hashing the dataset")
	defer finish()
	sum, err := runner.HashFile(ctx, path, report)
	if err != nil {
		return "", fmt.Errorf("--dataset: %w", err)
	}
	return sum.String(), nil
}
