package web

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/audit"
)

const (
	badgeLife  = 5 * time.Minute
	badgesKept = 4096
)

// A medal is earned by a Reproduced record, or is empty.
type medal string

// medals has what each takes, the best first.
var medals = []struct {
	medal      medal
	agreement  harmony.Agreement
	validators int
}{
	{"gold", harmony.ExactMatch, 7},
	{"silver", harmony.WithinTolerance, 5},
	{"bronze", harmony.DirectionalMatch, 3},
}

// medalOf counts verdicts and not seats, so an empty seat earns nothing.
func medalOf(r *audit.Report) medal {
	if r.Outcome != harmony.Reproduced || r.Doubt != nil {
		return ""
	}
	for _, m := range medals {
		if r.Agreement.AtLeast(m.agreement) && len(r.Verdicts) >= m.validators {
			return m.medal
		}
	}
	return ""
}

// A paint is a background, and a colour that can be read on it.
type paint struct{ Fill, Ink string }

var paints = map[string]paint{
	"name": {"#24292f", "#fff"}, "note": {"#e4e6e9", "#24292f"},
	"gold": {"#f0c53f", "#2b2100"}, "silver": {"#c3cad3", "#1c2128"}, "bronze": {"#9a5b2b", "#fff"},
	"open": {"#2f5fc4", "#fff"}, "lapsed": {"#636b76", "#fff"}, "doubt": {"#b92f2f", "#fff"},

	string(harmony.Reproduced): {"#17794a", "#fff"}, string(harmony.PartiallyReproduced): {"#946200", "#fff"},
	string(harmony.UnableToAssess): {"#636b76", "#fff"}, string(harmony.FailedToReproduce): {"#b92f2f", "#fff"},
}

// A badge is a row of labels.
type badge struct {
	Labels []label
	Width  int
	Title  string
}

type label struct {
	paint
	Text                string
	X, Width            int
	TextStart, TextSpan int
}

func (b badge) with(tone, text string) badge {
	// The text is stretched to fit, so its width need only be near.
	const padding = 7
	span := 0
	for _, r := range text {
		if span += 7; strings.ContainsRune(" ·fijlrtI", r) {
			span -= 3
		}
	}
	b.Labels = append(b.Labels, label{paints[tone], text, b.Width, span + 2*padding, b.Width + padding, span})
	b.Width, b.Title = b.Width+span+2*padding, strings.TrimPrefix(b.Title+", "+text, ", ")
	return b
}

func badgeOf(a *audited) badge {
	b := badge{}.with("name", "valid")
	share := fmt.Sprintf("%d of %d", a.Tally.Reproduced, a.Terms.Validators)
	switch {
	case a.Medal != "":
		b = b.with(string(a.Medal), words(a.Medal)+" · reproduced by "+share)
	case a.Outcome == harmony.Reproduced && a.Doubt == nil:
		b = b.with(a.Tone(), "Reproduced by "+share)
	default:
		b = b.with(a.Tone(), a.Headline())
	}
	switch vouched := a.Backing.Vouched; {
	case vouched == len(a.Verdicts):
		return b
	case vouched == 0:
		return b.with("note", "validators not vouched for")
	default:
		return b.with("note", fmt.Sprintf("%d of %d vouched for", vouched, len(a.Verdicts)))
	}
}

// badge also says whether the answer is settled, and so may be kept.
func (s *Site) badge(r *http.Request) (b badge, settled bool, err error) {
	target, err := api.ParseTarget(r.FormValue("hash"))
	if err != nil {
		return b, false, err
	}
	if b, ok := s.badges.get(target); ok {
		return b, true, nil
	}
	ctx, cancel := patiently(r)
	defer cancel()
	a, err := s.audit(ctx, target)
	if err != nil {
		return b, false, err
	}
	if b = badgeOf(a); a.Phase.Ended() {
		s.badges.keep(target, b)
	}
	return b, a.Phase.Ended(), nil
}

func (s *Site) serveBadge(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "image/svg+xml")
	w.Header().Set("Content-Security-Policy", "default-src 'none'")
	w.Header().Set("Cache-Control", "no-store")
	b, settled, err := s.badge(r)
	if err != nil {
		failure := errorPage(err)
		b = badge{}.with("name", "valid").with("lapsed", failure.Title)
		w.WriteHeader(failure.Status)
	} else if settled {
		w.Header().Set("Cache-Control", fmt.Sprintf("public, max-age=%.0f", badgeLife.Seconds()))
	}
	_ = templates().ExecuteTemplate(w, "badge.svg", b) // the reader may have gone
}
