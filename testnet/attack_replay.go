package testnet

import (
	"bytes"
	"slices"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/audit"
	"example.org/valid/internal/fault"
)

// These attacks move honest, well-signed actions to where they do not belong.

func replayRound(s *stage) {
	c := s.cheat
	s.step("Validators 1 and 2 reproduce some work. The cheat keeps the proof.")
	s.open(noHurry, s.first.Agent, s.second.Agent)
	s.bothFind(reproduced, harmony.ExactMatch)
	earlier, old := s.request, s.honestProof().Actions[1:]
	c.follow()
	commitment := c.awaitFrom(s.first, harmony.KindCommitment)

	s.step("The same two are asked again. The cheat sends their old actions to the new round, and lists them there.")
	s.open(noHurry, s.first.Agent, s.second.Agent)
	for _, data := range old {
		c.peer.Ledger.Put(data, c.basis())
	}
	must(c.peer.Push(s.ctx, c.basis(), old...))
	for _, n := range s.cluster.Nodes {
		view := must(n.Round(s.ctx, s.request))
		require(len(view.Seats)+len(view.Commitments)+len(view.Reveals) == 0, "%s took old actions into the new round", s.names[n.Agent])
	}
	s.say("The holders have those %d actions already, and put none in the new round.", len(old))

	s.step("The cheat writes the new request's name into validator 1's old commitment.")
	c.wantRefused(bytes.Replace(commitment.Bytes, earlier[:], s.request[:], 1), chain.ErrBadSignature.Error())

	s.step("This time the work fails.")
	record := s.bothFind(failed, harmony.Divergent)
	s.auditHonest(record, exitNotReproduced)

	s.step("The cheat serves a proof of the new request with the old verdicts.")
	spliced := s.honestProof()
	spliced.Record, spliced.Actions = nil, slices.Concat(spliced.Actions[:1], old)
	s.auditForged(s.request, spliced, exitTampered)
	s.wantRefusal("belongs to another round")
	s.auditBoth(record, exitNotReproduced)
}

func replayNetwork(s *stage) {
	c := s.cheat
	s.step("On this network, validators 1 and 2 fail to reproduce some work.")
	s.open(noHurry, s.first.Agent, s.second.Agent)
	record := s.bothFind(failed, harmony.Divergent)

	s.step("On another network, with its own beacon, the same deposit passes. The cheat takes the proof.")
	request, foreign := s.passElsewhere()

	s.step("The cheat publishes that request here: as it is, and then with this network's name written in.")
	ours, theirs := s.rules.ID(), foreign.Network.ID()
	c.wantRefused(foreign.Actions[0], "belongs to network")
	c.wantRefused(bytes.Replace(foreign.Actions[0], theirs[:], ours[:], 1), chain.ErrBadSignature.Error())

	s.step("The cheat holds that whole round, and hands it to any node that looks for it.")
	for _, data := range foreign.Actions {
		c.peer.Ledger.Put(data, harmony.RoundBasis(request))
	}
	_, err := s.bystander.Round(s.ctx, request)
	require(fault.Of(err) == fault.Invalid, "asked for the other network's round, the bystander answers %v", err)
	s.say("The bystander refuses: %v", err)
	s.auditHonest(record, exitNotReproduced)

	s.step("The cheat serves the other network's proof, under this network's name.")
	unchanged := must(audit.File(foreign.Encode(), now()))
	require(unchanged.NetworkID == theirs, "the other network's proof is reported as one of %s", unchanged.Network.Name)
	s.say("Unchanged, it verifies, but its report names %s, and this is %s.", unchanged.Network.Name, s.rules.Name)
	foreign.Network = s.cluster.Network
	s.auditForged(request, foreign, exitTampered)
	s.wantRefusal("belongs to network")
}

// passElsewhere plays a round of one on a second network.
func (s *stage) passElsewhere() (request chain.CID, proof *harmony.Proof) {
	other := s.newCluster()
	check(other.Grow(s.ctx, 2))
	researcher, validator := other.Nodes[0], other.Nodes[1]
	request = must(researcher.Submit(s.ctx, submissionFor(attackedDeposit, 1))).Request
	must(validator.Commit(s.ctx, api.Commit{Request: request.String(), Outcome: string(reproduced)}))
	view := must(validator.Wait(s.ctx, request))
	require(view.Outcome == reproduced, "the other network's round is %s", view.Phase)
	return request, must(harmony.DecodeProof(must(validator.Proof(s.ctx, request))))
}
