package prml

import (
	"sort"

	"go.yaml.in/yaml/v3"
)

// A yamlSource finds the text of nodes, which know only a line and a column.
type yamlSource struct {
	chars      []rune
	lineStarts []int
}

func newYAMLSource(source string) *yamlSource {
	s := &yamlSource{chars: []rune(source), lineStarts: []int{0}}
	for at, c := range s.chars {
		if isBreak(c) {
			s.lineStarts = append(s.lineStarts, at+1)
		}
	}
	return s
}

func isBreak(c rune) bool { return c == '\n' || c == '\u2028' || c == '\u2029' }

func isBlank(c rune) bool { return c == ' ' || c == '\t' || isBreak(c) }

// at returns 0 past the end.
func (s *yamlSource) at(offset int) rune {
	if offset >= len(s.chars) {
		return 0
	}
	return s.chars[offset]
}

func (s *yamlSource) lineOf(offset int) int { return sort.SearchInts(s.lineStarts, offset+1) }

func (s *yamlSource) startOf(n *yaml.Node) int {
	return s.lineStarts[min(n.Line, len(s.lineStarts))-1] + n.Column - 1
}

func (s *yamlSource) startsWithTag(n *yaml.Node) bool { return s.at(s.startOf(n)) == '!' }

// contentOf returns where n starts, past any tag or anchor and what follows it.
func (s *yamlSource) contentOf(n *yaml.Node) int {
	at := s.startOf(n)
	for {
		switch c := s.at(at); {
		case c == '!' || c == '&':
			at = s.skipTo(at, isBlank)
		case c == '#':
			at = s.skipTo(at, isBreak)
		case isBlank(c):
			at++
		default:
			return at
		}
	}
}

func (s *yamlSource) skipTo(at int, stop func(rune) bool) int {
	for at < len(s.chars) && !stop(s.chars[at]) {
		at++
	}
	return at
}

// closingQuote returns the offset of the quote that matches the one at opening.
func (s *yamlSource) closingQuote(opening int) int {
	quote := s.chars[opening]
	for at := opening + 1; at < len(s.chars); at++ {
		switch c := s.chars[at]; {
		case quote == '"' && c == '\\', quote == '\'' && c == quote && s.at(at+1) == quote:
			at++
		case c == quote:
			return at
		}
	}
	return opening
}
