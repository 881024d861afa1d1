package scenario

import "testing"

func TestFlatnessForgivesWarmUpAndSpikesButNoLeak(t *testing.T) {
	goroutines := resource{"goroutines", func(u usage) float64 { return u.goroutines }, 8}
	series := func(at func(i int) int) (samples []usage) {
		for i := range 40 {
			samples = append(samples, usage{goroutines: float64(at(i))})
		}
		return samples
	}
	warmUp := series(func(i int) int { return min(20*i, 200) })
	spiky := series(func(i int) int { return 100 + 900*(i/39) })
	leaky := series(func(i int) int { return 100 + 2*i })
	if _, _, grew := goroutines.judge([][]usage{warmUp, spiky}); grew != nil {
		t.Error(grew)
	}
	if early, late, grew := goroutines.judge([][]usage{warmUp, leaky, spiky}); grew == nil || early != 130 || late != 170 {
		t.Errorf("a leak was judged %v, from %v to %v", grew, early, late)
	}
}
