package web

import (
	"errors"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/audit"
	"example.org/valid/internal/roundtest"
)

func auditedScript(t *testing.T, s *roundtest.Script, related ...*harmony.Action) *audited {
	t.Helper()
	verified, err := harmony.Verify(s.Proof().Encode(), chain.MaxTime)
	if err != nil {
		t.Fatal(err)
	}
	verified.Context.Related = related
	return newAudited(verified, chain.Agent{}, chain.MaxTime)
}

func TestEachMedalOnEitherSideOfItsThresholds(t *testing.T) {
	for _, c := range []struct {
		reproduced, failed, silent int
		want                       medal
	}{
		{7, 0, 0, "gold"},
		{6, 0, 0, "silver"},
		{9, 1, 0, "gold"},
		{8, 1, 0, "silver"},
		{5, 0, 0, "silver"},
		{4, 0, 0, "bronze"},
		{7, 3, 0, "silver"},
		{9, 4, 0, "bronze"},
		{3, 0, 0, "bronze"},
		{2, 0, 0, ""},
		{2, 1, 0, "bronze"},
		{2, 2, 0, ""}, // a tie is FailedToReproduce
		{4, 0, 1, "bronze"},
		{2, 0, 1, ""}, // a seat with no verdict is no validator
	} {
		outcomes := slices.Concat(slices.Repeat([]harmony.Outcome{harmony.Reproduced}, c.reproduced),
			slices.Repeat([]harmony.Outcome{harmony.FailedToReproduce}, c.failed), make([]harmony.Outcome, c.silent))
		s, _ := roundtest.Play(t, roundtest.Options{}, outcomes...)
		if a := auditedScript(t, s); a.Record == nil || a.Medal != c.want {
			t.Errorf("%+v: got %q for %s, %s", c, a.Medal, a.Outcome, a.Agreement)
		}
	}
	for agreement, want := range map[harmony.Agreement]medal{harmony.DirectionalMatch: "bronze", harmony.Divergent: ""} {
		r := &audit.Report{Outcome: harmony.Reproduced, Agreement: agreement, Verdicts: make([]audit.Verdict, 7)}
		if got := medalOf(r); got != want {
			t.Errorf("Reproduced, %s: got %q", agreement, got)
		}
		if r.Doubt = errors.New("in doubt"); medalOf(r) != "" {
			t.Error("a record in doubt has a medal")
		}
	}
}

func TestAPlotHoldsAnyValues(t *testing.T) {
	for _, values := range [][]float64{
		{0.9}, {0, 0}, {-3, 0.81, 1e6}, {-math.MaxFloat64, math.MaxFloat64}, {0, math.SmallestNonzeroFloat64}, {1, math.Nextafter(1, 2)},
	} {
		r := new(audit.Report)
		for _, value := range values {
			r.Uncounted = append(r.Uncounted, audit.Verdict{Observed: &value})
		}
		p := newPlot(r)
		var places []percent
		for _, row := range p.Rows {
			places = append(places, row.At)
		}
		if slices.Reverse(places); !slices.IsSorted(places) || len(p.Ticks) == 0 {
			t.Errorf("%v are at %v, with the ticks %v", values, places, p.Ticks)
		}
		for _, tick := range p.Ticks {
			places = append(places, tick.At)
		}
		if slices.ContainsFunc(places, func(at percent) bool { return math.IsNaN(float64(at)) || at < 0 || at > 100 }) {
			t.Errorf("%v leave the picture: %v", values, places)
		}
	}
}

func TestATimelineShowsTheOrderThatHashesProve(t *testing.T) {
	s := roundtest.New(t, 3, roundtest.Options{})
	panel := s.SeatAll()
	start := s.Now
	// The first commitment is dated after every reveal.
	s.Now = start.Add(30 * time.Minute)
	panel[0].Commit(harmony.Reproduced)
	s.Now = start
	panel[1].Commit(harmony.Reproduced)
	panel[2].Commit(harmony.FailedToReproduce)
	for _, v := range panel {
		v.Close(panel...).Reveal(v)
	}
	timeline := auditedScript(t, s).Timeline
	for seat, lane := range timeline.Lanes {
		if m := lane.Marks; lane.Agent != panel[seat].Agent || len(m) != 3 || m[0].At > m[1].At || m[1].At >= windowAt || m[2].At <= windowAt {
			t.Errorf("seat %d has the marks %v", seat, m)
		}
	}
	if want := []string{"Reproduced", "Reproduced", "FailedToReproduce"}; !slices.Equal(timeline.Seats, want) {
		t.Errorf("the seats are %v", timeline.Seats)
	}
}

func TestTicketsAndSessionsExpire(t *testing.T) {
	start := time.Now()
	all := newSessions("token", start)
	redeem := func(after time.Duration) *session {
		_, ticket, _ := strings.Cut(Entrance("", "token", start), "=")
		return all.redeem(ticket, "example.com", start.Add(after))
	}
	s := redeem(ticketLife)
	if s == nil || redeem(ticketLife+1) != nil {
		t.Fatal("a ticket does not last just its life")
	}
	r := httptest.NewRequest(http.MethodGet, "/", nil)
	r.AddCookie(&http.Cookie{Name: cookieName, Value: s.secret})
	if all.resume(s.id, r, s.used.Add(sessionIdle)) == nil || all.resume(s.id, r, s.used.Add(sessionIdle+1)) != nil {
		t.Error("a session does not last just its idle time")
	}
}
