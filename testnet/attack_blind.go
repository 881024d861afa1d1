package testnet

import (
	"example.org/valid/chain"
	"example.org/valid/harmony"
)

// These attacks are on the promise that a counted verdict was sealed before any
// honest seat revealed.

func revealEarly(s *stage) {
	c := s.openWithCheat(noHurry)
	s.commit(s.first, reproduced)
	sealed := c.commit(failed)

	s.step("Validator 2 is still at work. The cheat reveals at once.")
	c.wantRefused(c.sign(c.reveal(sealed)).Bytes, "its closes do not open the window")

	s.step("It tries to close the round without validator 2: dated now, and then dated commit_by.")
	early := c.closing(c.awaitFrom(s.first, harmony.KindCommitment).CID, sealed.commitment)
	c.wantRefused(c.sign(early).Bytes, "cites 2 of 3 commitments before commit_by")
	c.wantRefused(c.signAt(c.terms().CommitBy, early).Bytes, "dated in the future")
	s.settle()
	view := must(s.second.Round(s.ctx, s.request))
	require(len(view.Commitments) == 2 && len(view.Reveals) == 0, "validator 2 sees %d commitments and %d verdicts", len(view.Commitments), len(view.Reveals))
	s.say("In the round, validator 2 sees two commitments and no verdict.")
	s.say("Nothing can keep a cheat from telling its own verdict in other ways.")

	s.step("Validator 2 seals, the window opens, and the cheat reveals in its turn.")
	s.commit(s.second, reproduced)
	c.act(c.reveal(sealed, c.read(s.first, s.second)...))
	record := s.wantRecord(reproduced, harmony.DirectionalMatch, verdicts{s.first.Agent: reproduced, s.second.Agent: reproduced, c.agent: failed})
	s.auditHonest(record, exitReproduced)
}

// commitLate seals an outcome after commit_by, under a date before it.
func (c *cheat) commitLate(outcome harmony.Outcome) secret {
	require(now() > c.terms().CommitBy, "a verdict was revealed before commit_by, with a commitment missing")
	return c.commitAt(c.terms().CommitBy.Add(-commitWindow/2), outcome)
}

func backdate(s *stage) {
	c := s.openWithCheat(closesSoon)
	first, second := s.commit(s.first, reproduced), s.commit(s.second, reproduced)

	s.step("The cheat seals nothing. After commit_by the other two close without it, and reveal.")
	c.read(s.first, s.second)
	honest := verdicts{s.first.Agent: reproduced, s.second.Agent: reproduced}
	before := s.wantRecord(reproduced, harmony.DirectionalMatch, honest)

	s.step("The cheat now agrees with them, under a date before commit_by. It cites itself, and reveals.")
	late := c.commitLate(reproduced)
	c.act(c.reveal(late, c.act(c.closing(first, second, late.commitment))))
	s.say("The holders take all of it, since nobody can check a date. Only one close of three cites it.")
	require(s.wantRecord(reproduced, harmony.DirectionalMatch, honest) == before, "the late commitment changed the record")

	report := s.auditHonest(before, exitReproduced)
	require(s.verdictBy(c.agent, report.Uncounted).Commitment == late.commitment, "the late verdict is not shown as uncounted")
}

func closeTwice(s *stage) {
	c := s.cheat
	s.step("The researcher asks for three verdicts: from validator 1, the cheat and its accomplice.")
	accomplice := c.recruit(chain.NewKey(), "the accomplice")
	s.open(closesSoon, s.first.Agent, c.agent, accomplice.agent)
	c.offer()
	accomplice.offer()
	honest, sealed := s.commit(s.first, failed), c.commit(reproduced)

	s.step("The accomplice holds back. After commit_by the cheat closes without it, so that validator 1 reveals.")
	theirClose := c.awaitFrom(s.first, harmony.KindClose).CID
	ownClose := c.act(c.closing(honest, sealed.commitment))
	c.read(s.first)
	c.act(c.reveal(sealed, theirClose, ownClose))

	s.step("The accomplice backdates the deciding verdict, and cites it. One close of three is too few.")
	late := accomplice.commitLate(reproduced)
	all := []chain.CID{honest, sealed.commitment, late.commitment}
	accomplice.act(accomplice.reveal(late, accomplice.act(accomplice.closing(all...))))
	view := must(s.bystander.Round(s.ctx, s.request))
	require(len(view.Reveals) == 3 && view.Phase == harmony.PhaseLapsed, "%d verdicts are open, and the round is %s", len(view.Reveals), view.Phase)
	s.say("The round has lapsed, with no record.")

	s.step("The cheat signs a second close that cites it too. It now counts, but at the price of proof.")
	c.act(c.closing(all...))
	s.awaitWarrants(harmony.ClosedTwice)
	record := s.wantRecord(reproduced, harmony.DirectionalMatch, verdicts{s.first.Agent: failed, c.agent: reproduced, accomplice.agent: reproduced})
	s.auditHonest(record, exitCannotTell)
}
