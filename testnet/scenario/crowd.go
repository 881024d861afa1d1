package scenario

import (
	"context"
	"fmt"
	"time"

	"example.org/valid/internal/api"
	"example.org/valid/internal/node"
)

// crowdSize is the same in a short run: the limits that it tests start at eight.
const crowdSize = 30

// crowd puts a classroom of daemons behind one NAT address. All must connect to
// one public node, and each must validate.
func crowd(ctx context.Context, env Env) (figures Figures, err error) {
	inet, err := newInternet(ctx)
	if err != nil {
		return nil, err
	}
	defer inet.close(&err)
	f := &fleet{env: env}
	defer f.stop(&err)
	public, err := inet.addPublic(ctx)
	if err != nil {
		return nil, err
	}
	classroom, err := inet.addBehindNAT(ctx)
	if err != nil {
		return nil, err
	}
	hub, err := public.run(ctx, f, "hub")
	if err != nil {
		return nil, err
	}
	began := time.Now()
	for i := range crowdSize {
		if _, err := classroom.run(ctx, f, fmt.Sprint("node", i), hub); err != nil {
			return nil, err
		}
	}

	connected := 0
	err = eventually(ctx, func(ctx context.Context) error {
		peers, err := insist(ctx, hub.member, func(ctx context.Context, c *api.Client) (node.Peers, error) { return c.Peers(ctx) })
		if err != nil {
			return err
		}
		if connected = len(peers.Peers); connected < crowdSize {
			return fmt.Errorf("%d of %d daemons behind one address are connected to the hub", connected, crowdSize)
		}
		return nil
	})
	if figures.count("connected", connected); err != nil {
		return figures, err
	}
	figures.seconds("all_connected", time.Since(began))

	const seats = 5
	var rounds []*round
	members := f.members()
	for i := range sized(env, 5, 1) * crowdSize / seats {
		r := newRound(i, hub.member, members[1+i*seats%crowdSize:][:seats]...)
		if err := r.play(ctx); err != nil {
			return figures, err
		}
		rounds = append(rounds, r)
	}
	figures.rounds("", rounds)
	err = auditAll(ctx, env, members, rounds, &figures)
	return figures, err
}
