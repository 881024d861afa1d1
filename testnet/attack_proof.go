package testnet

import (
	"slices"
	"strings"

	"example.org/valid/chain"
	"example.org/valid/chain/canon"
	"example.org/valid/harmony"
	"example.org/valid/internal/audit"
)

// These attacks are on the promise that no peer is trusted.

// outvote plays a round by the rules, in which only the cheat says Reproduced.
func (s *stage) outvote() (c *cheat, record chain.CID) {
	c = s.openWithCheat(noHurry)
	sealed := c.commit(reproduced)
	s.commit(s.first, failed)
	s.commit(s.second, failed)
	c.act(c.reveal(sealed, c.read(s.first, s.second)...))
	return c, s.wantRecord(failed, harmony.Divergent, verdicts{s.first.Agent: failed, s.second.Agent: failed, c.agent: reproduced})
}

func forgeRecord(s *stage) {
	c, record := s.outvote()

	s.step("A record has no signature, so the cheat writes one in which all three reproduced the work.")
	proof := s.honestProof()
	forged := must(harmony.DecodeRecord(proof.Record))
	forged.Outcome, forged.Agreement, forged.Tally = reproduced, harmony.ExactMatch, harmony.Tally{Reproduced: forged.Validators}
	for i := range forged.Verdicts {
		forged.Verdicts[i].Outcome = reproduced
	}
	proof.Record = canon.Marshal(forged)
	unsupported := harmony.ErrUnsupported.Error()
	c.wantRefused(proof.Record, unsupported)

	s.step("The cheat holds the forgery itself, and hands it to any node that looks for its CID.")
	c.peer.Ledger.Put(proof.Record)
	_, err := s.bystander.Record(s.ctx, chain.Sum(proof.Record))
	require(err != nil && strings.Contains(err.Error(), unsupported), "asked for the forged record, the bystander answers %v", err)
	s.say("The bystander refuses: %v", err)
	s.auditHonest(record, exitNotReproduced)

	s.step("The cheat serves the forgery in a proof, with the round's true actions.")
	s.auditForged(chain.Sum(proof.Record), proof, exitTampered)
	s.wantRefusal(unsupported)
	s.auditBoth(record, exitNotReproduced)
}

func omitVerdicts(s *stage) {
	c, record := s.outvote()
	s.auditHonest(record, exitNotReproduced)
	whole := s.honestProof()
	lacking := func(record []byte, validators ...chain.Agent) *harmony.Proof {
		cut := *whole
		cut.Record = record
		cut.Actions = s.without(whole.Actions, func(a *harmony.Action) bool {
			return a.Kind == harmony.KindReveal && slices.Contains(validators, a.Author)
		})
		return &cut
	}

	s.step("The cheat tries every way to leave reveals out of the proof, now and once reveal_by has passed.")
	choices := subsets(s.first.Agent, s.second.Agent, c.agent)[1:]
	for _, omitted := range choices {
		for _, at := range []chain.Time{now(), c.terms().RevealBy} {
			report := must(audit.File(lacking(nil, omitted...).Encode(), at))
			require(report.Record == nil || report.Outcome == failed && report.Agreement == harmony.Divergent,
				"without the reveals of %v, the proof gives %s, %s", omitted, report.Outcome, report.Agreement)
		}
	}
	s.say("Each of the %d gives the true outcome and agreement, or no record.", len(choices))

	s.step("It hands over the true record with its own reveal alone.")
	report, refusal := audit.File(lacking(whole.Record, s.first.Agent, s.second.Agent).Encode(), now())
	wantExit(exitTampered, report, refusal)
	s.say("Refused: %v", refusal)

	s.step("It leaves the record out too, so that the only verdict to be seen is Reproduced.")
	s.auditForged(s.request, lacking(nil, s.first.Agent, s.second.Agent), exitCannotTell)
	require(len(s.result.Report.Sealed) == 2, "the report shows %d unopened commitments, not the two left out", len(s.result.Report.Sealed))
	s.auditBoth(record, exitNotReproduced)
}

// subsets returns every choice among agents, the empty one first.
func subsets(agents ...chain.Agent) [][]chain.Agent {
	choices := [][]chain.Agent{nil}
	for _, agent := range agents {
		for _, choice := range choices {
			choices = append(choices, append(slices.Clone(choice), agent))
		}
	}
	return choices
}
