package testnet

import (
	"bytes"
	"slices"

	"example.org/valid/harmony"
)

// These attacks are on the promise that no validator can strand a round.

func withholdReveal(s *stage) {
	// However slow the machine, no participant may get to open the escrow.
	s.cluster.Beacon.Down.Store(true)
	c := s.openWithCheat(opensSoon)
	sealed := c.commit(failed)
	s.commit(s.first, reproduced)
	s.commit(s.second, failed)

	s.step("The cheat sees that its verdict would fail the work, and keeps it to itself.")
	closes := c.read(s.first, s.second)

	s.step("The researcher and both validators stop. At reveal_by the bystander asks the beacon.")
	s.settle()
	for _, n := range []*Node{s.researcher, s.first, s.second} {
		check(n.Stop())
	}
	s.cluster.Beacon.Down.Store(false)
	record := s.wantRecord(failed, harmony.Divergent, verdicts{s.first.Agent: reproduced, s.second.Agent: failed, c.agent: failed})
	require(s.trackRecord(s.bystander, c.agent.String()).Silences == 1, "the cheat's track record shows no silence")
	s.say("The cheat's track record counts a silence.")
	report := s.auditHonest(record, exitNotReproduced)
	require(s.verdictBy(c.agent, report.Verdicts).Reveal.IsZero(), "the cheat's verdict did not come from its escrow")

	s.step("For comparison, the cheat reveals after all.")
	c.act(c.reveal(sealed, closes...))
	revealed := s.honestProof()
	revealed.Record = nil
	revealed.Actions = s.without(revealed.Actions, func(a *harmony.Action) bool { return a.Kind == harmony.KindPulse })
	derived := must(harmony.Verify(revealed.Encode(), now())).Result
	require(derived != nil && bytes.Equal(derived.Bytes, report.Proof.Record), "the three reveals do not give the escrow's record")
	s.say("The three reveals, without the beacon's signature, give the same record: all %d bytes.", len(derived.Bytes))
}

func junkEscrow(s *stage) {
	c := s.openWithCheat(opensSoon)
	s.commit(s.first, failed)
	s.commit(s.second, failed)

	s.step("The cheat seals a verdict, but time-locks junk in its place. It never reveals.")
	junk := c.act(c.commitment(c.seal(reproduced).Hash(), c.escrow(harmony.Opening{Attestation: bytes.Repeat([]byte("junk"), 50)})))
	s.say("The holders take it: they cannot see inside yet.")
	c.read(s.first, s.second)

	s.step("At reveal_by the nodes ask the beacon, and open the escrow.")
	s.awaitWarrants(harmony.JunkEscrow)
	record := s.wantRecord(failed, harmony.Divergent, verdicts{s.first.Agent: failed, s.second.Agent: failed})
	s.say("Had those two disagreed, the round would have lapsed, with the same warrant.")
	report := s.auditHonest(record, exitNotReproduced)
	require(len(report.Sealed) == 1 && report.Sealed[0].Commitment == junk, "the unopened commitments are %v, not the cheat's", report.Sealed)
}

// without returns a proof's actions, less those that drop picks.
func (s *stage) without(actions [][]byte, drop func(*harmony.Action) bool) [][]byte {
	return slices.DeleteFunc(slices.Clone(actions), func(data []byte) bool { return drop(must(s.rules.Decode(data))) })
}
