package pyjson

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text returns what Python's str makes of the value.
func (v Value) Text() string {
	if v.Kind() == String {
		return v.Str()
	}
	return string(v.appendRepr(nil))
}

// AppendText appends Text as a JSON string. A string keeps its escapes, so that
// a lone surrogate is still refused when the result is made canonical.
func (v Value) AppendText(dst []byte) []byte {
	if v.Kind() == String {
		return append(dst, v.Raw()...)
	}
	return AppendQuoted(dst, v.Text())
}

func (v Value) appendRepr(dst []byte) []byte {
	switch v.Kind() {
	case Bool:
		if v.Truthy() {
			return append(dst, "True"...)
		}
		return append(dst, "False"...)
	case Number:
		if !v.isInteger() {
			return append(dst, FloatText(v.double())...)
		} else if !v.Truthy() {
			return append(dst, '0')
		}
		return append(dst, v.Raw()...)
	case String:
		return v.appendStringRepr(dst)
	case Array:
		dst = append(dst, '[')
		for item := range v.Items() {
			if item.index > v.index+1 {
				dst = append(dst, ", "...)
			}
			dst = item.appendRepr(dst)
		}
		return append(dst, ']')
	case Object:
		dst = append(dst, '{')
		for i, member := range v.Dict() {
			if i > 0 {
				dst = append(dst, ", "...)
			}
			dst = member.Value.appendRepr(append(member.Key.appendStringRepr(dst), ": "...))
		}
		return append(dst, '}')
	default:
		return append(dst, "None"...)
	}
}

// A Member is a key of an object, and its value.
type Member struct{ Key, Value Value }

// Dict returns an object's members as Python holds them: a repeated key keeps
// its first place and its last value.
func (v Value) Dict() []Member {
	var members []Member
	places := map[string]int{}
	for key, value := range v.Members() {
		name := key.Str()
		if place, seen := places[name]; seen {
			members[place].Value = value
			continue
		}
		places[name] = len(members)
		members = append(members, Member{key, value})
	}
	return members
}

// FloatText returns what Python's str makes of a float.
func FloatText(f float64) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.FormatFloat(f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', -1, 64) + ".0"
	default:
		return strconv.FormatFloat(f, 'f', -1, 64)
	}
}

func (v Value) appendStringRepr(dst []byte) []byte {
	quote := '\''
	if s := v.Str(); strings.Contains(s, "'") && !strings.Contains(s, `"`) {
		quote = '"'
	}
	dst = append(dst, byte(quote))
	for inner := v.Inner(); len(inner) > 0; {
		r, size := utf8.DecodeRune(inner)
		if r == '\\' {
			r, size = decodeEscape(inner)
		}
		inner = inner[size:]
		switch {
		case r == quote || r == '\\':
			dst = append(dst, '\\', byte(r))
		case r == '\n' || r == '\r' || r == '\t':
			dst = appendRune(dst, r)
		case unicode.IsPrint(r):
			dst = utf8.AppendRune(dst, r)
		case r <= 0xFF:
			dst = fmt.Appendf(dst, `\x%02x`, r)
		case r <= 0xFFFF:
			dst = fmt.Appendf(dst, `\u%04x`, r)
		default:
			dst = fmt.Appendf(dst, `\U%08x`, r)
		}
	}
	return append(dst, byte(quote))
}
