package pyjson

import (
	"bytes"
	"unicode/utf16"
	"unicode/utf8"
)

// hex4 returns the value of four hex digits, or -1.
func hex4(b []byte) (r rune) {
	if len(b) < 4 {
		return -1
	}
	for _, c := range b[:4] {
		switch {
		case c-'0' <= 9:
			r = r<<4 | rune(c-'0')
		case (c|0x20)-'a' <= 5:
			r = r<<4 | rune((c|0x20)-'a'+10)
		default:
			return -1
		}
	}
	return r
}

// decodeEscape reads the well-formed escape that starts b. A surrogate without
// its partner is returned as it is.
func decodeEscape(b []byte) (r rune, size int) {
	switch b[1] {
	case 'b':
		return '\b', 2
	case 'f':
		return '\f', 2
	case 'n':
		return '\n', 2
	case 'r':
		return '\r', 2
	case 't':
		return '\t', 2
	case 'u':
		r = hex4(b[2:])
		if utf16.IsSurrogate(r) && len(b) >= 12 && b[6] == '\\' && b[7] == 'u' {
			if pair := utf16.DecodeRune(r, hex4(b[8:])); pair != utf8.RuneError {
				return pair, 12
			}
		}
		return r, 6
	default:
		return rune(b[1]), 2
	}
}

// unescape decodes the inside of a string. A lone surrogate becomes U+FFFD.
func unescape(inner []byte) []byte {
	out := make([]byte, 0, len(inner))
	for {
		i := bytes.IndexByte(inner, '\\')
		if i < 0 {
			return append(out, inner...)
		}
		r, size := decodeEscape(inner[i:])
		out = utf8.AppendRune(append(out, inner[:i]...), r)
		inner = inner[i+size:]
	}
}

// appendRune appends a character as RFC 8785 writes it inside a string.
func appendRune(dst []byte, r rune) []byte {
	const hex = "0123456789abcdef"
	switch {
	case r == '"' || r == '\\':
		return append(dst, '\\', byte(r))
	case r >= ' ':
		return utf8.AppendRune(dst, r)
	case r >= '\b' && r <= '\r' && r != '\v':
		return append(dst, '\\', "btn fr"[r-'\b'])
	default:
		return append(dst, '\\', 'u', '0', '0', hex[r>>4], hex[r&15])
	}
}

// AppendQuoted appends s as a JSON string.
func AppendQuoted(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for _, r := range s {
		dst = appendRune(dst, r)
	}
	return append(dst, '"')
}
