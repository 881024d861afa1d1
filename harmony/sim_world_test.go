package harmony_test

import (
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"sync"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/roundtest"
)

// Times are in milliseconds, and true unless they are said to be on a clock.
const (
	simSkew  chain.Time = 1000
	simGrace chain.Time = 2000
	simStart            = roundtest.Epoch

	maxSimSeats  = 7
	maxSimSpares = 4
)

type simOptions struct {
	// realLock gives every round a beacon with BLS. Its escrows are random, so a
	// seed then fixes all but the CIDs.
	realLock bool
	tracing  bool
}

// A world is one schedule: one round, and everyone in it.
type world struct {
	simOptions
	ledger
	weather
	coalition
	findings

	seed   uint64
	rng    *rand.Rand
	now    chain.Time
	agenda []appointment // the latest first
	trace  []string

	rules    *harmony.Rules
	beacon   *simBeacon // nil on a network with none
	terms    *harmony.Request
	request  *deed
	convener *party
	// consensus is the outcome that most validators find.
	consensus harmony.Outcome
	nodes     []*simNode
	// auditor sees every action as it is signed, even one shown to nobody.
	auditor simView
	// From healAt on, nothing goes wrong and nobody cheats.
	healAt chain.Time
}

type appointment struct {
	at chain.Time
	do func()
}

var simOutcomes = []harmony.Outcome{F, U, P, R} // the least favourable first

var simKeys = sync.OnceValue(func() map[string]chain.Key {
	keys := map[string]chain.Key{"researcher": roundtest.Key("researcher"), "convener": roundtest.Key("convener")}
	for i := range maxSimSeats + maxSimSpares {
		keys[validatorName(i)] = roundtest.Key(validatorName(i))
	}
	return keys
})

func validatorName(i int) string { return "v" + string(rune('A'+i)) }

func playSchedule(seed uint64, o simOptions) (w *world) {
	w = &world{simOptions: o, seed: seed, rng: rand.New(rand.NewPCG(seed, 0x76616c6964)), now: simStart}
	defer func() {
		if cause := recover(); cause != nil {
			w.breach(soundness, "panic: %v\n%s", cause, debug.Stack())
		}
	}()
	w.cast()
	w.planWeather()
	w.planCheating()
	w.runUntil(w.healAt)
	w.heal()
	w.runUntil(w.healAt + 2*simGrace + simSkew)
	w.exchangeEverything()
	w.checkEnding()
	return w
}

// cast draws the round's terms and who takes part, and signs the request.
func (w *world) cast() {
	seats := 1 + w.rng.IntN(maxSimSeats)
	w.consensus = oneOf(w, F, U, P, R, R, R)
	w.terms = &harmony.Request{
		DataHash: chain.Hash{1}, URL: "u", Validators: seats, Tier: harmony.Basic, Discipline: harmony.Economics,
		CommitBy: simStart + 8000,
	}
	w.terms.RevealBy = w.terms.CommitBy + simGrace + 2*simSkew + w.between(1, 3000)
	w.chooseBeacon()
	w.healAt = w.escrowsDue() + simSkew + w.between(0, 2000)

	dishonest := oneOf(w, 0, 20, 20, 35, 35, 50, 70)
	researcher := w.newParty("researcher", dishonest)
	w.convener = researcher
	if w.chance(15) {
		w.convener = w.newParty("convener", dishonest)
		w.terms.Convener = w.convener.agent
	}
	spares := oneOf(w, 0, 0, 1, 2)
	if !w.convener.honest {
		spares = w.rng.IntN(maxSimSpares + 1)
	}
	named := oneOf(w, 0, 0, seats, w.rng.IntN(seats+1))
	for i := range seats + spares {
		v := w.newParty(validatorName(i), dishonest)
		if v.validates = true; i < named {
			v.reserved, w.terms.Panel = i, append(w.terms.Panel, v.agent)
		}
	}
	w.saw(oneSeat, seats == 1)
	w.saw(sevenSeats, seats == maxSimSeats)
	w.saw(namedSeat, named > 0)
	w.log("N=%d, %d named, commit_by %d, reveal_by %d, beacon %t; * marks a cheat",
		seats, named, w.terms.CommitBy-simStart, w.terms.RevealBy-simStart, w.beacon != nil)

	w.request = w.enter(researcher, w.signAs(researcher, w.terms, w.now))
	w.auditor = w.newView("the auditor")
	// The beacon's clock is true, and no two clocks differ by more than the skew.
	slowest := -oneOf(w, 0, simSkew, w.between(0, simSkew))
	for _, p := range w.parties {
		if p.honest {
			w.startNode(p, slowest+oneOf(w, 0, simSkew, w.between(0, simSkew)))
		}
	}
}

// at has do run at a time, after whatever is already planned for it.
func (w *world) at(t chain.Time, do func()) {
	t = max(t, w.now)
	i, _ := slices.BinarySearchFunc(w.agenda, t, func(a appointment, t chain.Time) int { return int(t - a.at) })
	w.agenda = slices.Insert(w.agenda, i, appointment{t, do})
}

func (w *world) runUntil(end chain.Time) {
	for len(w.agenda) > 0 && w.agenda[len(w.agenda)-1].at <= end {
		next := w.agenda[len(w.agenda)-1]
		w.agenda, w.now = w.agenda[:len(w.agenda)-1], next.at
		next.do()
	}
	w.now = end
}

func (w *world) log(format string, args ...any) {
	if w.tracing {
		w.trace = append(w.trace, fmt.Sprintf("%6d  ", w.now-simStart)+fmt.Sprintf(format, args...))
	}
}

func (w *world) chance(percent int) bool { return percent > 0 && w.rng.IntN(100) < percent }

func (w *world) between(from, to chain.Time) chain.Time {
	return from + chain.Time(w.rng.Int64N(int64(max(to-from, 0))+1))
}

// oneOf returns the zero value if there is no choice.
func oneOf[T any](w *world, choices ...T) (choice T) {
	if len(choices) > 0 {
		choice = choices[w.rng.IntN(len(choices))]
	}
	return choice
}

// assume stops a schedule that the simulation itself cannot go on with.
func assume(err error) {
	if err != nil {
		panic(err)
	}
}
