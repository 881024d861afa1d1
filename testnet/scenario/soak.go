package scenario

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// A resource is something that must stay flat. It may grow by a tenth and its
// slack, since collections, compactions and rounds in flight all move it.
type resource struct {
	name  string
	of    func(usage) float64
	slack float64
}

var resources = []resource{
	{"resident_mib", func(u usage) float64 { return u.residentMiB }, 4},
	{"goroutines", func(u usage) float64 { return u.goroutines }, 8},
	{"descriptors", func(u usage) float64 { return u.descriptors }, 8},
}

// soak keeps rounds running, and watches what each daemon takes of the machine.
func soak(ctx context.Context, env Env) (figures Figures, err error) {
	nodes, length, samples := sized(env, 10, 5), sized(env, 20*time.Minute, 8*time.Second), sized(env, 240, 16)
	f := &fleet{env: env}
	defer f.stop(&err)
	if err := f.growOnNewNetwork(ctx, nodes); err != nil {
		return nil, err
	}

	series := make([][]usage, nodes)
	steady := load{members: f.members(), seats: 3, inFlight: 8, every: 200 * time.Millisecond, random: env.random(0)}
	rounds, err := steady.during(ctx, func(ctx context.Context) error {
		for taken := 1; taken <= samples && pause(ctx, length/time.Duration(samples)); taken++ {
			for i, m := range steady.members {
				u, err := readUsage(ctx, m)
				if err != nil {
					return err
				}
				series[i] = append(series[i], u)
			}
			if u := series[0][taken-1]; taken%12 == 0 {
				env.say("Sample %d of %d: node0 has %.0f MiB, %.0f goroutines and %.0f descriptors.", taken, samples, u.residentMiB, u.goroutines, u.descriptors)
			}
		}
		return ctx.Err()
	})
	figures.count("nodes", nodes)
	figures.rounds("", rounds)
	if err != nil {
		return figures, err
	}
	for _, r := range resources {
		early, late, grew := r.judge(series)
		figures.add("early_"+r.name, early)
		figures.add("late_"+r.name, late)
		err = errors.Join(err, env.target(grew == nil, "%v", grew))
	}
	err = errors.Join(err, auditAll(ctx, env, steady.members, rounds, &figures))
	return figures, err
}

// judge compares each daemon's median in the last quarter of its samples with
// that in the second, the first being warm-up. It returns the medians of the
// daemon that came nearest its limit, and an error if that passed it.
func (r resource) judge(series [][]usage) (early, late float64, grew error) {
	median := func(window []usage) float64 {
		values := make([]float64, len(window))
		for i, u := range window {
			values[i] = r.of(u)
		}
		return quantile(values, 0.5)
	}
	excess := func(early, late float64) float64 { return late - (1.1*early + r.slack) }
	worst := 0
	for i, samples := range series {
		quarter := len(samples) / 4
		e, l := median(samples[quarter:2*quarter]), median(samples[len(samples)-quarter:])
		if i == 0 || excess(e, l) > excess(early, late) {
			worst, early, late = i, e, l
		}
	}
	if excess(early, late) > 0 {
		grew = fmt.Errorf("the %s of node%d grew from %.0f to %.0f", r.name, worst, early, late)
	}
	return early, late, grew
}
