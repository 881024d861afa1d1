package harmony_test

import "example.org/valid/chain"

// weather is what goes wrong between honest nodes.
type weather struct {
	latency                  chain.Time
	percentLost, percentEcho int
	// steady means that every node is always up and in reach, though messages may
	// still be lost or late.
	steady bool
	// blackout means that no node is in reach until just after reveal_by, which
	// slow clocks have yet to show.
	blackout bool
}

// A side of a partition. Nodes that are offline reach nobody, and cannot sync.
type side int

const (
	mainland side = iota
	island
	offline
)

func (w *world) planWeather() {
	w.weather = weather{
		latency: oneOf[chain.Time](w, 20, 20, 300, 3000), percentLost: oneOf(w, 0, 0, 10, 40), percentEcho: oneOf(w, 0, 10),
		steady: w.chance(35),
	}
	for _, n := range w.nodes {
		for range w.rng.IntN(3) {
			w.at(w.between(simStart, w.terms.CommitBy+simGrace), n.sync)
		}
	}
	if w.steady || len(w.nodes) == 0 {
		return
	}
	for range w.rng.IntN(3) {
		from, to := w.spell()
		for _, n := range w.nodes {
			if w.chance(50) {
				n.planMove(island, from, to)
			}
		}
	}
	if w.blackout = w.chance(12); w.blackout {
		from := w.between(simStart+2000, w.terms.CommitBy)
		for _, n := range w.nodes {
			n.planMove(offline, from, w.terms.RevealBy+w.between(50, 250))
		}
		return
	}
	percentCutOff := oneOf(w, 0, 15, 50)
	for _, n := range w.nodes {
		if w.chance(percentCutOff) {
			from, to := w.spell()
			n.planMove(offline, from, to)
		}
		if w.chance(20) {
			from, to := w.spell()
			w.at(from, func() { n.crash(to) })
		}
		n.reachesBeacon = w.chance(70)
	}
}

// spell draws when a fault starts and ends. Many end around reveal_by, where a
// slow clock matters.
func (w *world) spell() (from, to chain.Time) {
	from = w.between(simStart, w.terms.CommitBy+2*simGrace)
	to = oneOf(w, from+w.between(1, 3000), w.between(from, w.healAt), w.terms.RevealBy+w.between(-simSkew, simSkew))
	return from, min(max(from, to), w.healAt)
}

func (n *simNode) planMove(to side, from, until chain.Time) {
	n.w.at(from, func() {
		n.w.log("%s is %s", n.party, [...]string{island: "on an island", offline: "offline"}[to])
		n.side = to
	})
	n.w.at(until, func() {
		n.w.log("%s is back", n.party)
		n.side = mainland
		n.sync()
	})
}

func (n *simNode) reaches(other *simNode) bool {
	return !other.down && n.side == other.side && n.side != offline
}

// broadcast sends what a node signed in one step to every other node.
func (w *world) broadcast(from *simNode, message deedSet) {
	for _, to := range w.nodes {
		switch {
		case to == from:
		case !from.reaches(to):
			w.saw(messagePartitioned, !to.down)
		case w.chance(w.percentLost):
			w.saw(messageLost, true)
		default:
			w.post(to, message, w.between(1, w.latency))
			if w.chance(w.percentEcho) {
				w.post(to, message, w.between(1, 2*w.latency))
			}
		}
	}
}

func (w *world) post(to *simNode, message deedSet, delay chain.Time) {
	w.at(w.now+delay, func() {
		if !to.down && to.receive(message) {
			to.act()
		}
	})
}

func (w *world) heal() {
	w.log("the network heals")
	w.weather = weather{latency: 20, steady: w.steady}
	w.exchangeEverything()
}

// exchangeEverything does what holders' repair does in time. It is no sync, so a
// node that needs one, or the beacon, must still ask for it through Due.
func (w *world) exchangeEverything() {
	for moved := true; moved; {
		moved = false
		for _, n := range w.nodes {
			if n.receive(n.withinReach().minus(n.holds)) {
				n.act()
				moved = true
			}
		}
	}
}
