package prml

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// maxProblems keeps a hostile file from making an error far larger than itself.
const maxProblems = 100

// A Problem is one thing wrong with a manifest.
type Problem struct {
	// Line counts from 1. It is 0 for a problem that has no one place.
	Line int
	// Message gives the cause and the mend.
	Message string
}

// An InvalidError lists what is wrong with a manifest, in line order.
type InvalidError struct {
	// Path is the file's, if the manifest came from one.
	Path     string
	Problems []Problem
	// Omitted counts the problems after the first hundred.
	Omitted int
}

func (e *InvalidError) Error() string {
	var s strings.Builder
	s.WriteString(cmp.Or(e.Path, "this") + " is not a valid PRML manifest:")
	for _, p := range e.Problems {
		s.WriteString("\n  ")
		if p.Line > 0 {
			fmt.Fprintf(&s, "line %d: ", p.Line)
		}
		s.WriteString(p.Message)
	}
	if e.Omitted > 0 {
		fmt.Fprintf(&s, "\n  and %d more", e.Omitted)
	}
	return s.String()
}

// A report collects problems during a walk, and knows where the walk is.
type report struct {
	found InvalidError
	path  fieldPath
}

// add records a problem, and returns a stand-in for the value that has it.
func (r *report) add(line int, format string, args ...any) *value {
	if len(r.found.Problems) < maxProblems {
		r.found.Problems = append(r.found.Problems, Problem{line, fmt.Sprintf(format, args...)})
	} else {
		r.found.Omitted++
	}
	return &value{kind: unreadable, line: line}
}

func (r *report) enter(key string) { r.path = append(r.path, key) }

func (r *report) leave() { r.path = r.path[:len(r.path)-1] }

func (r *report) err() error {
	if len(r.found.Problems) == 0 {
		return nil
	}
	slices.SortStableFunc(r.found.Problems, func(a, b Problem) int { return a.Line - b.Line })
	return &r.found
}

// A fieldPath is the keys that lead to a value. It prints as dataset.hash.
type fieldPath []string

func (p fieldPath) String() string {
	const mostShown = 6
	if len(p) == 0 {
		return "the manifest"
	}
	if len(p) > mostShown {
		return p[:mostShown-1].String() + "…" + p[len(p)-1:].String()
	}
	names := make([]string, len(p))
	for i, key := range p {
		names[i] = excerpt(key).String()
		if key != "" && names[i] == `"`+key+`"` && !strings.ContainsAny(key, ". ") {
			names[i] = key
		}
	}
	return strings.Join(names, ".")
}

// An excerpt prints someone else's text short, quoted and escaped.
type excerpt string

func (e excerpt) String() string {
	shown := fmt.Sprintf("%.70s", string(e))
	if len(shown) < len(e) {
		shown += "…"
	}
	return fmt.Sprintf("%q", shown)
}
