package scenario

import (
	"context"
	"errors"
	"time"
)

// crash kills daemons at random moments while rounds run among them all. There
// are more nodes than a round has participants, so a victim may be its
// researcher, a validator or a holder, and may be still starting from its last death.
func crash(ctx context.Context, env Env) (figures Figures, err error) {
	nodes, kills := sized(env, 10, 5), sized(env, 500, 12)
	meanGap := sized(env, 400*time.Millisecond, 150*time.Millisecond)

	f := &fleet{env: env}
	defer f.stop(&err)
	if err := f.growOnNewNetwork(ctx, nodes); err != nil {
		return nil, err
	}

	began, killed := time.Now(), 0
	steady := load{members: f.members(), seats: 3, inFlight: 6, every: 100 * time.Millisecond, random: env.random(0)}
	rounds, err := steady.during(ctx, func(ctx context.Context) error {
		random := env.random(1)
		for killed < kills && pause(ctx, time.Duration(random.ExpFloat64()*float64(meanGap))) {
			victim := f.processes[random.IntN(nodes)]
			if err := victim.child.Kill(); err != nil {
				return err
			}
			if killed++; killed%50 == 0 {
				env.say("%d of %d kills", killed, kills)
			}
			if err := f.restart(context.WithoutCancel(ctx), victim); err != nil {
				return err
			}
		}
		return nil
	})
	figures.count("nodes", nodes)
	figures.count("kills", killed)
	figures.rounds("", rounds)
	figures.count("acknowledged_actions", len(rounds)*(1+2*steady.seats))
	figures.seconds("under_load", time.Since(began))
	for _, p := range f.processes {
		_, unready := p.child.Ready()
		err = errors.Join(err, unready)
	}
	if err != nil {
		return figures, err
	}
	err = auditAll(ctx, env, f.members(), rounds, &figures)
	return figures, err
}
