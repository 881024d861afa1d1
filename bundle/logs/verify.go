package logs

import (
	"context"
	"encoding/hex"
	"fmt"
	"slices"

	"example.org/valid/bundle"
)

// A Verification sets a bundle beside what its log gives.
type Verification struct {
	// Root and Samples are those of the log.
	Root    [32]byte
	Samples int
	// Metrics has an entry for each of the bundle's, in order.
	Metrics []MetricCheck
	// Mismatches is empty if the log bears the bundle out.
	Mismatches []string
}

// A MetricCheck says what one of a bundle's metrics was compared with.
type MetricCheck struct {
	Key      string  `json:"key"`
	Reported float64 `json:"reported"`
	Basis    Basis   `json:"basis"`
	// Found is nil if the metric is unchecked.
	Found *float64 `json:"found"`
}

// A Basis is where the value to compare a metric with came from.
type Basis string

// The bases.
const (
	// Recomputed is the mean over the samples that the root commits to.
	Recomputed Basis = "recomputed"
	// Logged is the harness's own figure, which the root does not cover.
	Logged Basis = "logged"
	// Unchecked is a metric that nothing was compared with.
	Unchecked Basis = "unchecked"
)

// Verify compares a bundle with a log: the count, the root, the metrics that
// the log states, and those that o.Means recomputes. It heeds only the options
// that say how to read the log. An error means that it could not compare.
func Verify(ctx context.Context, b *bundle.Bundle, path string, o Options) (*Verification, error) {
	for _, mean := range o.Means {
		if !slices.ContainsFunc(b.Metrics, func(m bundle.Metric) bool { return m.Key == mean.Key }) {
			return nil, fmt.Errorf("the bundle has no metric %q to recompute; its first is %.80q", mean.Key, b.Metrics[0].Key)
		}
	}
	r := newReading(o, b, nil)
	if err := r.findAndRead(ctx, path); err != nil {
		return nil, err
	}
	v := &Verification{Root: r.tree.Root(), Samples: r.tree.Len(), Mismatches: r.sampleMismatches()}
	if hash := b.Hash(); b.StatedHash != "" && b.StatedHash != hex.EncodeToString(hash[:]) {
		v.Mismatches = append(v.Mismatches, "the bundle does not have the hash that its file states")
	}
	v.compareMetrics(b.Metrics, r.draft.Metrics, r.means())
	if model := r.draft.ModelID; model != "" && model != b.ModelID {
		r.notice(fmt.Sprintf("the bundle names the model %.200q, and the log %.200q", b.ModelID, model))
	}
	if task := r.draft.TaskID; task != "" && task != b.TaskID {
		r.notice(fmt.Sprintf("the bundle names the task %.200q, and the log %.200q", b.TaskID, task))
	}
	return v, nil
}

func (r *reading) findAndRead(ctx context.Context, path string) error {
	log, err := find(ctx, path)
	if err != nil {
		return err
	}
	return r.read(ctx, log)
}

func (r *reading) sampleMismatches() (mismatches []string) {
	if r.tree.Len() != r.against.Completed {
		mismatches = append(mismatches, fmt.Sprintf("the bundle counts %d samples, and the log has %d", r.against.Completed, r.tree.Len()))
	}
	if root := r.tree.Root(); root != r.against.Root {
		mismatches = append(mismatches, fmt.Sprintf("the bundle's root is %x, and the log's is %x", r.against.Root, root))
	}
	return mismatches
}

func (v *Verification) compareMetrics(reported, logged, recomputed []bundle.Metric) {
	type evidence struct {
		basis  Basis
		values []float64
	}
	known := map[string]evidence{}
	for _, m := range logged {
		known[m.Key] = evidence{Logged, append(known[m.Key].values, bundle.Round(m.Value))}
	}
	for _, m := range recomputed {
		known[m.Key] = evidence{Recomputed, []float64{bundle.Round(m.Value)}}
	}
	for _, m := range reported {
		check := MetricCheck{Key: m.Key, Reported: m.Value, Basis: Unchecked}
		if e, ok := known[m.Key]; ok {
			match := slices.Index(e.values, bundle.Round(m.Value))
			check.Basis, check.Found = e.basis, &e.values[max(match, 0)]
			if match < 0 {
				v.Mismatches = append(v.Mismatches, fmt.Sprintf("the bundle reports %.80q as %v, and the %s value is %v", m.Key, m.Value, e.basis, *check.Found))
			}
		}
		v.Metrics = append(v.Metrics, check)
	}
}
