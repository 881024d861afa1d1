package scenario

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.org/valid/dht"
	"example.org/valid/testnet"
)

// An estate is a cluster in this process, whose stores can be looked into, and
// the rounds that it has to keep. Nothing prompts its nodes to repair.
type estate struct {
	*testnet.Cluster
	rounds []*round
	// slots has, for each round, every place where it is to be held.
	slots map[*round][]dht.Slot
}

func (e *estate) build(ctx context.Context, env Env, nodes, rounds int, figures *Figures) (err error) {
	if err := e.Grow(ctx, nodes); err != nil {
		return err
	}
	members := membersOf(e.Nodes...)
	if e.rounds, err = (load{members: members, seats: 3, inFlight: 4, random: env.random(0)}).play(ctx, rounds); err != nil {
		return err
	}
	e.slots = map[*round][]dht.Slot{}
	for _, r := range e.rounds {
		report, err := fetchVerified(ctx, r.researcher, r.record)
		if err == nil {
			e.slots[r], err = testnet.SlotsOf(report.Proof.Encode())
		}
		if err != nil {
			return err
		}
	}
	figures.count("nodes", nodes)
	figures.count("records", len(e.rounds))
	env.say("%d rounds among %d nodes", rounds, nodes)
	return e.Settle(ctx)
}

// forgetLost drops the slots that no running node fills, and the rounds whose
// record is one of them. It returns how many slots are left, and how many were lost.
func (e *estate) forgetLost() (left, lost int, err error) {
	for r, slots := range e.slots {
		e.slots[r] = slices.DeleteFunc(slots, func(slot dht.Slot) bool {
			held, _, lookErr := e.Copies(slot)
			if err = errors.Join(err, lookErr); held > 0 {
				left++
				return false
			}
			if lost++; slot.CID == r.record {
				e.rounds = slices.DeleteFunc(e.rounds, func(other *round) bool { return other == r })
			}
			return true
		})
	}
	return left, lost, err
}

// awaitCopies returns once each slot is filled at the K nodes closest to it.
func (e *estate) awaitCopies(ctx context.Context) error {
	var pending []dht.Slot
	for _, slots := range e.slots {
		pending = append(pending, slots...)
	}
	return eventually(ctx, func(context.Context) error {
		for ; len(pending) > 0; pending = pending[1:] {
			if _, lacking, err := e.Copies(pending[0]); err != nil || lacking > 0 {
				return errors.Join(fmt.Errorf("%d of the holders of %s lack it", lacking, pending[0].CID), err)
			}
		}
		return nil
	})
}

// checkRepair times the repair from a loss on, and then has a newcomer verify every record.
func (e *estate) checkRepair(ctx context.Context, since time.Time, figures *Figures) error {
	if err := e.awaitCopies(ctx); err != nil {
		return err
	}
	figures.seconds("back_at_8_copies_after", time.Since(since))
	newcomer, err := e.Add(ctx, nil)
	for i := 0; i < len(e.rounds) && err == nil; i++ {
		err = e.rounds[i].verifyFrom(ctx, membersOf(newcomer)[0])
	}
	if err == nil {
		figures.count("records_verified_by_a_newcomer", len(e.rounds))
	}
	return err
}

// replace stops each of the first nodes in turn, and starts an empty one in its place.
func replace(ctx context.Context, env Env) (figures Figures, err error) {
	const nodes = 10
	gap := sized(env, 5*time.Second, time.Second)
	e := &estate{Cluster: testnet.NewCluster(env.Root)}
	defer func() { err = errors.Join(err, e.Close()) }()
	if err := e.build(ctx, env, nodes, sized(env, 200, 10), &figures); err != nil {
		return nil, err
	}
	var last time.Time
	for i := 0; i < nodes && (i == 0 || pause(ctx, time.Until(last.Add(gap)))); i++ {
		last = time.Now()
		if err := e.Nodes[i].Stop(); err != nil {
			return figures, err
		}
		if _, err := e.Add(ctx, nil); err != nil {
			return figures, err
		}
		env.say("replaced %d of %d", i+1, nodes)
	}
	err = e.checkRepair(ctx, last, &figures)
	return figures, err
}

// halve stops half the nodes at once.
func halve(ctx context.Context, env Env) (figures Figures, err error) {
	nodes := sized(env, 50, 24)
	e := &estate{Cluster: testnet.NewCluster(env.Root)}
	defer func() { err = errors.Join(err, e.Close()) }()
	if err := e.build(ctx, env, nodes, sized(env, 200, 10), &figures); err != nil {
		return nil, err
	}
	lost := new(testnet.Cluster)
	for _, i := range env.random(1).Perm(nodes)[:nodes/2] {
		lost.Nodes = append(lost.Nodes, e.Nodes[i])
	}
	since := time.Now()
	if err := lost.Close(); err != nil {
		return figures, err
	}
	left, gone, err := e.forgetLost()
	figures.count("records_with_a_copy_left", len(e.rounds))
	figures.count("places_with_a_copy_left", left)
	figures.count("places_with_none", gone)
	if err == nil {
		err = e.checkRepair(ctx, since, &figures)
	}
	return figures, err
}
