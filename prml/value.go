package prml

import (
	"slices"
	"strconv"
	"strings"
)

type kind uint8

const (
	// unreadable stands in for a value whose problem is already reported.
	unreadable kind = iota
	null
	boolean
	integer
	float
	text
	list
	mapping
)

func (k kind) String() string {
	return [...]string{"unreadable", "null", "a boolean", "an integer", "a float", "a string", "a list", "a mapping"}[k]
}

// A value is a node of a manifest. Trees share nodes, so none is ever changed.
type value struct {
	kind kind
	// line is 0 for a value that came from no file.
	line int
	// text is a string's content, or the spelling of a null, boolean or integer.
	text    string
	float   float64
	items   []*value
	entries []entry
}

type entry struct {
	key   string
	line  int
	value *value
}

func textValue(s string) *value { return &value{kind: text, text: s} }

func floatValue(f float64) *value { return &value{kind: float, float: f} }

func nullValue() *value { return &value{kind: null, text: "null"} }

func boolValue(b bool) *value { return &value{kind: boolean, text: strconv.FormatBool(b)} }

func (v *value) is(k kind) bool { return v != nil && v.kind == k }

func (v *value) index(key string) int {
	if v == nil {
		return -1
	}
	return slices.IndexFunc(v.entries, func(e entry) bool { return e.key == key })
}

// get returns nil if v is nil or lacks the key.
func (v *value) get(key string) *value {
	if i := v.index(key); i >= 0 {
		return v.entries[i].value
	}
	return nil
}

// textAt returns the string under key, or "" if there is none.
func (v *value) textAt(key string) string {
	if child := v.get(key); child.is(text) {
		return child.text
	}
	return ""
}

// with returns a copy of a mapping, or of nothing, in which key holds child.
// A nil child removes the key.
func (v *value) with(key string, child *value) *value {
	changed := &value{kind: mapping}
	if v != nil {
		changed.entries = slices.Clone(v.entries)
	}
	switch i := v.index(key); {
	case i >= 0 && child == nil:
		changed.entries = slices.Delete(changed.entries, i, i+1)
	case i >= 0:
		changed.entries[i].value = child
	case child != nil:
		changed.entries = append(changed.entries, entry{key: key, value: child})
	}
	return changed
}

// sorted returns v with the keys of every mapping in byte order.
func (v *value) sorted() *value {
	if len(v.items)+len(v.entries) == 0 {
		return v
	}
	s := &value{kind: v.kind, items: slices.Clone(v.items), entries: slices.Clone(v.entries)}
	for i, item := range s.items {
		s.items[i] = item.sorted()
	}
	for i, e := range s.entries {
		s.entries[i].value = e.value.sorted()
	}
	slices.SortFunc(s.entries, func(a, b entry) int { return strings.Compare(a.key, b.key) })
	return s
}

// rounded returns the float nearest to a number, which may be infinite.
func (v *value) rounded() float64 {
	if v.kind == float {
		return v.float
	}
	f, _ := strconv.ParseFloat(v.text, 64)
	return f
}
