package logs

import (
	"context"
	"fmt"
	"maps"

	"example.org/valid/bundle"
)

// A reading is one pass over a log.
type reading struct {
	Options
	// against is the bundle that the log should reproduce, if there is one. It
	// settles the choices that a bundle does not record.
	against *bundle.Bundle
	// prove lists the leaves that tree must be able to prove.
	prove []int
	// disclosed has a key for each leaf whose text is wanted.
	disclosed map[int][]byte

	draft bundle.Draft
	tree  *bundle.Tree
	sums  []float64
	meter meter
}

func newReading(o Options, against *bundle.Bundle, prove []int) *reading {
	if against != nil {
		o.FormatVersion = against.FormatVersion
	}
	return &reading{
		Options: o, against: against, prove: prove,
		tree: bundle.NewTree(o.FormatVersion, prove...), sums: make([]float64, len(o.Means)), meter: meter{report: o.Progress},
	}
}

func (r *reading) read(ctx context.Context, l log) error {
	switch {
	case len(r.Only) > 0 && !l.kind.hasParts:
		return fmt.Errorf("%s: --only picks tasks of an lm-eval run or scorers of an Inspect log, and this is %s", l.path, l.kind.name)
	case (r.Samples != "" || r.Result != 0) && !l.kind.needsSamples:
		return fmt.Errorf("%s: --samples and --result go with an inspect_evals report, and this is %s", l.path, l.kind.name)
	}
	err := l.kind.read(r, ctx, l.path)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err == nil && r.tree.Ambiguous() {
		r.notice(bundle.TwinsWarning)
	}
	return err
}

// addAll appends samples to the tree in the order that they come.
func (r *reading) addAll(ctx context.Context, samples feed, shape shaper) error {
	base := r.tree.Len()
	h := hasher{version: r.FormatVersion, shape: shape, means: r.Means, keep: func(ordinal int) bool {
		_, wanted := r.disclosed[base+ordinal]
		return wanted
	}}
	texts := map[int][]byte{} // the workers are still reading r.disclosed
	err := h.run(ctx, samples, func(l *leaf) {
		if l.text != nil {
			texts[r.tree.Len()] = l.text
		}
		for i, value := range l.fields {
			r.sums[i] += value
		}
		r.tree.Add(l.digest)
	})
	maps.Copy(r.disclosed, texts)
	return err
}

func (r *reading) means() []bundle.Metric {
	metrics := make([]bundle.Metric, len(r.Means))
	for i, mean := range r.Means {
		metrics[i] = bundle.Metric{Key: mean.Key, Value: r.sums[i] / float64(max(1, r.tree.Len()))}
	}
	return metrics
}

func (r *reading) notice(text string) {
	if r.Notice != nil {
		r.Notice(text)
	}
}

func (r *reading) setMeta(key string, value any) {
	if r.draft.Meta == nil {
		r.draft.Meta = map[string]any{}
	}
	r.draft.Meta[key] = value
}
