package bench

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/valid/harmony"
	"example.org/valid/internal/node"
	"example.org/valid/internal/nodedir"
	"example.org/valid/testnet"
)

// daemons are real nodes, with nothing switched off.
type daemons struct {
	root    string
	cluster *testnet.Cluster
}

func (d *daemons) launch(ctx context.Context, o Options, w *wire) error {
	c := testnet.NewCluster(d.root)
	// With the default network's times, no poll can help a round along.
	c.Network.Skew, c.Network.Grace = harmony.SpanOf(5*time.Minute), harmony.SpanOf(time.Hour)
	d.cluster, c.Wire = c, w.option
	if o.Stored > 0 {
		if err := d.stock(ctx, o); err != nil {
			return err
		}
	}
	for range o.Nodes {
		if _, err := c.Add(ctx, func(s *nodedir.Settings) { s.Listen = []string{w.listen} }); err != nil {
			return err
		}
	}
	return nil
}

// secondComparison is how long after they meet nodes have compared their stores
// again, unless the network is so large that they wait five minutes.
const secondComparison = 40 * time.Second

func (d *daemons) start(ctx context.Context, o Options, w *wire) error {
	if err := d.launch(ctx, o, w); err != nil {
		return err
	}
	// Nodes that have just met compare their stores, and half a minute later do so
	// again, with all that was filed meanwhile. That is no part of a round, and only
	// the shortest runs are over before it.
	began := time.Now()
	awaitsQuiet := func() bool {
		return o.Stored > 0 || o.Each > time.Second && time.Since(began) < secondComparison
	}
	return d.each(func(n *node.Node) error {
		for !n.Condition().Replicated || awaitsQuiet() && !n.Quiet() {
			select {
			case <-time.After(250 * time.Millisecond):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
}

func (d *daemons) node(i int) *node.Node { return d.cluster.Nodes[i].Daemon.Node }

func (d *daemons) play(ctx context.Context, cast []int) (time.Duration, error) {
	terms := node.Terms{URL: "https://example.org/deposit.zip", Validators: seats, Tier: harmony.Basic, Discipline: harmony.MachineLearning}
	rand.Read(terms.DataHash[:])
	researcher, started := d.node(cast[0]), time.Now()
	submitted, err := researcher.Submit(ctx, node.Submission{Terms: terms})
	if err != nil {
		return 0, err
	}
	validators, ctx := errgroup.WithContext(ctx)
	for _, i := range cast[1:] {
		validators.Go(func() error {
			_, err := d.node(i).Commit(ctx, submitted.Request, node.Verdict{Outcome: harmony.Reproduced, Confidence: harmony.High})
			return err
		})
	}
	var took time.Duration
	validators.Go(func() error {
		round, err := researcher.Round(ctx, submitted.Request, true)
		if took = time.Since(started); err == nil && round.Phase != harmony.PhaseComplete {
			err = errors.Join(ctx.Err(), fmt.Errorf("round %s is %s", submitted.Request, round.Phase))
		}
		return err
	})
	err = validators.Wait()
	return took, err
}

// settle goes round until every outbox is empty at one time, since a node that
// takes the last reveal has its record to place.
func (d *daemons) settle(ctx context.Context) error {
	for waiting := true; waiting; {
		if err := d.each(func(n *node.Node) error { return n.Drain(ctx) }); err != nil {
			return err
		}
		waiting = false
		for i := range d.cluster.Nodes {
			waiting = waiting || d.node(i).Condition().Outbox > 0
		}
	}
	return nil
}

func (d *daemons) upkeep() (sent traffic) {
	for i := range d.cluster.Nodes {
		stats := d.node(i).Stats()
		sent.messages += 2 * float64(stats.Upkeep) // a call and its reply
		sent.bytes += float64(stats.UpkeepBytes)
	}
	return sent
}

func (d *daemons) each(do func(*node.Node) error) error {
	var all errgroup.Group
	for i := range d.cluster.Nodes {
		all.Go(func() error { return do(d.node(i)) })
	}
	return all.Wait()
}

func (d *daemons) close() error { return d.cluster.Close() }
