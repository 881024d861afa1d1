package bundle

import (
	"fmt"
	"math"

	"example.org/valid/bundle/internal/pyjson"
)

// A Mean defines a metric as the mean of a sample field, with true as 1 and
// false as 0. Field is a key, or else a path of keys joined by dots.
type Mean struct{ Key, Field string }

// An Estimate sets a metric beside its mean over the disclosed samples.
type Estimate struct {
	Key      string  `json:"key"`
	Reported float64 `json:"reported"`
	Observed float64 `json:"observed"`
	// Tolerance is the gap that an honest run exceeds at most once in a
	// thousand challenges, by Hoeffding's bound.
	Tolerance float64 `json:"tolerance"`
	Plausible bool    `json:"plausible"`
}

// Estimate tests a metric against the samples of a response that passed
// [Bundle.Check] at the level [Samples]. The field must lie from low to high.
func (b *Bundle) Estimate(r *Response, m Mean, low, high float64) (Estimate, error) {
	const falseAlarms, rounding = 0.001, 1e-6
	if !isFinite(high-low) || low >= high {
		return Estimate{}, fmt.Errorf("%v to %v is not a range", low, high)
	}
	reported, err := b.Metric(m.Key)
	if err != nil {
		return Estimate{}, err
	}
	k, sum := float64(len(r.Samples)), 0.0
	for _, proof := range r.Samples {
		sample, err := pyjson.Parse(proof.Sample)
		if err != nil {
			return Estimate{}, fmt.Errorf("sample %d is not disclosed; ask for a response with the samples", proof.Index)
		}
		value, err := sample.Field(m.Field)
		if err != nil {
			return Estimate{}, fmt.Errorf("sample %d: %w", proof.Index, err)
		}
		if value < low || value > high {
			return Estimate{}, fmt.Errorf("sample %d has %q at %v, outside %v to %v; give the field's true range", proof.Index, m.Field, value, low, high)
		}
		sum += value
	}
	e := Estimate{Key: m.Key, Reported: reported, Observed: sum / k, Tolerance: (high-low)*math.Sqrt(math.Log(2/falseAlarms)/(2*k)) + rounding}
	e.Plausible = math.Abs(e.Observed-e.Reported) <= e.Tolerance
	return e, nil
}
