package prml

import (
	"fmt"
	"math"
	"math/big"
)

const defaultTolerance = 1e-9

// Bar returns what a result must satisfy, such as "accuracy >= 0.9".
func (m *Manifest) Bar() string {
	return fmt.Sprintf("%s %s %s", m.root.textAt("metric"), m.root.textAt("comparator"), appendJSON(nil, m.root.get("threshold")))
}

// Passes reports whether a result clears the bar. For ==, it must lie strictly
// within metric_args.tolerance, or 1e-9. The only error is a result that is
// not finite.
func (m *Manifest) Passes(observed float64) (bool, error) {
	if !finite(observed) {
		return false, fmt.Errorf("the observed value is %v; give a finite number", observed)
	}
	threshold := m.root.get("threshold")
	order := big.NewFloat(observed).Cmp(exactly(threshold))
	switch m.root.textAt("comparator") {
	case ">=":
		return order >= 0, nil
	case ">":
		return order > 0, nil
	case "<=":
		return order <= 0, nil
	case "<":
		return order < 0, nil
	}
	return math.Abs(observed-threshold.rounded()) < m.tolerance(), nil
}

// exactly leaves an integer past 2^53 unrounded, as the reference does.
func exactly(number *value) *big.Float {
	if number.kind == float {
		return big.NewFloat(number.float)
	}
	n, _ := new(big.Int).SetString(number.text, 10)
	return new(big.Float).SetInt(n)
}

func (m *Manifest) tolerance() float64 {
	switch tolerance := m.root.get("metric_args").get("tolerance"); {
	case tolerance.is(integer), tolerance.is(float):
		return tolerance.rounded()
	// To the reference, a boolean is a number.
	case tolerance.is(boolean) && tolerance.text == "true":
		return 1
	case tolerance.is(boolean):
		return 0
	}
	return defaultTolerance
}
