package prml

import (
	"math"
	"testing"
)

func TestPasses(t *testing.T) {
	for _, c := range []struct {
		comparator, threshold, tolerance string
		observed                         float64
		want                             bool
	}{
		{">=", "0.9", "1", 0.9, true},
		{">=", "0.9", "1", math.Nextafter(0.9, 0), false},
		{">", "0.9", "1", 0.9, false},
		{">", "0", "1", 5e-324, true},
		{"<=", "90", "1", 90, true},
		{"<=", "90", "1", 90.5, false},
		{"<", "0", "1", math.Copysign(0, -1), false},
		{"<", "0", "1", -1, true},
		{"==", "1", "null", 1 + 1e-10, true},
		{"==", "1", "'1'", 1 + 1e-8, false},
		{"==", "1", "0.5", 1.25, true},
		{"==", "1", "0.5", 1.5, false},
		{"==", "1", "2", 2, true},
		{"==", "1", "0", 1, false},
		{"==", "1", "true", 1.5, true},
		{"==", "1", "false", 1, false},
		{">=", "9007199254740993", "1", 1 << 53, false},
	} {
		m := parse(t, edited(">=", c.comparator, "0.9", c.threshold)+"metric_args: {tolerance: "+c.tolerance+"}", YAML)
		if got, err := m.Passes(c.observed); got != c.want || err != nil {
			t.Errorf("%+v: got %t, %v", c, got, err)
		}
	}
	for _, observed := range []float64{math.NaN(), math.Inf(1)} {
		if _, err := parse(t, claim, YAML).Passes(observed); err == nil {
			t.Errorf("%v is judged", observed)
		}
	}
}

func TestBarKeepsTheThresholdsType(t *testing.T) {
	for written, want := range map[string]string{"90": "90", "90.00": "90.0", "0.00001": "1e-05"} {
		if got := parse(t, edited("0.9", written), YAML).Bar(); got != "accuracy >= "+want {
			t.Errorf("%s gives %s", written, got)
		}
	}
}
