package bundle

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Metric is one reported number. Nil is unset, which hashes differently from
// zero or empty.
type Metric struct {
	Key    string   `json:"key"`
	Value  float64  `json:"value"`
	Stderr *float64 `json:"stderr,omitzero"`
	Filter *string  `json:"filter,omitzero"`
}

// Round rounds to the six decimals that a new bundle holds.
func Round(value float64) float64 {
	// Going through decimal text rounds the exact binary value, which scaling by 1e6 does not.
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'f', 6, 64), 64)
	return rounded
}

// Metric returns the value that a name refers to: the metric with that key, or
// else the only one whose key differs in case or by a prefix such as "scorer/".
// The name may start with the bundle's own task and a slash. A key that is
// repeated with different values is ambiguous.
func (b *Bundle) Metric(name string) (float64, error) {
	found := b.metricsWhere(func(key string) bool { return key == name })
	if len(found) == 0 {
		suffix := "/" + strings.TrimPrefix(strings.ToLower(name), strings.ToLower(b.TaskID)+"/")
		found = b.metricsWhere(func(key string) bool { return strings.HasSuffix("/"+strings.ToLower(key), suffix) })
	}
	if len(found) == 0 {
		return 0, fmt.Errorf("the bundle has no metric %q; it has %s", name, listMetrics(b.Metrics))
	}
	if slices.ContainsFunc(found, func(m Metric) bool { return m.Key != found[0].Key || m.Value != found[0].Value }) {
		return 0, fmt.Errorf("the metric %q is ambiguous; the bundle has %s", name, listMetrics(found))
	}
	return found[0].Value, nil
}

func (b *Bundle) metricsWhere(matches func(key string) bool) []Metric {
	return slices.DeleteFunc(slices.Clone(b.Metrics), func(m Metric) bool { return !matches(m.Key) })
}

func listMetrics(metrics []Metric) string {
	const shown = 30
	var list []string
	for _, m := range metrics[:min(shown, len(metrics))] {
		list = append(list, fmt.Sprintf("%.100q = %v", m.Key, m.Value))
	}
	if len(metrics) > shown {
		list = append(list, fmt.Sprintf("and %d more", len(metrics)-shown))
	}
	return strings.Join(list, ", ")
}
