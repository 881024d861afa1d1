package harmony_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/cryptotest"

	"example.org/valid/chain"
	"example.org/valid/chain/canon"
	"example.org/valid/harmony"
	"example.org/valid/internal/roundtest"
)

var update = flag.Bool("update", false, "rewrite testdata/vectors.json")

const vectorsFile = "testdata/vectors.json"

type vectors struct {
	Seed     harmony.HexBytes `json:"researcher_seed"`
	Agent    chain.Agent      `json:"researcher"`
	Networks []networkVector  `json:"networks"`
	Actions  []actionVector   `json:"actions"`
	Proofs   []proofVector    `json:"proofs"`
}

type networkVector struct {
	Definition harmony.Network  `json:"definition"`
	Bytes      harmony.HexBytes `json:"bytes"`
	ID         chain.Hash       `json:"id"`
}

type actionVector struct {
	Kind       chain.Kind       `json:"kind"`
	Bytes      harmony.HexBytes `json:"bytes"`
	CID        chain.CID        `json:"cid"`
	RoundBasis chain.Hash       `json:"round_basis"`
}

type proofVector struct {
	Name string     `json:"name"`
	Now  int64      `json:"now"`
	Want string     `json:"want"`
	Cid  *chain.CID `json:"record_cid,omitempty"`
	// Record is what the proof's record must be derived as.
	Record   *harmony.Record   `json:"record,omitempty"`
	Offences []harmony.Offence `json:"offences,omitempty"`
	Proof    harmony.HexBytes  `json:"proof"`
}

// proofCases are scripts with what a verifier must say of each.
var proofCases = []struct {
	name, want string
	early      bool
	build      func(*testing.T) []byte
}{
	{name: "three agree", want: "complete", build: played(R, R, R)},
	{name: "one seat", want: "complete", build: played(P)},
	{name: "a tie goes to the less favourable", want: "complete", build: played(R, F)},
	{name: "unable to assess", want: "complete", build: played(U, U, R)},
	{name: "a silent seat, after reveal_by", want: "partial", build: played(R, R, silent)},
	{name: "a silent seat, before reveal_by", want: "no record", early: true, build: played(R, R, silent)},
	{name: "a silent seat could change the outcome", want: "no record", build: played(R, F, silent)},
	{name: "a no-show, before reveal_by", want: "partial", early: true, build: func(t *testing.T) []byte {
		s, _ := noShow(t)
		return s.Proof().Encode()
	}},
	{name: "a named seat, a replaced seat and every optional field", want: "complete", build: everyField},
	{name: "a registered claim, and runs with their bundles", want: "complete", build: func(t *testing.T) []byte {
		s, v := boundRound(t)
		s.Disclose(v)
		return s.Proof().Encode()
	}},
	{name: "a silent seat, opened from its escrow", want: "complete", early: true, build: func(t *testing.T) []byte {
		s, _ := roundtest.Play(t, timeLocked(), R, F, silent)
		s.Pulse()
		return s.Proof().Encode()
	}},
	{name: "a false reveal and a junk escrow", want: "no record", build: func(t *testing.T) []byte {
		s := roundtest.New(t, 1, timeLocked())
		v := s.SeatAll()[0]
		v.CommitWithEscrow(v.Seal(harmony.Attestation{Outcome: F}), v.Seal(harmony.Attestation{Outcome: R})).Close(v)
		falseReveal(t, s, v)
		s.Pulse()
		return s.Proof().Encode()
	}},
	{name: "a credential, with its revocation and another round", want: "complete", build: func(t *testing.T) []byte {
		s := credentialed(t, 1)
		revocation := s.Declare("journal", &harmony.Revocation{Credential: s.Vouch("v0", "Elsewhere").Bytes, Reason: "Key lost"})
		roundtest.Finish(s.SeatAll(), R)
		other, _ := play(t, F)
		proof := s.Proof()
		proof.Attach([]*harmony.Action{revocation}, []*harmony.Proof{other.Round().Proof(nil)})
		return proof.Encode()
	}},
	{name: "the convener seats a second panel", want: "complete", build: func(t *testing.T) []byte {
		return twoPanels(t).Proof().Encode()
	}},
	{name: "a holder abstains and also commits", want: "complete", build: func(t *testing.T) []byte {
		return abstainsAndCommits(t).Proof().Encode()
	}},
	{name: "all the evidence, and no record", want: "complete", build: edited(func(p *harmony.Proof) { p.Record = nil })},
	{name: "an early partial record beside all the evidence", want: "complete", early: true, build: func(t *testing.T) []byte {
		s, v := play(t, R, R, silent)
		partial := s.Proof().Record
		v[2].Reveal(v[2])
		proof := s.Proof()
		proof.Record = partial
		return proof.Encode()
	}},
	{name: "a changed verdict, signed afresh", want: "tampered", build: forged(func(_ *roundtest.Script, v []*roundtest.Validator) {
		v[0].Opening = v[0].Seal(harmony.Attestation{Outcome: F})
		v[0].Reveal(v[0])
	})},
	{name: "a reveal with no close", want: "tampered", build: forged(func(_ *roundtest.Script, v []*roundtest.Validator) { v[0].Reveal() })},
	{name: "a commitment after commit_by", want: "tampered", build: forged(func(s *roundtest.Script, v []*roundtest.Validator) {
		s.Now = s.Terms.CommitBy
		v[0].Commit(F)
	})},
	{name: "a changed signature", want: "tampered", build: edited(func(p *harmony.Proof) {
		p.Actions[1] = bytes.Clone(p.Actions[1])
		p.Actions[1][len(p.Actions[1])-40] ^= 1
	})},
	{name: "a flattering record", want: "tampered", build: edited(func(p *harmony.Proof) {
		p.Record = bytes.Replace(p.Record, []byte("\xb0DirectionalMatch"), []byte("\xaaExactMatch"), 1)
	})},
	{name: "a missing reveal under a complete record", want: "tampered", build: edited(func(p *harmony.Proof) {
		p.Actions = p.Actions[:len(p.Actions)-1]
	})},
	{name: "a missing seat", want: "tampered", build: edited(func(p *harmony.Proof) { p.Actions = slices.Delete(p.Actions, 4, 5) })},
	{name: "another network", want: "tampered", build: edited(func(p *harmony.Proof) { p.Network.Name = "other" })},
	{name: "a later format", want: "unreadable", build: edited(func(p *harmony.Proof) { p.Version = 2 })},
	{name: "a trailing byte", want: "unreadable", build: func(t *testing.T) []byte { return append(played(P)(t), 0) }},
	{name: "an overlong integer", want: "unreadable", build: func(t *testing.T) []byte {
		return bytes.Replace(played(P)(t), []byte("\xa7version\x01"), []byte("\xa7version\xcc\x01"), 1)
	}},
}

func played(outcomes ...harmony.Outcome) func(*testing.T) []byte {
	return func(t *testing.T) []byte {
		s, _ := play(t, outcomes...)
		return s.Proof().Encode()
	}
}

// edited changes the proof of an honest round.
func edited(edit func(*harmony.Proof)) func(*testing.T) []byte {
	return func(t *testing.T) []byte {
		s, _ := play(t, R, R, F)
		proof := s.Proof()
		edit(proof)
		return proof.Encode()
	}
}

// forged adds one more signed action to the proof of an honest round.
func forged(sign func(*roundtest.Script, []*roundtest.Validator)) func(*testing.T) []byte {
	return func(t *testing.T) []byte {
		s, panel := play(t, R, R, F)
		proof := s.Proof()
		sign(s, panel)
		proof.Actions = append(proof.Actions, s.Actions[len(s.Actions)-1].Bytes)
		return proof.Encode()
	}
}

func everyField(t *testing.T) []byte {
	s := roundtest.New(t, 2, roundtest.Options{Network: harmony.DefaultNetwork(), Terms: func(r *harmony.Request) {
		r.Discipline, r.Field, r.Institution, r.Relayed = harmony.OtherDiscipline, "Astronomía", "Example Institute", true
		r.Panel, r.Convener = []chain.Agent{agent("named")}, agent("researcher")
		r.RevealBy += 3_600_000
	}})
	named, second := s.Offer("named"), s.Seat("leaver", 1).Replace("second", 1)
	named.CommitTo(named.Seal(harmony.Attestation{
		Outcome: R, Confidence: harmony.High, Observed: new(0.847), TimeSpentSecs: 86400,
		Notes: harmony.Notes{Details: "Two lines.\nSame seed.", Deviations: []string{"Newer driver"}},
	}))
	second.CommitTo(second.Seal(harmony.Attestation{
		Outcome: P, Observed: new(0.0), Notes: harmony.Notes{Details: strings.Repeat("A long report. ", 80)},
	}))
	named.Close(named, second).Reveal(named)
	second.Close(named, second).Reveal(named)
	return s.Proof().Encode()
}

func judgeVector(v *proofVector) string {
	verified, err := harmony.Verify(v.Proof, chain.Time(v.Now))
	switch {
	case errors.Is(err, harmony.ErrTampered):
		return "tampered"
	case err != nil:
		return "unreadable"
	}
	for _, c := range verified.Round.Conflicts() {
		v.Offences = append(v.Offences, c.Offence)
	}
	if verified.Result == nil {
		return "no record"
	}
	v.Cid, v.Record = &verified.Result.CID, verified.Result.Record
	return string(v.Record.Status)
}

// The vectors pin every byte of the formats: a change that alters them would
// orphan the proofs that users have saved.
func TestVectors(t *testing.T) {
	cryptotest.SetGlobalRandom(t, 1) // for the escrows
	key := roundtest.Key("researcher")
	all := vectors{Seed: key.Private()[:32], Agent: key.Agent()}
	for _, n := range []harmony.Network{roundtest.Network, harmony.DefaultNetwork()} {
		all.Networks = append(all.Networks, networkVector{n, canon.Marshal(&n), n.ID()})
	}
	s, _ := play(t, R)
	for _, a := range s.Actions {
		all.Actions = append(all.Actions, actionVector{a.Kind, a.Bytes, a.CID, a.RoundFiling().Basis})
	}
	for _, c := range proofCases {
		v := proofVector{Name: c.name, Want: c.want, Now: int64(late), Proof: c.build(t)}
		if c.early {
			v.Now = int64(early)
		}
		if got := judgeVector(&v); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
		all.Proofs = append(all.Proofs, v)
	}

	got, err := json.MarshalIndent(all, "", " ")
	must(t, err)
	if *update {
		must(t, os.WriteFile(vectorsFile, append(got, '\n'), 0o644))
	}
	want, err := os.ReadFile(vectorsFile)
	must(t, err)
	if !bytes.Equal(got, bytes.TrimSpace(want)) {
		t.Errorf("the formats no longer give %s", vectorsFile)
	}
}
