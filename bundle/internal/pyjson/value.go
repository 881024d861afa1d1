package pyjson

import (
	"bytes"
	"fmt"
	"iter"
	"math"
	"strconv"
	"strings"
)

// A Value is a part of a parsed document. The zero Value is missing, and every
// method accepts it, so lookups chain.
type Value struct {
	p     *Parser
	index uint32
}

var missing token

func (v Value) token() *token {
	if v.p == nil {
		return &missing
	}
	return &v.p.tokens[v.index]
}

// Kind returns the value's type.
func (v Value) Kind() Kind { return v.token().kind }

// Set reports whether the value is neither missing nor null.
func (v Value) Set() bool { return v.Kind() > Null }

// Raw returns the value as it was written, and null for a missing one.
func (v Value) Raw() []byte {
	if v.p == nil {
		return []byte("null")
	}
	t := v.token()
	return v.p.data[t.start:t.end:t.end]
}

// Inner returns what lies between a string's quotes, escapes and all.
func (v Value) Inner() []byte {
	t := v.token()
	if t.kind != String {
		return nil
	}
	return v.p.data[t.start+1 : t.end-1]
}

func (v Value) unescaped() []byte {
	if !v.token().escaped {
		return v.Inner()
	}
	return unescape(v.Inner())
}

// Str returns a string's characters, and "" for any other kind.
func (v Value) Str() string { return string(v.unescaped()) }

// Is reports whether the value is this string.
func (v Value) Is(s string) bool { return v.Kind() == String && string(v.unescaped()) == s }

// Float returns a finite number.
func (v Value) Float() (float64, bool) {
	if v.Kind() != Number {
		return 0, false
	}
	f := v.double()
	return f, !math.IsNaN(f) && !math.IsInf(f, 0)
}

func (v Value) double() float64 {
	f, _ := strconv.ParseFloat(string(v.Raw()), 64) // what is out of range is an infinity, as in Python
	return f
}

// Numeric is Float, with true as 1 and false as 0.
func (v Value) Numeric() (float64, bool) {
	switch {
	case v.Kind() != Bool:
		return v.Float()
	case v.Truthy():
		return 1, true
	default:
		return 0, true
	}
}

// Int returns a whole number that a double holds exactly.
func (v Value) Int() (int, bool) {
	f, ok := v.Float()
	return int(f), ok && math.Abs(f) <= 1<<53 && float64(int(f)) == f
}

// Truthy reports whether Python takes the value for true.
func (v Value) Truthy() bool {
	switch t := v.token(); t.kind {
	case Bool:
		return v.Raw()[0] == 't'
	case Number:
		return v.double() != 0
	case String:
		return len(v.Inner()) > 0
	case Array, Object:
		return t.next > v.index+1
	default:
		return false
	}
}

// Or is Python's or.
func (v Value) Or(other Value) Value {
	if v.Truthy() {
		return v
	}
	return other
}

// Items yields an array's elements.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if t := v.token(); t.kind == Array {
			for i := v.index + 1; i < t.next; i = v.p.tokens[i].next {
				if !yield(Value{v.p, i}) {
					return
				}
			}
		}
	}
}

// First returns an array's first element.
func (v Value) First() Value {
	for item := range v.Items() {
		return item
	}
	return Value{}
}

// Members yields an object's keys and values in the order of the file.
func (v Value) Members() iter.Seq2[Value, Value] {
	return func(yield func(key, value Value) bool) {
		if t := v.token(); t.kind == Object {
			for i := v.index + 1; i < t.next; i = v.p.tokens[i+1].next {
				if !yield(Value{v.p, i}, Value{v.p, i + 1}) {
					return
				}
			}
		}
	}
}

// Get follows a path of keys. Of a repeated key it takes the last, as Python does.
func (v Value) Get(path ...string) Value {
	for _, name := range path {
		var found Value
		for key, value := range v.Members() {
			if key.Is(name) {
				found = value
			}
		}
		v = found
	}
	return v
}

// Field returns the Numeric under a key, or else under a path of keys joined by dots.
func (v Value) Field(name string) (float64, error) {
	field := v.Get(name)
	if field.Kind() == Missing {
		field = v
		for key := range strings.SplitSeq(name, ".") {
			field = field.Get(key)
		}
	}
	if field.Kind() == Missing {
		return 0, fmt.Errorf("there is no field %q; a mean needs it in every sample", name)
	}
	value, ok := field.Numeric()
	if !ok {
		return 0, fmt.Errorf("the field %q is %.40q; a mean needs a number, true or false", name, field.Raw())
	}
	return value, nil
}

// Unique returns an error if an object repeats one of its own keys.
func (v Value) Unique() error {
	if v.Kind() != Object {
		return nil
	}
	base := len(v.p.sorting)
	_, err := v.sortedKeys()
	v.p.sorting = v.p.sorting[:base]
	return err
}

// MarshalJSON returns the canonical form.
func (v Value) MarshalJSON() ([]byte, error) { return v.AppendCanonical(nil) }

func (v Value) isInteger() bool { return !bytes.ContainsAny(v.Raw(), ".eENI") }

func repeatedKey(key []byte) error {
	return fmt.Errorf("the key %.60q appears twice in one object; keep one of them", key)
}
