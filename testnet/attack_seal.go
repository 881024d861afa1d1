package testnet

import "example.org/valid/harmony"

// These attacks are on the promise that a counted verdict is the one that its
// validator sealed.

func changeVerdict(s *stage) {
	c := s.openWithCheat(noHurry)
	sealed := c.commit(reproduced)
	s.commit(s.first, failed)
	s.commit(s.second, failed)

	s.step("The cheat waits for the others, and then reveals FailedToReproduce, to side with them.")
	closes := c.read(s.first, s.second)
	c.wantRefused(c.sign(c.reveal(secret{sealed.commitment, c.seal(failed)}, closes...)).Bytes, "was sealed")
	s.awaitWarrants(harmony.FalseReveal)

	s.step("The cheat gives up, and reveals what it sealed. Its escrow would have, at reveal_by.")
	c.act(c.reveal(sealed, closes...))
	record := s.wantRecord(failed, harmony.Divergent, verdicts{s.first.Agent: failed, s.second.Agent: failed, c.agent: reproduced})
	s.auditHonest(record, exitNotReproduced)
}

func copyCommitment(s *stage) {
	c := s.openWithCheat(opensSoon)
	s.commit(s.first, reproduced)
	s.commit(s.second, reproduced)

	s.step("The cheat does no work. It signs validator 1's commitment hash and escrow as its own.")
	original := c.awaitFrom(s.first, harmony.KindCommitment).Body.(*harmony.Commitment)
	copied := c.act(c.commitment(original.Hash, original.Escrow))
	s.say("The holders take it: they cannot see inside yet.")

	s.step("Once validator 1 has revealed, the cheat reveals the same bytes.")
	closes := c.read(s.first, s.second)
	opening := c.awaitFrom(s.first, harmony.KindReveal).Body.(*harmony.Reveal).Opening
	c.wantRefused(c.sign(c.reveal(secret{copied, opening}, closes...)).Bytes, "names another request or validator")
	s.awaitWarrants(harmony.FalseReveal)

	s.step("At reveal_by the copied escrow opens, and holds no verdict of the cheat's either.")
	s.awaitWarrants(harmony.JunkEscrow)
	record := s.wantRecord(reproduced, harmony.DirectionalMatch, verdicts{s.first.Agent: reproduced, s.second.Agent: reproduced})
	s.auditHonest(record, exitReproduced)
}

func commitTwice(s *stage) {
	c := s.openWithCheat(noHurry)
	s.step("The cheat seals both answers.")
	earlier := c.commit(failed)
	later := c.commit(reproduced)
	s.awaitWarrants(harmony.CommittedTwice)

	s.step("The others seal and reveal. The cheat opens its second commitment, which agrees with them.")
	s.commit(s.first, reproduced)
	s.commit(s.second, reproduced)
	closes := c.read(s.first, s.second)
	c.act(c.reveal(later, closes...))
	view := must(s.bystander.Round(s.ctx, s.request))
	require(len(view.Reveals) == 3 && view.Record == nil, "%d verdicts are open, and the round is %s", len(view.Reveals), view.Phase)
	s.say("Three verdicts are open, but there is no record: the honest closes cite its first commitment.")

	s.step("The cheat gives up, and opens the first too. Its escrow would have, at reveal_by.")
	c.act(c.reveal(earlier, closes...))
	s.awaitWarrants(harmony.RevealedTwice)
	record := s.wantRecord(reproduced, harmony.DirectionalMatch, verdicts{s.first.Agent: reproduced, s.second.Agent: reproduced, c.agent: failed})
	report := s.auditHonest(record, exitReproduced)
	require(s.verdictBy(c.agent, report.Uncounted).Commitment == later.commitment, "the second commitment is not shown as uncounted")
}
