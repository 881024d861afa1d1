package harmony_test

import (
	"errors"

	"example.org/valid/chain"
	"example.org/valid/harmony"
)

// A simView is one copy of the round.
type simView struct {
	name  string
	round *harmony.Round
	holds deedSet
	// disk is in order of arrival.
	disk []*deed
}

func (w *world) newView(name string) simView {
	round, err := w.rules.NewRound(w.request.Action)
	assume(err)
	return simView{name: name, round: round, holds: deedSet{}.with(w.request)}
}

func (v *simView) store(d *deed) { v.holds, v.disk = v.holds.with(d), append(v.disk, d) }

func (v *simView) restore(d *deed) error {
	err := v.round.Restore(d.Action)
	if err == nil && !v.holds.has(d) {
		v.store(d)
	}
	return err
}

// A simNode drives a Round as the daemon does.
type simNode struct {
	simView
	w     *world
	party *party
	me    harmony.Actor
	// ahead is how far its clock is ahead of the true time.
	ahead chain.Time

	down, reachesBeacon bool
	side                side
	// waiting has the actions that came before those they refer to.
	waiting deedSet
	// unsent has what it has signed in this step.
	unsent deedSet
	// alarm is when it will next sync for a deadline, or zero.
	alarm chain.Time
	// What its user wants: to commit once seated, and whether the work is done.
	works, finished bool
	// written is the last record that it wrote.
	written *harmony.Result
}

func (w *world) startNode(p *party, ahead chain.Time) {
	n := &simNode{
		simView: w.newView(p.name), w: w, party: p, me: harmony.Actor{Agent: p.agent, Convenes: p == w.convener},
		ahead: ahead, reachesBeacon: true,
	}
	w.nodes = append(w.nodes, n)
	w.log("%s's clock is %+d", p, ahead)
	if !p.validates {
		return
	}
	joinAt := w.between(simStart, simStart+1500)
	w.at(joinAt, n.join)
	switch roll := w.rng.IntN(100); {
	case roll < 8:
		w.at(w.between(joinAt, oneOf(w, simStart+4000, w.terms.RevealBy)), n.abstain)
		n.works = w.chance(30)
	case roll < 15: // a no-show
	default:
		n.works = true
	}
	lastMoment := w.terms.CommitBy - ahead - w.between(0, 300)
	w.at(oneOf(w, joinAt, joinAt, w.between(joinAt, w.terms.CommitBy), w.between(joinAt, w.terms.CommitBy), lastMoment), func() {
		if n.finished = true; !n.down {
			n.act()
		}
	})
}

func (n *simNode) clock() chain.Time { return n.w.now + n.ahead }

func (n *simNode) join() {
	if n.down {
		return
	}
	if offer, _ := n.round.Join(n.me.Agent, n.clock()); offer != nil {
		n.sign(offer, nil)
		n.act()
	}
}

func (n *simNode) abstain() {
	if n.down {
		return
	}
	if abstention, err := n.round.Abstain(n.me.Agent, ""); err == nil {
		n.sign(abstention, nil)
		n.act()
	}
}

func (n *simNode) commitIfReady() {
	w := n.w
	if !n.works || !n.finished || n.round.Standing(n.me.Agent) != harmony.Seated {
		return
	}
	n.works = false
	verdict := w.seal(w.request.CID, n.party, oneOf(w, w.consensus, w.consensus, oneOf(w, simOutcomes...)))
	commitment, err := n.round.Commit(n.me.Agent, verdict.Opening, n.clock())
	if err != nil {
		w.checkShutOut(n, err)
		return
	}
	n.me.Sealed = &verdict.Opening
	n.sign(commitment, &verdict)
}

// sign takes the secret of a commitment.
func (n *simNode) sign(e harmony.Entry, verdict *secret) {
	w := n.w
	d := w.enter(n.party, w.signAs(n.party, e, n.clock()))
	switch e := e.(type) {
	case *harmony.Commitment:
		d.secret, d.sealed = *verdict, true
	case *harmony.Close:
		for _, c := range w.commitments {
			if n.holds.has(c) {
				c.heldBy = append(c.heldBy, d)
				w.saw(honestRivals, w.hasRival(c, n.holds))
			}
		}
		w.saw(closedShort, len(e.Cites) < w.terms.Validators)
	case *harmony.Seat:
		w.saw(seatPassedOn, d.left != nil)
	}
	n.keepOwn(d)
	w.audit(d)
}

func (n *simNode) keepOwn(d *deed) {
	assume(n.restore(d))
	n.unsent = n.unsent.with(d)
}

// act ends every step: it signs what is due, sends it, and checks the promises.
func (n *simNode) act() {
	w := n.w
	n.commitIfReady()
	for n.round.Involves(n.me) {
		if !n.unsent.isEmpty() && !w.steady && w.now < w.healAt && w.chance(2) {
			n.crash(min(w.now+w.between(1, 2000), w.healAt))
			return
		}
		e := n.round.Next(n.me, n.clock())
		if e == nil {
			break
		}
		n.sign(e, nil)
	}
	if !n.unsent.isEmpty() {
		w.broadcast(n, n.unsent)
		n.unsent = deedSet{}
	}
	if results := w.check(&n.simView, n.clock()); len(results) > 0 {
		w.saw(superseded, n.written != nil && len(results[0].Verdicts) > len(n.written.Verdicts))
		n.written = results[0]
	}
	n.setAlarm()
}

func (n *simNode) setAlarm() {
	const retry = 400
	due, more := n.round.Due(n.me, n.clock())
	at := due - n.ahead
	if at <= n.w.now {
		at = n.w.now + retry
	}
	switch {
	case !more:
		n.alarm = 0
	case n.alarm == 0 || at < n.alarm:
		n.alarm = at
		n.w.at(at, func() {
			if n.alarm == at {
				n.alarm = 0
				n.meetDeadline()
			}
		})
	}
}

func (n *simNode) meetDeadline() {
	if n.down {
		return
	}
	if n.w.chance(25) { // something else stirs it while the sync is under way
		if n.act(); n.down {
			return
		}
	}
	n.pull()
	if _, at, needed := n.round.AwaitsPulse(); needed && n.clock() >= at && n.reachesBeacon && n.side != offline {
		if pulse := n.w.fetchPulse(n.round); pulse != nil {
			n.w.log("%s fetches the pulse", n.party)
			n.keepOwn(pulse)
		}
	}
	n.act()
}

func (n *simNode) sync() {
	if !n.down {
		n.pull()
		n.act()
	}
}

func (n *simNode) pull() {
	if n.side != offline {
		n.w.log("%s syncs", n.party)
		n.receive(n.withinReach().minus(n.holds))
		n.me.SyncedAt = n.clock()
	}
}

func (n *simNode) withinReach() (all deedSet) {
	for _, other := range n.w.nodes {
		if n.reaches(other) {
			all = all.union(other.holds)
		}
	}
	return all
}

// receive reports whether the round grew.
func (n *simNode) receive(message deedSet) bool {
	before := n.holds
	n.w.saw(messageRepeated, message.meets(before))
	for !message.isEmpty() {
		n.add(message)
		message = deedSet{}
		for id := range n.waiting.ids {
			if d := n.w.deeds[id]; d.needs.within(n.holds) {
				message = message.with(d)
			}
		}
		n.waiting = n.waiting.minus(message)
	}
	if n.w.tracing && n.holds != before {
		n.w.log("%s takes %v", n.party, n.holds.minus(before))
	}
	return n.holds != before
}

func (n *simNode) add(message deedSet) {
	w := n.w
	actions := make([]*harmony.Action, 0, 16)
	for id := range message.ids {
		if a := w.deeds[id].Action; w.rules.CheckDate(a, n.clock()) == nil {
			actions = append(actions, a)
		} else {
			w.saw(refusedAsFuture, true)
		}
	}
	added, refused := n.round.Add(actions...)
	for _, a := range added {
		n.store(w.byCID[a.CID])
		w.saw(beaconOutOfReach, a.Kind == harmony.KindPulse && !n.reachesBeacon)
	}
	for i := 0; i < len(actions) && len(refused) > 0; i++ {
		if err := refused[actions[i].CID]; err != nil {
			n.handleRefusal(w.byCID[actions[i].CID], err)
		}
	}
}

func (n *simNode) handleRefusal(d *deed, err error) {
	w := n.w
	_, missing := errors.AsType[*harmony.MissingError](err)
	switch {
	case missing:
		n.waiting = n.waiting.with(d)
		w.saw(messageOvertook, true)
	case errors.Is(err, harmony.ErrNoRoom):
		w.saw(refusedForRoom, true)
	case d.by == nil || d.by.honest:
		w.breach(soundness, "%s refuses the honest %s: %v", n.party, d, err)
	case errors.Is(err, harmony.ErrNoOpening) && !n.round.Charged(d.Author, harmony.FalseReveal):
		if warrant := w.falseRevealWarrant(d); warrant != nil && warrant.needs.within(n.holds) {
			n.keepOwn(warrant)
		}
	}
}

// falseRevealWarrant is made once, since every node would make the same.
func (w *world) falseRevealWarrant(reveal *deed) *deed {
	for _, d := range w.deeds[reveal.id:] {
		if warrant, ok := d.Body.(*harmony.Warrant); ok && warrant.Conflict().Actions[1] == reveal.CID {
			return d
		}
	}
	warrant, err := w.rules.NewWarrant(harmony.FalseReveal, w.byCID[reveal.Body.(*harmony.Reveal).Commitment].Action, reveal.Action)
	if err != nil {
		return nil // it named somebody else's commitment
	}
	d := w.enter(nil, warrant)
	w.audit(d)
	return d
}

// crash loses all but the disk, which also has the seal and the outbox.
func (n *simNode) crash(until chain.Time) {
	if n.down {
		return
	}
	w := n.w
	w.log("%s crashes", n.party)
	w.saw(crashedWhileSealed, n.me.Sealed != nil && n.party.first(harmony.KindReveal) == nil)
	n.down, n.waiting, n.alarm, n.me.SyncedAt = true, deedSet{}, 0, 0
	w.at(until, func() {
		w.log("%s restarts", n.party)
		n.down, n.simView = false, w.rebuild(n.name, n.disk)
		n.sync()
	})
}

func (w *world) rebuild(name string, deeds []*deed) simView {
	v := w.newView(name)
	for _, d := range deeds {
		assume(v.restore(d))
	}
	return v
}
