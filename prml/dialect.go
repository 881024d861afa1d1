package prml

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	versionDirective = lazily(`\A((?: *(?:#.*)?\n|%TAG .*\n)*%YAML +1\.)\d+`)
	tightColon       = lazily(`(\S):([\[{])`)
)

// bridgeDialects rewrites source so that the YAML library reads it as PyYAML,
// the reference's library, does. They differ over %YAML 1.2, tabs, two escapes,
// and a colon that touches a comma or bracket in flow style. Lines keep their
// numbers.
func (r *report) bridgeDialects(source string) string {
	source = strings.ReplaceAll(source, "\u0085", "\n")
	if strings.Contains(source, "%YAML") {
		source = versionDirective().ReplaceAllString(source, "${1}1")
	}
	for _, disputed := range [...]string{"\t", `\/`, `\ud`, `\uD`, ":,", ":[", ":]", ":{", ":}"} {
		if strings.Contains(source, disputed) {
			return r.rewriteDisputed(source)
		}
	}
	return source
}

// rewriteDisputed needs to know what is quoted and what is in flow style. It
// learns that by parsing a copy in which harmless text of the same length
// stands in for what the library would refuse.
func (r *report) rewriteDisputed(source string) string {
	masked := strings.NewReplacer(`\\`, `\\`, `\/`, `\_`, `\ud`, `\u0`, `\uD`, `\u0`).Replace(source)
	masked = tightColon().ReplaceAllString(masked, "$1,$2")
	root := new(report).compose(masked)
	if root == nil {
		return masked // whose syntax error the caller meets again, and reports
	}
	s := newYAMLSource(source)
	openings := map[int]bool{}
	s.findOpenings(root, openings)

	var out strings.Builder
	flowDepth, inComment, lastTabLine := 0, false, 0
	for at := 0; at < len(s.chars); at++ {
		c := s.chars[at]
		switch {
		case openings[at] && (c == '"' || c == '\''):
			end := s.closingQuote(at)
			quoted, whole := string(s.chars[at:end]), true
			if c == '"' {
				quoted, whole = respellEscapes(quoted)
			}
			if !whole {
				r.loneSurrogate(s.lineOf(at))
			}
			out.WriteString(quoted)
			at = end
		case inComment:
			inComment = !isBreak(c)
		case c == '#':
			inComment = at == 0 || isBlank(s.at(at-1)) || strings.ContainsRune(`"',[]{}`, s.at(at-1))
		case c == '\t' && s.lineOf(at) != lastTabLine:
			lastTabLine = s.lineOf(at)
			r.add(lastTabLine, "a tab is allowed only in a comment; use spaces")
		case (c == '[' || c == '{') && (flowDepth > 0 || openings[at]):
			flowDepth++
		case (c == ']' || c == '}') && flowDepth > 0:
			flowDepth--
		}
		out.WriteRune(c)
		if c == ':' && flowDepth > 0 && !inComment && strings.ContainsRune(",[]{}", s.at(at+1)) {
			out.WriteByte(' ')
		}
	}
	return out.String()
}

// findOpenings marks the quote or bracket that starts each quoted scalar and
// flow collection under n.
func (s *yamlSource) findOpenings(n *yaml.Node, openings map[int]bool) {
	if n.Style&(yaml.DoubleQuotedStyle|yaml.SingleQuotedStyle|yaml.FlowStyle) != 0 {
		openings[s.contentOf(n)] = true
	}
	for _, child := range n.Content {
		s.findOpenings(child, openings)
	}
}
