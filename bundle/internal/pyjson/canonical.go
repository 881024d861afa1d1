package pyjson

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode/utf16"
)

// AppendCanonical appends the value in the form of RFC 8785. It refuses what
// that has no form for: repeated keys, lone surrogates and numbers that are
// not finite doubles.
func (v Value) AppendCanonical(dst []byte) (_ []byte, err error) {
	switch v.Kind() {
	case String:
		return v.appendString(dst)
	case Number:
		return v.appendNumber(dst)
	case Object:
		return v.appendObject(dst)
	case Array:
		dst = append(dst, '[')
		for item := range v.Items() {
			if item.index > v.index+1 {
				dst = append(dst, ',')
			}
			if dst, err = item.AppendCanonical(dst); err != nil {
				return nil, err
			}
		}
		return append(dst, ']'), nil
	default:
		return append(dst, v.Raw()...), nil
	}
}

func (v Value) appendObject(dst []byte) ([]byte, error) {
	p, base := v.p, len(v.p.sorting)
	defer func() { p.sorting = p.sorting[:base] }()
	keys, err := v.sortedKeys()
	if err != nil {
		return nil, err
	}
	dst = append(dst, '{')
	for i, key := range keys {
		if i > 0 {
			dst = append(dst, ',')
		}
		if dst, err = (Value{p, key.index}).appendString(dst); err != nil {
			return nil, err
		}
		if dst, err = (Value{p, key.index + 1}).AppendCanonical(append(dst, ':')); err != nil {
			return nil, err
		}
	}
	return append(dst, '}'), nil
}

type sortKey struct {
	name  []byte
	index uint32
}

// sortedKeys pushes an object's keys on the parser's stack, for the caller to pop.
func (v Value) sortedKeys() ([]sortKey, error) {
	p, base := v.p, len(v.p.sorting)
	for key := range v.Members() {
		p.sorting = append(p.sorting, sortKey{key.unescaped(), key.index})
	}
	keys := p.sorting[base:]
	slices.SortFunc(keys, compareUTF16)
	for i := 1; i < len(keys); i++ {
		if bytes.Equal(keys[i-1].name, keys[i].name) {
			return nil, repeatedKey(keys[i].name)
		}
	}
	return keys, nil
}

// compareUTF16 orders UTF-8 keys by their UTF-16 code units. That is byte
// order, except that U+E000 to U+FFFF (lead bytes EE and EF) come last.
func compareUTF16(a, b sortKey) int {
	rank := func(c byte) int {
		if c&^1 == 0xEE {
			return int(c) + 0x100
		}
		return int(c)
	}
	for i := range min(len(a.name), len(b.name)) {
		if a.name[i] != b.name[i] {
			return rank(a.name[i]) - rank(b.name[i])
		}
	}
	return len(a.name) - len(b.name)
}

func (v Value) appendString(dst []byte) ([]byte, error) {
	raw := v.Raw()
	for v.token().escaped {
		i := bytes.IndexByte(raw, '\\')
		if i < 0 {
			break
		}
		r, size := decodeEscape(raw[i:])
		if utf16.IsSurrogate(r) {
			return nil, fmt.Errorf("%s is half of a character and cannot be hashed; mend or remove it", raw[i:i+size])
		}
		dst = appendRune(append(dst, raw[:i]...), r)
		raw = raw[i+size:]
	}
	return append(dst, raw...), nil
}

func (v Value) appendNumber(dst []byte) ([]byte, error) {
	if short, ok := shortDecimal(v.Raw()); ok {
		return append(dst, short...), nil
	}
	f, ok := v.Float()
	switch size := math.Abs(f); {
	case !ok:
		return nil, fmt.Errorf("%.30s is not a finite number and cannot be hashed; write null or a string", v.Raw())
	case f == 0:
		return append(dst, '0'), nil
	case size >= 1e-6 && size < 1e21:
		return strconv.AppendFloat(dst, f, 'f', -1, 64), nil
	}
	dst = strconv.AppendFloat(dst, f, 'e', -1, 64)
	if n := len(dst); dst[n-4] == 'e' && dst[n-2] == '0' { // JavaScript does not pad an exponent
		dst = append(dst[:n-2], dst[n-1])
	}
	return dst, nil
}

// shortDecimal spares most numbers a conversion: up to 15 digits survive a
// double unchanged, so only trailing zeros have to go.
func shortDecimal(raw []byte) ([]byte, bool) {
	if len(raw) > 15 {
		return nil, false
	}
	fraction := false
	for _, c := range raw {
		if c > '9' {
			return nil, false
		}
		fraction = fraction || c == '.'
	}
	if fraction {
		raw = bytes.TrimSuffix(bytes.TrimRight(raw, "0"), []byte("."))
	}
	return raw, string(raw) != "-0" && !bytes.HasPrefix(bytes.TrimPrefix(raw, []byte("-")), []byte("0.000000"))
}
