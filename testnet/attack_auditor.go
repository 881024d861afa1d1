package testnet

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/audit"
	"example.org/valid/internal/fault"
)

// An ExitCode is how `valid verify` ends.
type ExitCode int

const (
	exitReproduced    ExitCode = 0
	exitUnreadable    ExitCode = 2
	exitTampered      ExitCode = 3
	exitNotReproduced ExitCode = 10
	exitCannotTell    ExitCode = 11
)

func exitCodeOf(report *audit.Report, refusal error) ExitCode {
	doubt := refusal
	if doubt == nil {
		doubt = report.Doubt
	}
	switch {
	case doubt == nil && report.Outcome == reproduced:
		return exitReproduced
	case doubt == nil:
		return exitNotReproduced
	case fault.Of(doubt) == fault.Tampered:
		return exitTampered
	case fault.Of(doubt) == fault.Invalid:
		return exitUnreadable
	}
	return exitCannotTell
}

// Meaning says what the code tells an auditor.
func (c ExitCode) Meaning() string {
	return map[ExitCode]string{
		exitReproduced: "verified, and Reproduced", exitUnreadable: "bad input", exitTampered: "tampered",
		exitNotReproduced: "verified, but not Reproduced", exitCannotTell: "cannot tell",
	}[c]
}

func wantExit(want ExitCode, report *audit.Report, refusal error) {
	got := exitCodeOf(report, refusal)
	require(got == want, "the auditor exits %d (%s), not %d (%s); its error is %v", got, got.Meaning(), want, want.Meaning(), refusal)
}

// ask is an auditor, with no node and no key, that asks these peers.
func (s *stage) ask(target chain.CID, addrs ...string) (*audit.Report, error) {
	var sources []audit.Source
	for _, addr := range addrs {
		sources = append(sources, must(audit.Peer(addr)))
	}
	return audit.Ask(s.ctx, target, sources)
}

// auditHonest verifies what the bystander gives for target. It must prove just
// the offences that the holders raised.
func (s *stage) auditHonest(target chain.CID, want ExitCode) *audit.Report {
	s.settle()
	s.step("An auditor asks the bystander for the proof.")
	s.verify(DemoProof, must(s.ask(target, s.bystander.Addr)).Proof.Encode(), want)
	s.result.HonestFile = s.result.ProofFile
	require(s.result.Report != nil, "an honest node's proof was refused: %s", s.result.Refusal)
	s.wantWarrants("the proof", s.result.Report.Warrants)
	return s.result.Report
}

// auditForged has the cheat serve a proof of target, and verifies it both from
// the cheat's socket and as a file.
func (s *stage) auditForged(target chain.CID, forged *harmony.Proof, want ExitCode) {
	s.cheat.serve(forged)
	report, refusal := s.ask(target, s.cheat.peer.Addr)
	wantExit(want, report, refusal)
	s.verify(DemoTamperedProof, forged.Encode(), want)
}

// auditBoth asks the bystander beside the cheat, which must then hide nothing.
func (s *stage) auditBoth(record chain.CID, want ExitCode) {
	report, refusal := s.ask(s.request, s.cheat.peer.Addr, s.bystander.Addr)
	wantExit(want, report, refusal)
	require(report != nil && report.Record != nil && *report.Record == record, "beside an honest peer, the cheat still hid the record")
	s.say("An auditor that asks the bystander too gets the true record, and exit code %d.", want)
}

// verify saves a proof, and makes the auditor's view of that file the result.
func (s *stage) verify(name string, proof []byte, want ExitCode) {
	path := filepath.Join(s.dir, name)
	check(os.WriteFile(path, proof, 0o644))
	report, refusal := verifyFile(path)
	wantExit(want, report, refusal)
	s.result.ProofFile, s.result.Report, s.result.ExitCode = path, report, want
	if refusal != nil {
		s.result.Refusal = refusal.Error()
		s.say("Refused: %s", s.named(s.result.Refusal))
	}
	s.say("%s gives exit code %d: %s.", name, want, want.Meaning())
}

// wantRefusal checks why the auditor refused the last proof.
func (s *stage) wantRefusal(reason string) {
	require(strings.Contains(s.result.Refusal, reason), "the auditor's refusal is %q, without %q", s.result.Refusal, reason)
}

// verdictBy returns an agent's one verdict in a report's list.
func (s *stage) verdictBy(agent chain.Agent, list []audit.Verdict) audit.Verdict {
	own := slices.DeleteFunc(slices.Clone(list), func(v audit.Verdict) bool { return v.Validator != agent })
	require(len(own) == 1, "the report lists %d verdicts by %s where it should list one", len(own), s.names[agent])
	return own[0]
}

// honestProof returns a copy of the bystander's proof of the round, to doctor.
func (s *stage) honestProof() *harmony.Proof {
	return must(harmony.DecodeProof(must(s.bystander.Proof(s.ctx, s.request))))
}
