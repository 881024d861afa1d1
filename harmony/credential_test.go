package harmony_test

import (
	"testing"
	"time"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/roundtest"
)

func credentialed(t roundtest.T, n int) *roundtest.Script {
	return roundtest.New(t, n, roundtest.Options{Terms: func(r *harmony.Request) {
		r.Issuers, r.Institution = []chain.Agent{agent("journal")}, "Universität Beispiel"
	}})
}

func TestAnOfferNeedsACredentialThatTheRequestAccepts(t *testing.T) {
	s := credentialed(t, 2)
	round := s.Round()
	offer := func(issuer, institution string, expires chain.Time) error {
		s.Credentials["v"] = s.Declare(issuer, &harmony.Credential{Subject: agent("v"), Institution: institution, Holder: harmony.Person, Expires: expires})
		return round.Check(s.Offer("v").Offer)
	}
	wantError(t, round.Check(s.Offer("v").Offer), "asks for a credential")
	must(t, offer("journal", "Elsewhere", late))
	wantError(t, offer("v", "Elsewhere", late), "from one of")
	wantError(t, offer("journal", "Elsewhere", s.Now), "expired")
	for _, same := range []string{"UNIVERSITÄT  BEISPIEL", "universita\u0308tbeispiel", "Universitat-Beispiel.", "Ｕniversität\u00a0\u200bBeispiel"} {
		wantError(t, offer("journal", same, late), "outside the researcher's institution")
	}
	s.Now = s.Request.Time - 10_000
	wantError(t, offer("journal", "Elsewhere", s.Request.Time), "expired")
}

func TestACredentialServesItsSubjectAndItsIssuerAlone(t *testing.T) {
	s := credentialed(t, 1)
	credential := s.Vouch("v", "Elsewhere")
	for want, e := range map[string]harmony.Entry{
		"another key's":   &harmony.Offer{Request: s.Request.CID, Credential: credential.Bytes},
		"only its issuer": &harmony.Revocation{Credential: credential.Bytes},
	} {
		signed, err := chain.Sign(roundtest.Key("thief"), chain.Header{Network: s.Rules.ID(), Kind: e.Kind()}, harmony.Encode(e))
		must(t, err)
		_, err = s.Rules.Parse(signed.Bytes)
		wantError(t, err, want)
	}
}

func TestAConvenerSeatsOneFromEachInstitutionAndNoneThatItBars(t *testing.T) {
	s := credentialed(t, 3)
	offers := map[string]*harmony.Action{}
	for _, c := range [][2]string{{"first", "Lab A"}, {"colleague", "lab a"}, {"barred", "Lab B"}, {"second", "Lab B"}, {"third", "Lab C"}} {
		s.Vouch(c[0], c[1])
		offers[c[0]] = s.Offer(c[0]).Offer
	}
	round, me := s.Round(), harmony.Actor{Agent: agent("researcher"), Vetted: map[chain.CID]bool{}}
	if e := round.Next(me, s.Now); e != nil {
		t.Fatal("it seats an offer that it has not looked up")
	}
	for candidates := round.Candidates(me, s.Now); len(candidates) > 0; candidates = round.Candidates(me, s.Now) {
		me.Vetted[candidates[0].CID] = candidates[0] != offers["barred"]
		if e := round.Next(me, s.Now); e != nil {
			must(t, round.Restore(s.Sign("researcher", e)))
		}
	}
	for name, want := range map[string]harmony.Standing{
		"first": harmony.Seated, "colleague": harmony.Standby, "barred": harmony.Standby, "second": harmony.Seated, "third": harmony.Seated,
	} {
		if got := round.Standing(agent(name)); got != want {
			t.Errorf("%s is %s", name, got)
		}
	}
}

func TestAConvenerPassesOverACredentialThatHasSinceExpired(t *testing.T) {
	s := credentialed(t, 1)
	s.Credentials["v"] = s.Declare("journal", &harmony.Credential{Subject: agent("v"), Institution: "Lab", Holder: harmony.Automated, Expires: s.Now.Add(time.Minute)})
	s.Offer("v")
	me := harmony.Actor{Agent: agent("researcher")}
	if s.Round().Next(me, s.Now) == nil || s.Round().Next(me, s.Now.Add(time.Minute)) != nil {
		t.Error("the expiry makes no difference")
	}
}

func TestORCIDs(t *testing.T) {
	for text, want := range map[string]string{
		"0000-0002-1825-0097": "0000-0002-1825-0097", "https://orcid.org/0000-0002-1694-233x": "0000-0002-1694-233X",
		"0000 0002 1825 0097": "0000-0002-1825-0097", "0000-0002-1825-0098": "", "0000-0002-1825-009": "", "é000-0002-1825-097": "",
	} {
		if got, _ := harmony.ParseORCID(text); got != want {
			t.Errorf("%q gives %q", text, got)
		}
	}
}
