package dht

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestHowLongAReadWaits(t *testing.T) {
	const never = time.Hour
	for name, c := range map[string]struct {
		answers  []time.Duration // a negative one is a failure
		patience Patience
		want     int
		took     time.Duration
	}{
		"all answer":            {[]time.Duration{0, time.Millisecond}, Hasty, 2, time.Millisecond},
		"one is dead":           {[]time.Duration{0, 0, never}, Hasty, 2, shortWait},
		"most are slow":         {[]time.Duration{0, never, never}, Hasty, 1, longWait},
		"a failure is no haste": {[]time.Duration{-1, 5 * time.Second}, Hasty, 1, 5 * time.Second},
		"patient with the slow": {[]time.Duration{0, 0, 5 * time.Second}, Patient, 3, 5 * time.Second},
		"patient for a while":   {[]time.Duration{0, 0, never}, Patience(time.Second), 2, time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			results := make(chan error, len(c.answers))
			for _, after := range c.answers {
				var err error
				if after < 0 {
					err = errors.New("unreachable")
				}
				defer time.AfterFunc(after, func() { results <- err }).Stop()
			}
			started := time.Now()
			if got, err := await(t.Context(), results, len(c.answers), len(c.answers), c.patience); got != c.want || err != nil || time.Since(started) != c.took {
				t.Errorf("%s: %d answers in %s, %v", name, got, time.Since(started), err)
			}
		})
	}
}
