package web

import (
	"cmp"
	"fmt"
	"slices"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/audit"
)

// Verdicts are sealed over days and revealed within a second, so the picture has
// a scale of time on each side of the window.
const (
	sealedEnd percent = 69
	windowAt  percent = 74
	openStart percent = 80
	openEnd   percent = 97
)

// A timeline is the picture of a round over time.
type timeline struct {
	Steps []step
	Lanes []lane
	// Seats has a tone for each seat.
	Seats               []string
	Window, WindowWidth percent
	// Divide names the line at Window, which is where the window would be if it is shut.
	Divide string
	// Sealed and Open say how much time each side spans.
	Sealed, Open string
	Dense        bool
}

// A step is a stage that every round goes through.
type step struct {
	Name, Count string
	Done        bool
	// At is when it was done, or else when it is due, if it has a deadline.
	At chain.Time
}

// A lane is one key's part, or an empty seat.
type lane struct {
	who
	State string
	Lines []line
	Marks []mark

	seat                           int
	seated, left, sealed, revealed chain.Time
	verdict                        *audit.Verdict
	counted                        bool
}

// who labels a row. Name is what a credential calls the key, or else a role.
type who struct {
	Agent chain.Agent
	Name  string
}

func whoGave(v audit.Verdict) who {
	if v.Credential != nil {
		return who{v.Validator, v.Credential.Name}
	}
	return who{Agent: v.Validator}
}

type line struct {
	Kind     string
	From, To percent
}

type mark struct {
	Glyph string
	At    percent
	Title string
}

func newTimeline(round *harmony.Round, r *audit.Report, at chain.Time) timeline {
	lanes, requested := lanesOf(round, r), round.Request().Time
	var seated, sealed, revealed, closed []chain.Time
	for _, l := range lanes {
		if l.left == 0 {
			seated = append(seated, l.seated)
		}
		if l.sealed != 0 {
			sealed = append(sealed, l.sealed)
		}
		if l.revealed != 0 {
			revealed = append(revealed, l.revealed)
		}
		if a := round.SignedBy(l.Agent, harmony.KindClose); a != nil {
			closed = append(closed, a.Time)
		}
	}

	// Nobody signs the opening of the window. The first reveal is the nearest date to it.
	window := min(at, r.Terms.CommitBy)
	if len(revealed) > 0 {
		window = slices.Min(revealed)
	} else if len(closed) > 0 {
		window = slices.Max(closed)
	}
	last := slices.Max(append(revealed, window))
	before := scale{float64(requested), float64(window), 0, sealedEnd}
	after := scale{float64(window), float64(last), openStart, openEnd}

	t := timeline{Window: windowAt, WindowWidth: 100 - windowAt, Sealed: between(requested, window), Dense: r.Terms.Validators > denseRows}
	if len(revealed) > 0 {
		t.Open = between(window, last)
	}
	count := func(name string, times []chain.Time, deadline chain.Time) step {
		s := step{Name: name, Count: fmt.Sprintf("%d of %d", len(times), r.Terms.Validators), At: deadline}
		if s.Done = len(times) >= r.Terms.Validators; s.Done {
			s.At = slices.Max(times)
		}
		return s
	}
	opening := step{Name: "Window shut"}
	switch {
	case round.WindowOpen():
		t.Divide, opening = "window", step{Name: "Window open", Done: true, At: window}
	case at <= r.Terms.CommitBy:
		t.Divide = "now"
	default:
		t.Divide = "deadline"
	}
	t.Steps = []step{
		{Name: "Requested", Done: true, At: requested},
		count("Seated", seated, 0), count("Sealed", sealed, r.Terms.CommitBy), opening, count("Revealed", revealed, r.Terms.RevealBy),
	}

	t.Seats = slices.Repeat([]string{"free"}, r.Terms.Validators)
	for _, l := range lanes {
		l.draw(before, after)
		t.Lanes = append(t.Lanes, l)
		if l.left == 0 && l.seat < len(t.Seats) {
			t.Seats[l.seat] = l.tone(r.Record != nil)
		}
	}
	return t
}

// lanesOf returns a lane for each key that has held a seat, in seat order.
func lanesOf(round *harmony.Round, r *audit.Report) (lanes []lane) {
	holdings := round.Holdings()
	for _, agent := range round.Participants() {
		offer := round.SignedBy(agent, harmony.KindOffer)
		if offer == nil {
			continue
		}
		l := lane{who: who{Agent: agent}, seat: harmony.MaxValidators, seated: offer.Time}
		if i := slices.IndexFunc(holdings, func(h harmony.Holding) bool { return h.Validator == agent }); i >= 0 {
			l.seat, l.seated = holdings[i].Seat, holdings[i].Since
		}
		if a := round.SignedBy(agent, harmony.KindCommitment); a != nil {
			l.sealed = a.Time
		} else if a := round.SignedBy(agent, harmony.KindAbstention); a != nil {
			l.left = a.Time
		}
		own := func(v audit.Verdict) bool { return v.Validator == agent }
		if i := slices.IndexFunc(r.Verdicts, own); i >= 0 {
			l.verdict, l.counted = &r.Verdicts[i], true
		} else if i := slices.IndexFunc(r.Uncounted, own); i >= 0 {
			l.verdict = &r.Uncounted[i]
		}
		if l.verdict != nil {
			l.who, l.revealed = whoGave(*l.verdict), r.Terms.RevealBy
			if reveal := round.Get(l.verdict.Reveal); reveal != nil {
				l.revealed = reveal.Time
			}
		}
		lanes = append(lanes, l)
	}
	slices.SortStableFunc(lanes, func(a, b lane) int { return cmp.Compare(a.seat, b.seat) })
	return lanes
}

func (l *lane) tone(hasRecord bool) string {
	switch {
	case l.counted || l.verdict != nil && !hasRecord:
		return string(l.verdict.Outcome)
	case l.sealed != 0:
		return "sealed"
	}
	return "seated"
}

func (l *lane) draw(before, after scale) {
	place := func(t chain.Time) percent {
		// Hashes put a counted commitment before the window, whatever its date says.
		if float64(t) > before.high && !l.counted && after.high > after.low {
			return after.at(float64(t))
		}
		return before.at(float64(t))
	}
	from := place(l.seated)
	l.State, l.Marks = "Seated", []mark{{"seated", from, "Seated " + l.seated.String()}}
	advance := func(kind, state, glyph string, to percent, t chain.Time) {
		l.State, l.Lines, l.Marks = state, append(l.Lines, line{kind, from, to}), append(l.Marks, mark{glyph, to, state + " " + t.String()})
		from = to
	}
	switch {
	case l.left != 0:
		advance("working", "Gave its seat back", "lapsed", place(l.left), l.left)
	case l.sealed == 0:
		l.Lines = []line{{"working", from, max(from, sealedEnd)}}
	default:
		advance("working", "Sealed", "sealed", place(l.sealed), l.sealed)
		if l.verdict == nil {
			l.Lines = append(l.Lines, line{"holding", from, max(from, windowAt)})
			return
		}
		advance("holding", words(l.verdict.Outcome), string(l.verdict.Outcome), after.at(float64(l.revealed)), l.revealed)
	}
}
