package audit_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/audit"
	"example.org/valid/internal/dhttest"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/roundtest"
)

const (
	R = harmony.Reproduced
	F = harmony.FailedToReproduce
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// overLibp2p and overHTTP start a real peer that gives one answer to everything.
func overLibp2p(t *testing.T, answer []byte) audit.Source {
	p := dhttest.Start(t, roundtest.Network.ID(), &dhttest.Ledger{Answer: func(chain.CID) []byte { return answer }})
	source, err := audit.Peer(p.Addr)
	must(t, err)
	return source
}

func overHTTP(t *testing.T, answer []byte) audit.Source {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(answer) }))
	t.Cleanup(server.Close)
	source, err := audit.Peer(server.URL)
	must(t, err)
	return source
}

// without returns the best proof that can be made without the given actions.
func without(t *testing.T, s *roundtest.Script, omitted ...*harmony.Action) *harmony.Proof {
	round, err := s.Rules.NewRound(s.Request)
	must(t, err)
	round.Add(slices.DeleteFunc(slices.Clone(s.Actions), func(a *harmony.Action) bool { return slices.Contains(omitted, a) })...)
	return round.Proof(round.Fullest(s.Terms.RevealBy))
}

func TestAPeerThatLiesGetsNoOtherOutcome(t *testing.T) {
	s, v := roundtest.Play(t, roundtest.Options{}, F, F, R)
	honest := s.Proof()
	flattering, _ := roundtest.Play(t, roundtest.Options{}, R, R, R)
	forgedRecord := *honest
	forgedRecord.Record = flattering.Proof().Record
	elsewhere, _ := roundtest.Play(t, roundtest.Options{Start: roundtest.Epoch + 5}, R, R, R)

	for name, c := range map[string]struct {
		answer []byte
		want   fault.Kind
	}{
		"a forged record":         {forgedRecord.Encode(), fault.Tampered},
		"another round's proof":   {elsewhere.Proof().Encode(), fault.Tampered},
		"a page":                  {[]byte("<html>Reproduced</html>"), fault.Unavailable},
		"one bad verdict omitted": {without(t, s, v[0].Revealed).Encode(), fault.Unavailable},
		"both omitted":            {without(t, s, v[0].Revealed, v[1].Revealed).Encode(), fault.Unavailable},
	} {
		for _, serve := range []func(*testing.T, []byte) audit.Source{overLibp2p, overHTTP} {
			liar := serve(t, c.answer)
			report, err := audit.Ask(t.Context(), s.Request.CID, []audit.Source{liar})
			if err == nil && report.Outcome == "" {
				err = report.Doubt
			}
			if err == nil || fault.Of(err) != c.want {
				t.Errorf("%s: got %v, want it %s", name, err, c.want)
			}
			report, err = audit.Ask(t.Context(), s.Request.CID, []audit.Source{liar, overHTTP(t, honest.Encode())})
			if err != nil || report.Doubt != nil || *report.Record != chain.Sum(honest.Record) {
				t.Errorf("%s, beside an honest peer: got %+v, %v", name, report, err)
			}
		}
	}
}

func TestOmissionShowsAsPartialAndTheUnionMendsIt(t *testing.T) {
	s, v := roundtest.Play(t, roundtest.Options{}, R, R, R)
	first, second := overHTTP(t, without(t, s, v[0].Revealed).Encode()), overHTTP(t, without(t, s, v[1].Revealed).Encode())

	report, err := audit.Ask(t.Context(), s.Request.CID, []audit.Source{first})
	if err != nil || report.Status != audit.Partial || report.Outcome != R || report.Agreement != harmony.DirectionalMatch {
		t.Errorf("one peer: got %+v, %v", report, err)
	}
	report, err = audit.Ask(t.Context(), s.Request.CID, []audit.Source{first, second})
	if err != nil || report.Status != audit.Complete {
		t.Errorf("both: got %+v, %v", report, err)
	}
	// A record's CID pins it, so a lesser one cannot be passed off for it.
	if _, err := audit.Ask(t.Context(), *report.Record, []audit.Source{first}); fault.Of(err) != fault.Tampered {
		t.Errorf("by record: got %v", err)
	}
}

func TestAPartialRecordIsNotAcceptedWhileTheRoundIsOpen(t *testing.T) {
	s, v := roundtest.Play(t, roundtest.Options{Start: chain.At(time.Now())}, R, R, F)
	report, err := audit.File(without(t, s, v[2].Revealed).Encode(), s.Now)
	if err != nil || report.Status != audit.Unfinished || report.Record != nil || report.Doubt == nil {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestASupersededRecordPointsToItsSuccessor(t *testing.T) {
	s, v := roundtest.Play(t, roundtest.Options{}, R, R, F)
	partial, whole := without(t, s, v[2].Revealed), s.Proof()
	successor := chain.Sum(whole.Record)
	whole.Record = partial.Record
	report, err := audit.Ask(t.Context(), chain.Sum(partial.Record), []audit.Source{overHTTP(t, whole.Encode())})
	if err != nil || report.Status != audit.Partial || *report.SupersededBy != successor || len(report.Uncounted) != 1 || report.Rivals != nil {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestMisbehaviourInTheRound(t *testing.T) {
	report := func(s *roundtest.Script) *audit.Report {
		r, err := audit.File(s.Proof().Encode(), s.Terms.RevealBy)
		must(t, err)
		return r
	}
	s, _ := roundtest.Play(t, roundtest.Options{}, F)
	roundtest.Finish([]*roundtest.Validator{s.Seat("friend", 0)}, R)
	if r := report(s); fault.Of(r.Doubt) != fault.Tampered || r.Outcome != F || len(r.Rivals) != 1 {
		t.Errorf("seating twice: got %+v", r)
	}

	s, v := roundtest.Play(t, roundtest.Options{}, R, R, F)
	v[2].Commit(R)
	if r := report(s); r.Doubt != nil || len(r.Warrants) != 1 {
		t.Errorf("a cheat that decides nothing: got %+v", r)
	}
	v[0].Commit(F)
	if r := report(s); r.Doubt == nil || fault.Of(r.Doubt) != fault.Unavailable {
		t.Errorf("a cheat that decides the outcome: got %+v", r)
	}
}
