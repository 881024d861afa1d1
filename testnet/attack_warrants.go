package testnet

import (
	"crypto/sha256"
	"slices"

	"example.org/valid/harmony"
	"example.org/valid/internal/audit"
	"example.org/valid/internal/fault"
)

// awaitWarrants waits until the honest nodes, asked by nobody, have sent these
// warrants to the holders of the cheat's basis. The cheat is one of those.
func (s *stage) awaitWarrants(offences ...harmony.Offence) {
	for _, offence := range offences {
		s.cheat.await("a warrant that the cheat "+string(offence), func(a *harmony.Action) bool {
			warrant, ok := a.Body.(*harmony.Warrant)
			return ok && warrant.Agent == s.cheat.agent && warrant.Offence == offence
		})
		s.say("The holders raise a warrant by themselves: the cheat %s.", offence)
	}
	s.offences = append(s.offences, offences...)
}

// wantWarrants checks that a list has the awaited warrants, and no other.
func (s *stage) wantWarrants(where string, warrants []audit.Warrant) {
	var shown []harmony.Offence
	for _, w := range warrants {
		require(w.Agent == s.cheat.agent, "%s has a warrant that %s %s", where, s.names[w.Agent], w.Offence)
		shown = append(shown, w.Offence)
	}
	slices.Sort(shown)
	require(slices.Equal(shown, slices.Sorted(slices.Values(s.offences))), "%s has the warrants %q, not %q", where, shown, s.offences)
}

// trackRecord takes an agent that has signed nothing to have a clean one.
func (s *stage) trackRecord(asked *Node, of string) audit.TrackRecord {
	const rounds = 10
	view, err := asked.TrackRecord(s.ctx, of, rounds)
	if fault.Of(err) != fault.NotFound {
		check(err)
	}
	return view.TrackRecord
}

// checkReputations ends every attack: what was proved follows the cheat, and
// nothing sticks to anybody honest.
func (s *stage) checkReputations() {
	witness := s.bystander
	s.settle()
	if len(s.offences) > 0 {
		s.step("A newcomer, which saw none of this, starts a round of its own. The cheat offers first.")
		witness = s.addNode("the newcomer")
		s.wantPassedOver(witness)
	} else {
		s.step("The bystander looks everybody up.")
	}
	s.wantWarrants("the cheat's track record", s.trackRecord(witness, s.cheat.agent.String()).Warrants)
	if len(s.offences) > 0 {
		s.say("At the newcomer, the cheat's track record shows each warrant.")
	} else {
		s.say("The cheat has no warrant: the round holds no two actions of its that conflict.")
	}
	for _, n := range s.cluster.Nodes {
		warrants := s.trackRecord(witness, n.Agent.String()).Warrants
		require(len(warrants) == 0, "%s is honest, and has the warrants %v", s.names[n.Agent], warrants)
	}
	s.say("No honest node has a warrant.")
}

func (s *stage) wantPassedOver(convener *Node) {
	s.request = must(convener.Submit(s.ctx, submissionFor(sha256.Sum256([]byte("other work")), 1))).Request
	s.cheat.offer()
	check(convener.Daemon.Node.CatchUp(s.ctx)) // which answers every offer so far
	must(s.first.Join(s.ctx, s.request))
	passed := must(audit.File(must(convener.Proof(s.ctx, s.request)), now())).PassedOver
	require(len(passed) == 1 && passed[0].Validator == s.cheat.agent, "the offers passed over are %v, not the cheat's", passed)
	s.say("It looks the cheat up, passes over its offer, and gives the only seat to validator 1.")
}
