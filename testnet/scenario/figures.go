package scenario

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"time"
)

// A Figure is one measurement. Its name ends in its unit, if it has one.
type Figure struct {
	Name  string
	Value float64
}

// Figures are a scenario's measurements, in the order that it took them.
type Figures []Figure

func (f *Figures) add(name string, value float64) {
	*f = append(*f, Figure{name, math.Round(value*100) / 100})
}

func (f *Figures) count(name string, n int) { f.add(name, float64(n)) }

func (f *Figures) millis(name string, d time.Duration) { f.add(name+"_ms", d.Seconds()*1000) }

func (f *Figures) seconds(name string, d time.Duration) { f.add(name+"_s", d.Seconds()) }

// rounds adds how many rounds there were and how long they took, under names that start with prefix.
func (f *Figures) rounds(prefix string, rounds []*round) {
	f.count(prefix+"rounds", len(rounds))
	f.millis(prefix+"round_p50", quantile(roundTimes(rounds), 0.5))
	f.millis(prefix+"round_max", quantile(roundTimes(rounds), 1))
}

// MarshalJSON writes one object, in order.
func (f Figures) MarshalJSON() ([]byte, error) {
	object := []byte("{")
	for i, figure := range f {
		value, err := json.Marshal(figure.Value)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			object = append(object, ',')
		}
		object = fmt.Appendf(object, "%q:%s", figure.Name, value)
	}
	return append(object, '}'), nil
}

// quantile returns the value that a share q of values are below, or zero if there are none.
func quantile[T ~int64 | ~float64](values []T, q float64) T {
	if len(values) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(values))[min(int(q*float64(len(values))), len(values)-1)]
}
