package scenario

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/node"
)

const lossPercent = 10

// namespaces runs rounds among three labs and a laptop behind NAT: on a sound
// network, through a partition, and under loss.
func namespaces(ctx context.Context, env Env) (figures Figures, err error) {
	inet, err := newInternet(ctx)
	if err != nil {
		return nil, err
	}
	defer inet.close(&err)
	f := &fleet{env: env}
	defer f.stop(&err)
	var sites []*site
	for _, machine := range []struct {
		name string
		add  func(context.Context) (*site, error)
	}{{"lab0", inet.addPublic}, {"lab1", inet.addPublic}, {"lab2", inet.addPublic}, {"laptop", inet.addBehindNAT}} {
		s, err := machine.add(ctx)
		if err != nil {
			return nil, err
		}
		sites = append(sites, s)
		// Each knows only the one before it.
		if _, err := s.run(ctx, f, machine.name, f.processes[max(len(f.processes)-1, 0):]...); err != nil {
			return nil, err
		}
	}
	members := f.members()

	env.say("Each of the four is the researcher in turn, and the others validate.")
	sound, err := takeTurns(ctx, members, sized(env, 20, 4))
	if figures.rounds("sound_", sound); err != nil {
		return figures, err
	}

	// The long one outlasts every connection's keep-alive.
	length := sized(env, time.Minute, 3*time.Second)
	env.say("Cutting lab0 and the laptop off from the other two for %s, in mid-round.", length)
	split := newRound(1, members[0], members[1:]...)
	err = playAcrossPartition(ctx, split, inet, []*site{sites[0], sites[3]}, length, &figures)
	if err != nil {
		return figures, err
	}

	env.say("Dropping %d%% of all packets.", lossPercent)
	if err := inet.lose(ctx, lossPercent); err != nil {
		return figures, err
	}
	lossy, err := takeTurns(ctx, members, sized(env, 40, 4))
	if figures.rounds("lossy_", lossy); err != nil {
		return figures, err
	}
	err = auditAll(ctx, env, members, slices.Concat(sound, []*round{split}, lossy), &figures)
	return figures, err
}

// takeTurns plays n rounds, in which every member takes part and is the researcher in turn.
func takeTurns(ctx context.Context, members []member, n int) (rounds []*round, err error) {
	for i := range n {
		turn := i % len(members)
		others := slices.Concat(members[turn+1:], members[:turn])
		r := newRound(i, members[turn], others...)
		if err := r.play(ctx); err != nil {
			return rounds, err
		}
		rounds = append(rounds, r)
	}
	return rounds, nil
}

// playAcrossPartition seats the panel, and has it commit while it is split.
// Once the network heals, the round must end with no more help.
func playAcrossPartition(ctx context.Context, r *round, inet *internet, side []*site, length time.Duration, figures *Figures) error {
	if err := r.submit(ctx); err != nil {
		return err
	}
	if err := r.eachSeat(ctx, r.join); err != nil {
		return err
	}
	if err := inet.partition(ctx, side...); err != nil {
		return err
	}
	cut := time.Now()
	if err := r.eachSeat(ctx, r.commit); err != nil {
		return err
	}
	pause(ctx, length-time.Since(cut))
	err := r.eachSeat(ctx, func(ctx context.Context, s *seat) error {
		if sealed, err := r.isSealedAt(ctx, s.validator); err != nil || sealed {
			return err
		}
		return r.failed("while it was split", fmt.Errorf("%s revealed, though it could not have had every commitment", s.validator.name))
	})
	if err := errors.Join(err, inet.heal(ctx)); err != nil {
		return err
	}
	healed := time.Now()
	figures.seconds("partition", healed.Sub(cut))

	// Asking for the round would make a node sync it, and asking for its status does not.
	err = r.eachSeat(ctx, func(ctx context.Context, s *seat) error {
		return eventually(ctx, func(ctx context.Context) error {
			if sealed, err := r.isSealedAt(ctx, s.validator); err != nil || !sealed {
				return err
			}
			return r.failed("after the partition", fmt.Errorf("%s has not revealed", s.validator.name))
		})
	})
	if err == nil {
		err = r.finish(ctx)
	}
	if err == nil {
		figures.seconds("heal_to_record", time.Since(healed))
	}
	return err
}

// isSealedAt reports whether a validator's verdict is still sealed, by its own status.
func (r *round) isSealedAt(ctx context.Context, validator member) (bool, error) {
	status, err := insist(ctx, validator, func(ctx context.Context, c *api.Client) (node.Status, error) { return c.Status(ctx) })
	for _, summary := range status.Rounds {
		if summary.Request == r.request {
			return summary.Standing == harmony.Committed, err
		}
	}
	return false, err
}
