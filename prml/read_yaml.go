package prml

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

const noAnchors = "anchors and aliases are not allowed; write the value out, or quote text that starts with & or *"

// readYAML takes only the syntax from the YAML library, whose typing of
// scalars is not PRML's.
func (r *report) readYAML(source string) *value {
	source = strings.TrimPrefix(source, byteOrderMark)
	if at := strings.IndexFunc(source, unprintable); at >= 0 {
		return r.add(lineAt(source, at), "control / non-portable character %U; remove it", []rune(source[at:])[0])
	}
	if strings.HasPrefix(source, byteOrderMark) {
		return r.add(1, "there are two byte order marks; remove one")
	}
	source = r.bridgeDialects(source)
	root := r.compose(source)
	if root == nil {
		return &value{kind: unreadable}
	}
	y := yamlReader{report: r}
	if strings.Contains(source, "!") {
		y.source = newYAMLSource(source)
	}
	return y.value(root, 1)
}

// unprintable reports whether YAML refuses a raw character, even in a comment.
func unprintable(c rune) bool {
	return c < ' ' && c != '\t' && c != '\n' || c >= 0x7f && c <= 0x9f && c != 0x85 || c == 0xfffe || c == 0xffff
}

// compose returns the root of the only document, or nil.
func (r *report) compose(source string) *yaml.Node {
	documents := yaml.NewDecoder(strings.NewReader(source))
	var first, second yaml.Node
	if err := documents.Decode(&first); errors.Is(err, io.EOF) {
		r.empty()
		return nil
	} else if err != nil {
		r.syntaxError(source, err)
		return nil
	}
	if err := documents.Decode(&second); err == nil {
		r.add(second.Line, "a second document starts here; keep one manifest in a file")
	} else if !errors.Is(err, io.EOF) {
		r.syntaxError(source, err)
	}
	return first.Content[0]
}

var bareComparator = lazily(`(?m)^ *comparator: +>=`)

// syntaxError takes the line from the library's message, which alone holds it.
func (r *report) syntaxError(source string, err error) {
	line, message := 1, strings.TrimPrefix(err.Error(), "yaml: ")
	if _, err := fmt.Sscanf(message, "line %d:", &line); err == nil {
		_, message, _ = strings.Cut(message, ": ")
		if countsLinesFromZero(message) {
			line++
		}
	}
	if anchor, ok := strings.CutPrefix(message, "unknown anchor '"); ok {
		anchor, _, _ = strings.Cut(anchor, "'")
		r.add(lineAt(source, max(0, strings.Index(source, "*"+anchor))), noAnchors)
	} else if at := bareComparator().FindStringIndex(source); at != nil && lineAt(source, at[0]) == line {
		r.add(line, `a bare > starts a block of text; quote comparator, as in ">="`)
	} else {
		r.add(line, "%s, at or after %s; indent with spaces, close quotes and brackets, and quote text that holds punctuation",
			message, lineExcerpt(source, line))
	}
}

// lineExcerpt shows a line escaped, which makes a tab or a no-break space visible.
func lineExcerpt(source string, line int) excerpt {
	lines := strings.SplitN(source, "\n", line+1)
	return excerpt(lines[min(line, len(lines))-1])
}

// countsLinesFromZero picks out the errors of the library's parser. Those of
// its scanner count from one.
func countsLinesFromZero(message string) bool {
	expected, _ := strings.CutPrefix(message, "did not find expected ")
	switch expected {
	case "key", "node content", "'-' indicator", "',' or ']'", "',' or '}'", "<document start>", "found undefined tag handle":
		return true
	}
	return false
}

type yamlReader struct {
	*report
	// source is set if the text may hold a tag.
	source *yamlSource
}

func (y yamlReader) value(n *yaml.Node, depth int) *value {
	var v *value
	switch {
	case n.Anchor != "" || n.Kind == yaml.AliasNode:
		return y.add(n.Line, noAnchors)
	case n.Kind == yaml.ScalarNode:
		v = y.scalar(n)
	case depth > maxDepth:
		return y.tooDeep(n.Line)
	case n.Kind == yaml.SequenceNode && n.Tag == "!!seq":
		v = &value{kind: list}
		for _, item := range n.Content {
			v.items = append(v.items, y.value(item, depth+1))
		}
	case n.Kind == yaml.MappingNode && n.Tag == "!!map":
		v = y.mapping(n, depth)
	default:
		return y.badTag(n.Tag, n.Line)
	}
	v.line = n.Line
	return v
}

func (y yamlReader) scalar(n *yaml.Node) *value {
	switch {
	case n.Style&yaml.TaggedStyle != 0:
		return y.tagged(n.Tag, n.Value, n.Line)
	// The library drops a bare !, after which the reference types even quoted text.
	case n.Style == 0 || y.source != nil && y.source.startsWithTag(n):
		return y.unquoted(n.Value, n.Line)
	}
	return textValue(n.Value)
}

func (y yamlReader) mapping(n *yaml.Node, depth int) *value {
	m := y.newMapping(n.Line)
	for i := 0; i < len(n.Content); i += 2 {
		switch key := y.value(n.Content[i], depth+1); key.kind {
		case text:
			m.entry(key.text, key.line, func() *value { return y.value(n.Content[i+1], depth+1) })
		case unreadable:
		default:
			y.add(key.line, "mapping keys must be strings, and one in %s is %s; quote it", y.path, key.kind)
		}
	}
	return m.mapping
}
