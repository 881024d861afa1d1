// Package logs builds bundles from what an evaluation leaves behind, and checks
// bundles against it: JSON Lines samples, Inspect logs (.json and .eval),
// lm-evaluation-harness results, and inspect_evals reports.
//
// Every function takes the path of a log, or of a folder that holds exactly
// one, and works out its kind. Samples are streamed and hashed on all cores.
package logs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.org/valid/bundle"
)

// Options say how to read a log, and what to put in place of its own values.
// The zero value takes everything from the log.
type Options struct {
	// Model and Task are needed for plain samples, along with a metric or a mean.
	Model, Task string
	// Metrics, and then Means, follow the log's own metrics, and replace those
	// that have the same key.
	Metrics []bundle.Metric
	Means   []bundle.Mean
	// Total is the intended size of the run.
	Total                               int
	RepoCommit, HarnessVersion, Command string
	// Meta is merged over the log's own.
	Meta map[string]any
	// PRMLLock is a manifest's hash in hex.
	PRMLLock string
	// FormatVersion defaults to v2.
	FormatVersion bundle.Version
	GeneratedAt   string

	// Only keeps these tasks of an lm-eval run, in this order, or these scorers
	// of an Inspect log.
	Only []string
	// Samples is the JSON Lines file that goes with an inspect_evals report, and
	// Result the entry of its results to take, counted from 0.
	Samples string
	Result  int

	// Progress is told how many bytes have been read, of a total that is -1 if
	// unknown. Notice is told what the user should know about the log. Both are
	// called on the caller's goroutine.
	Progress func(done, total int64)
	Notice   func(string)
}

// Build makes the bundle of a log.
func Build(ctx context.Context, path string, o Options) (*bundle.Bundle, error) {
	o.FormatVersion = cmp.Or(o.FormatVersion, bundle.V2)
	if err := errors.Join(o.FormatVersion.Validate(), o.over(bundle.Draft{}).Validate()); err != nil {
		return nil, err
	}
	log, err := find(ctx, path)
	if err != nil {
		return nil, err
	}
	if missing := o.missingForSamples(); log.kind.bare && len(missing) > 0 {
		return nil, fmt.Errorf("%s is read as plain samples, which do not say what was run; give %s", log.path, strings.Join(missing, ", "))
	}
	r := newReading(o, nil, nil)
	if err := r.read(ctx, log); err != nil {
		return nil, err
	}
	o.Metrics = append(slices.Clone(o.Metrics), r.means()...)
	draft := o.over(r.draft)
	switch {
	case len(draft.Metrics) == 0:
		return nil, fmt.Errorf("%s has no numeric metrics; score the run, or give --metric", log.path)
	case draft.ModelID == "":
		return nil, fmt.Errorf("%s does not name its model; give --model", log.path)
	}
	b, err := bundle.New(draft, r.tree)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", log.path, err)
	}
	return b, nil
}

func (o Options) missingForSamples() (flags []string) {
	if o.Model == "" {
		flags = append(flags, "--model")
	}
	if o.Task == "" {
		flags = append(flags, "--task")
	}
	if len(o.Metrics)+len(o.Means) == 0 {
		flags = append(flags, "--metric or --mean")
	}
	return flags
}

// over lays the options over what a log says.
func (o Options) over(d bundle.Draft) bundle.Draft {
	d.ModelID, d.TaskID = cmp.Or(o.Model, d.ModelID), cmp.Or(o.Task, d.TaskID)
	d.Total, d.GeneratedAt, d.PRMLLockHash = cmp.Or(o.Total, d.Total), cmp.Or(o.GeneratedAt, d.GeneratedAt), o.PRMLLock
	d.RepoCommit = cmp.Or(optional(o.RepoCommit), d.RepoCommit)
	d.HarnessVersion = cmp.Or(optional(o.HarnessVersion), d.HarnessVersion)
	d.Command = cmp.Or(optional(o.Command), d.Command)
	d.Metrics = append(slices.DeleteFunc(d.Metrics, func(own bundle.Metric) bool {
		return slices.ContainsFunc(o.Metrics, func(given bundle.Metric) bool { return given.Key == own.Key })
	}), o.Metrics...)
	if len(d.Meta) == 0 {
		d.Meta = o.Meta
	} else {
		maps.Copy(d.Meta, o.Meta)
	}
	return d
}

// optional leaves an empty string unset.
func optional(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
