package web

import (
	"fmt"
	"html/template"
	"strings"
	"time"
	"unicode"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/audit"
	"example.org/valid/internal/nodedir"
)

var formats = template.FuncMap{
	"asset":    func(name string) string { return "static/" + name + "?v=" + assetVersion() },
	"words":    words,
	"spoken":   spoken.Replace,
	"capital":  capital,
	"short":    short,
	"subject":  subject,
	"pieces":   pieces,
	"relative": relative,
	"day":      func(t chain.Time) string { return t.UTC().Format("2 Jan 2006") },
	"minute":   func(t chain.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 MST") },
	"seconds":  func(s uint64) string { return span(time.Duration(s) * time.Second) },
	"size":     func(bytes uint64) string { return nodedir.Size(bytes).String() },
	"phase":    func(p harmony.Phase) string { return phaseWords[p] },
	"isURL":    audit.IsURL,
	"plural":   audit.Plural,
	"either":   audit.Either,
}

// words turns FailedToReproduce into "Failed to reproduce".
func words(word any) string {
	var text strings.Builder
	for i, r := range fmt.Sprint(word) {
		if i > 0 && unicode.IsUpper(r) {
			text.WriteByte(' ')
		}
		text.WriteRune(unicode.ToLower(r))
	}
	return capital(text.String())
}

// spoken spells out the outcomes in one of the audit's sentences.
var spoken = func() *strings.Replacer {
	var pairs []string
	for _, outcome := range harmony.Outcomes() {
		pairs = append(pairs, string(outcome), "“"+words(outcome)+"”")
	}
	return strings.NewReplacer(pairs...)
}()

// capital starts a sentence, unless it starts with a name that is case-sensitive.
func capital(text string) string {
	if first, _, _ := strings.Cut(text, " "); first == "" || strings.ContainsAny(first, "0123456789_") || text[0] > unicode.MaxASCII {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// short keeps the end of a key or a CID, since they all start alike.
func short(name fmt.Stringer) string {
	text := name.String()
	return "…" + text[max(len(text)-8, 0):]
}

// subject names the work of a request, which has no title.
func subject(terms harmony.Request) string {
	if terms.Claim != nil {
		if m, err := terms.Claim.Read(); err == nil {
			return m.Bar() + " on " + m.Dataset.ID
		}
	}
	return strings.TrimPrefix(terms.URL, "https://")
}

// A piece is a part of a message.
type piece struct {
	Text   string
	IsCode bool
}

// pieces finds the `commands` in one of the node's messages.
func pieces(message string) (list []piece) {
	for i, text := range strings.Split(capital(message), "`") {
		list = append(list, piece{text, i%2 == 1})
	}
	return list
}

// span writes a duration in its largest fitting unit.
func span(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Second:
		return fmt.Sprint(d.Milliseconds(), " ms")
	case d < 2*time.Minute:
		return audit.Plural(int(d/time.Second), "second")
	case d < 2*time.Hour:
		return audit.Plural(int(d/time.Minute), "minute")
	case d < 2*day:
		return audit.Plural(int(d/time.Hour), "hour")
	}
	return audit.Plural(int(d/day), "day")
}

func between(from, to chain.Time) string { return span(max(to.UTC().Sub(from.UTC()), 0)) }

// relative rounds down, so that a deadline never seems further off than it is.
func relative(t chain.Time) string {
	if t > now() {
		return "in " + between(now(), t)
	}
	return between(t, now()) + " ago"
}

// A percent is a place along a picture. Pictures have no width of their own, so
// their marks and text keep their size on any screen.
type percent float64

func (p percent) String() string { return fmt.Sprintf("%.2f%%", float64(p)) }

// A scale maps a range of values to a stretch of a picture.
type scale struct {
	low, high float64
	from, to  percent
}

// at clamps what is out of range. It halves the values, whose difference could overflow.
func (s scale) at(value float64) percent {
	width := s.high/2 - s.low/2
	if width <= 0 {
		return (s.from + s.to) / 2
	}
	return s.from + (s.to-s.from)*percent(min(max((value/2-s.low/2)/width, 0), 1))
}

// denseRows is how many rows a picture has before they are drawn closer.
const denseRows = 16
