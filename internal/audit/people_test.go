package audit_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/roundtest"
)

func TestWhoVouches(t *testing.T) {
	journal := []chain.Agent{roundtest.Key("journal").Agent()}
	vouch := func(s *roundtest.Script, issuer, name string, c harmony.Credential) {
		c.Subject, c.Holder, c.Expires = roundtest.Key(name).Agent(), harmony.Person, cmp.Or(c.Expires, s.Now.Add(time.Hour))
		s.Credentials[name] = s.Declare(issuer, &c)
	}
	const orcid = "0000-0002-1825-0097"
	for want, c := range map[string]struct {
		asked  bool
		issuer string
		second harmony.Credential
	}{
		"<nil>":                {false, "journal", harmony.Credential{Institution: "Lab A"}},
		"share an institution": {true, "journal", harmony.Credential{Institution: "LAB  A"}},
		"one person":           {false, "journal", harmony.Credential{Institution: "Lab B", ORCID: orcid}},
		"credential is from":   {false, "researcher", harmony.Credential{Institution: "Lab B"}},
		"that was in force":    {false, "journal", harmony.Credential{Institution: "Lab B", Expires: roundtest.Epoch}},
	} {
		s := roundtest.New(t, 2, roundtest.Options{Terms: func(r *harmony.Request) {
			if c.asked {
				r.Issuers, r.Institution = journal, "Lab R"
			}
		}})
		vouch(s, "journal", "v0", harmony.Credential{Institution: "Lab A", ORCID: orcid})
		vouch(s, c.issuer, "v1", c.second)
		roundtest.Finish(s.SeatAll(), R, R)
		report := reportOn(t, s)
		if report.Vouched || (report.Doubt != nil) != c.asked {
			t.Errorf("%s: before any trust, the doubt is %v", want, report.Doubt)
		}
		if report.Trust(journal); !strings.Contains(fmt.Sprint(report.Doubt), want) {
			t.Errorf("the doubt is %v, want %q", report.Doubt, want)
		}
	}
}

func TestAnOfferThatWasPassedOverShows(t *testing.T) {
	s := roundtest.New(t, 1, roundtest.Options{})
	first := s.Offer("first")
	roundtest.Finish(s.SeatAll(), R)
	s.Offer("latecomer")
	got := reportOn(t, s).PassedOver
	if len(got) != 2 {
		t.Fatalf("got %+v", got)
	}
	for _, offer := range got {
		if offer.Earlier != (offer.Validator == first.Agent) {
			t.Errorf("got %+v", offer)
		}
	}
}
