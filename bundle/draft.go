package bundle

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"
)

// A Draft is what a new bundle says besides its samples. Nil is unset, which
// hashes differently from empty.
type Draft struct {
	ModelID string   `json:"model_id"`
	TaskID  string   `json:"task_id"`
	Metrics []Metric `json:"metrics"`
	// GeneratedAt defaults to now.
	GeneratedAt string `json:"generated_at"`
	// Total defaults to the number of samples.
	Total          int            `json:"-"`
	RepoCommit     *string        `json:"repo_commit,omitzero"`
	HarnessVersion *string        `json:"harness_version,omitzero"`
	Command        *string        `json:"command,omitzero"`
	PRMLLockHash   string         `json:"prml_lock_hash,omitzero"`
	Meta           map[string]any `json:"meta,omitzero"`
}

// Validate finds what is wrong with the values that are set, so that a caller
// can stop before it hashes a large log.
func (d Draft) Validate() error {
	for _, m := range d.Metrics {
		if !isFinite(m.Value) || m.Stderr != nil && !isFinite(*m.Stderr) {
			return fmt.Errorf("the metric %q is not a finite number; leave it out", m.Key)
		}
	}
	if d.Total < 0 {
		return fmt.Errorf("the declared total of %d is negative", d.Total)
	}
	if d.PRMLLockHash != "" {
		return validateLock(d.PRMLLockHash)
	}
	return nil
}

func isFinite(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }

// New makes the bundle for a tree of samples, in that tree's version. It
// rounds the metrics.
func New(d Draft, samples *Tree) (*Bundle, error) {
	if err := d.Validate(); err != nil {
		return nil, err
	}
	if samples.Len() == 0 {
		return nil, errors.New("there are no samples, and a bundle needs at least one")
	}
	rounded := make([]Metric, len(d.Metrics))
	for i, m := range d.Metrics {
		if m.Value = Round(m.Value); m.Stderr != nil {
			m.Stderr = new(Round(*m.Stderr))
		}
		rounded[i] = m
	}
	d.Metrics, d.GeneratedAt = rounded, cmp.Or(d.GeneratedAt, Timestamp(time.Now()))
	root := samples.Root()
	text, err := json.Marshal(struct {
		Draft
		Version Version        `json:"format_version"`
		Root    string         `json:"outputs_merkle_root"`
		Samples map[string]int `json:"samples"`
	}{d, samples.version, hex.EncodeToString(root[:]), map[string]int{"completed": samples.Len(), "total": cmp.Or(d.Total, samples.Len())}})
	if err != nil {
		return nil, fmt.Errorf("meta: %w", err)
	}
	return fromText(text)
}

// Timestamp writes a time as Python's isoformat does in UTC.
func Timestamp(t time.Time) string {
	if t.Nanosecond() < int(time.Microsecond) {
		return t.UTC().Format("2006-01-02T15:04:05-07:00")
	}
	return t.UTC().Format("2006-01-02T15:04:05.000000-07:00")
}
