package prml

import (
	"math"
	"strconv"
	"strings"
)

// canonical returns the bytes that are hashed. The tree need not be valid.
func canonical(root *value) []byte {
	w := yamlWriter{}
	w.mapping(withCanonicalThreshold(root).sorted(), 0, false)
	return w.out
}

// readableYAML keeps the order of keys, and reads back as the same tree.
func readableYAML(root *value) []byte {
	w := yamlWriter{readsBack: true}
	w.mapping(root, 0, false)
	return w.out
}

// withCanonicalThreshold makes 90 and 90.0 one threshold.
func withCanonicalThreshold(root *value) *value {
	threshold := root.get("threshold")
	if !threshold.is(integer) && !threshold.is(float) {
		return root
	}
	f := threshold.rounded()
	if root.textAt("version") == version02 && f == math.Trunc(f) && math.Abs(f) < 1<<53 {
		return root.with("threshold", &value{kind: integer, text: strconv.FormatInt(int64(f), 10)})
	}
	return root.with("threshold", floatValue(f))
}

// A yamlWriter writes block YAML. It stops early once past MaxSize, since
// indentation can make a small file a hundred times larger.
type yamlWriter struct {
	out []byte
	// readsBack departs from the canonical form where a reader would be misled.
	readsBack bool
}

func (w *yamlWriter) write(s string) { w.out = append(w.out, s...) }

func (w *yamlWriter) indent(depth int) {
	for range depth {
		w.write("  ")
	}
}

// mapping writes v's entries, the first of them after a dash if onDash.
func (w *yamlWriter) mapping(v *value, depth int, onDash bool) {
	// YAML looks only 1024 characters ahead for a key's colon.
	const longKey = 1000
	for i, e := range v.entries {
		if len(w.out) > MaxSize {
			return
		}
		if i > 0 || !onDash {
			w.indent(depth)
		}
		if key := w.text(e.key); w.readsBack && len(key) > longKey {
			w.write("? " + key + "\n")
			w.indent(depth)
		} else {
			w.write(key)
		}
		switch {
		case len(e.value.entries) > 0:
			w.write(":\n")
			w.mapping(e.value, depth+1, false)
		case len(e.value.items) > 0:
			w.write(":\n")
			w.list(e.value, depth)
		default:
			w.write(": " + w.leaf(e.value) + "\n")
		}
	}
}

func (w *yamlWriter) list(v *value, depth int) {
	for _, item := range v.items {
		if len(w.out) > MaxSize {
			return
		}
		w.indent(depth)
		w.write("- ")
		if len(item.entries) > 0 {
			w.mapping(item, depth+1, true)
		} else {
			w.write(w.leaf(item) + "\n")
		}
	}
}

func (w *yamlWriter) leaf(v *value) string {
	switch v.kind {
	case mapping:
		return "{}"
	case list:
		return "[]"
	case text:
		return w.text(v.text)
	case float:
		s := string(Number(v.float))
		if !strings.Contains(s, ".") {
			return strings.Replace(s, "e", ".0e", 1)
		}
		return s
	}
	return v.text
}

func (w *yamlWriter) text(s string) string {
	if needsQuotes(s) || w.readsBack && startsLikeNumber(s) && yaml12Number().MatchString(s) {
		return "'" + strings.ReplaceAll(s, "'", "''") + "'"
	}
	return s
}

func needsQuotes(s string) bool {
	switch s {
	case "", "-", "?", "~", "<<", "=",
		"yes", "Yes", "YES", "no", "No", "NO", "on", "On", "ON", "off", "Off", "OFF",
		"true", "True", "TRUE", "false", "False", "FALSE", "null", "Null", "NULL":
		return true
	}
	return strings.IndexByte(" #,[]{}&*!|>'\"%@`", s[0]) >= 0 ||
		strings.HasPrefix(s, "- ") || strings.HasPrefix(s, "? ") ||
		strings.HasSuffix(s, " ") || strings.HasSuffix(s, ":") ||
		strings.Contains(s, ": ") || strings.Contains(s, " #") ||
		startsLikeNumber(s) && (nonFinite(s) || timestamp().MatchString(s) || yaml11Number().MatchString(s))
}
