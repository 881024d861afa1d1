package testnet

import (
	"golang.org/x/sync/errgroup"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/audit"
)

// In these attacks the cheat is a researcher with a failed round to bury.

func seatTwice(s *stage) {
	c := s.cheat
	s.step("The cheat asks for two verdicts on its own work, and seats validators 1 and 2.")
	c.open(2)
	c.follow()
	for index, validator := range []*Node{s.first, s.second} {
		var joining errgroup.Group // a join waits for its seat
		joining.Go(func() error {
			_, err := validator.Join(s.ctx, s.request)
			return err
		})
		c.seat(index, c.awaitFrom(validator, harmony.KindOffer).CID)
		check(joining.Wait())
	}
	honest := s.bothFind(failed, harmony.Divergent)

	s.step("The cheat gives the same two seats to keys of its own, which play a whole round.")
	flattering := c.playPuppets(c.recruit(chain.NewKey(), "puppet 1"), c.recruit(chain.NewKey(), "puppet 2"))
	s.awaitWarrants(harmony.SeatedTwice)
	s.wantRecord(failed, harmony.Divergent, verdicts{s.first.Agent: failed, s.second.Agent: failed})

	s.step("The cheat serves a proof of its second panel alone.")
	c.serve(flattering)
	report, refusal := s.ask(s.request, c.peer.Addr)
	wantExit(exitReproduced, report, refusal)
	s.say("An auditor that asks nobody else is fooled: no proof can show that it is all the evidence.")
	s.auditBoth(honest, exitTampered)

	report = s.auditHonest(chain.Sum(flattering.Record), exitTampered)
	require(len(report.Rivals) == 1 && report.Rivals[0].Record == honest, "the other panels' records are %v, not the first panel's", report.Rivals)
}

// playPuppets seats a panel that says Reproduced, and returns a proof of it alone.
func (c *cheat) playPuppets(puppets ...*cheat) *harmony.Proof {
	var secrets []secret
	var commitments []chain.CID
	own := map[chain.Agent]bool{}
	seats := map[chain.CID]bool{}
	for index, puppet := range puppets {
		puppet.grant = c.seat(index, puppet.offer())
		sealed := puppet.commit(reproduced)
		secrets, commitments = append(secrets, sealed), append(commitments, sealed.commitment)
		own[puppet.agent], seats[puppet.grant] = true, true
	}
	for i, puppet := range puppets {
		puppet.act(puppet.reveal(secrets[i], puppet.act(puppet.closing(commitments...))))
	}
	proof := c.stage.honestProof()
	proof.Record, proof.Related = nil, nil
	proof.Actions = c.stage.without(proof.Actions, func(a *harmony.Action) bool {
		return a.Kind != harmony.KindRequest && !own[a.Author] && !seats[a.CID]
	})
	alone := must(harmony.Verify(proof.Encode(), now()))
	require(alone.Result != nil, "the puppets' round has no record")
	return alone.Round.Proof(alone.Result)
}

func forkChain(s *stage) {
	c := s.cheat
	s.step("The cheat asks validators 1 and 2 for verdicts on its own work.")
	c.open(2, s.first.Agent, s.second.Agent)
	buried := s.bothFind(failed, harmony.Divergent)

	s.step("The cheat starts its chain again, with a new request in the place of the old.")
	c.head = nil
	c.open(2, s.first.Agent, s.second.Agent)
	s.awaitWarrants(harmony.Forked)

	s.step("This time the work happens to pass.")
	report := s.auditHonest(s.bothFind(reproduced, harmony.ExactMatch), exitReproduced)
	require(len(report.Others) == 1 && report.Others[0].Record != nil && *report.Others[0].Record == buried, "the other rounds are %v, not the failed one", report.Others)
	require(report.Attempt == audit.Attempt{Number: 2, Of: 2}, "the audit calls this round %d of %d", report.Attempt.Number, report.Attempt.Of)
	s.say("These two verdicts are honest, so they stand. The report shows the fork and the failed round.")
}
