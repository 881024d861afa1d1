package harmony_test

// The simulation plays one round for each seed. Honest nodes run this package
// over a faulty network (sim_node, sim_network, sim_beacon) against a coalition
// of cheats (sim_cheat, sim_convener). A ledger keeps what really happened
// (sim_ledger), and the promises are checked against it (sim_promise,
// sim_proof). sim_weaken shows that those checks can fail.

import (
	"flag"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

// enoughSchedules is how many it takes for every situation to arise.
const enoughSchedules = 2000

var (
	simFirst = flag.Uint64("sim.first", 1, "the simulation's first seed")
	simCount = flag.Uint64("sim.count", enoughSchedules, "how many schedules the simulation plays")
)

func TestSimulation(t *testing.T) {
	// The live heap is tiny, so by default the collector would run all the time.
	defer debug.SetGCPercent(debug.SetGCPercent(1000))
	seen := simulate(t, *simFirst, *simCount, simOptions{})
	var table strings.Builder
	for s, name := range situationNames {
		fmt.Fprintf(&table, "\n%9d  %s", seen[s], name)
		if seen[s] == 0 && *simCount >= enoughSchedules {
			t.Errorf("in no schedule did this happen: %s", name)
		}
	}
	t.Logf("%d schedules from seed %d; those in which each thing happened:%s", *simCount, *simFirst, &table)
}

func TestSimulationWithTheRealTimeLock(t *testing.T) {
	const few = 20
	if seen := simulate(t, *simFirst, min(*simCount, few), simOptions{realLock: true}); seen[openedByEscrow] == 0 && *simCount >= few {
		t.Error("no escrow was opened")
	}
}

func TestASeedFixesItsSchedule(t *testing.T) {
	for seed := range uint64(20) {
		first, second := playSchedule(seed, simOptions{tracing: true}), playSchedule(seed, simOptions{tracing: true})
		if len(first.trace) == 0 || !slices.Equal(first.trace, second.trace) {
			t.Fatalf("seed %d gave two traces, or none", seed)
		}
	}
}

// simulate plays on after a breach, since one fault may break several promises.
// It traces the shortest schedule that breaks each.
func simulate(t *testing.T, first, count uint64, o simOptions) (seen [len(situationNames)]int) {
	t.Helper()
	var broken [len(promiseNames)]struct {
		schedules int
		shortest  *world
	}
	for seed := first; seed < first+count; seed++ {
		w := playSchedule(seed, o)
		for s, arose := range w.arose {
			if arose {
				seen[s]++
			}
		}
		for p, breach := range w.breaches {
			if b := &broken[p]; breach != "" {
				if b.schedules++; b.shortest == nil || len(w.deeds) < len(b.shortest.deeds) {
					b.shortest = w
				}
			}
		}
	}
	o.tracing = true
	for p, b := range broken {
		if w := b.shortest; w != nil {
			t.Errorf("%s broke in %d of %d schedules, as with -sim.first=%d -sim.count=1: %s\n%s", promiseNames[p],
				b.schedules, count, w.seed, w.breaches[p], strings.Join(playSchedule(w.seed, o).trace, "\n"))
		}
	}
	return seen
}
