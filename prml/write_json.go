package prml

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"
	"strings"
)

// Number spells a finite float as the reference's JSON does: 0.9, 90.0, 1e-05.
// No spelling can be taken for an integer.
func Number(f float64) json.Number {
	if size := math.Abs(f); size != 0 && (size < 1e-4 || size >= 1e16) {
		return json.Number(strconv.FormatFloat(f, 'e', -1, 64))
	}
	s := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(s, ".") {
		s += ".0"
	}
	return json.Number(s)
}

// appendJSON writes a valid tree compactly, with its keys in their order.
func appendJSON(out []byte, v *value) []byte {
	switch v.kind {
	case text:
		return appendJSONString(out, v.text)
	case float:
		return append(out, Number(v.float)...)
	case list:
		out = append(out, '[')
		for i, item := range v.items {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendJSON(out, item)
		}
		return append(out, ']')
	case mapping:
		out = append(out, '{')
		for i, e := range v.entries {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendJSON(append(appendJSONString(out, e.key), ':'), e.value)
		}
		return append(out, '}')
	}
	return append(out, v.text...)
}

// appendJSONString relies on a valid string's holding no control character.
func appendJSONString(out []byte, s string) []byte {
	out = append(out, '"')
	for _, b := range []byte(s) {
		if b == '"' || b == '\\' {
			out = append(out, '\\')
		}
		out = append(out, b)
	}
	return append(out, '"')
}

func readableJSON(root *value) []byte {
	var out bytes.Buffer
	_ = json.Indent(&out, appendJSON(nil, root), "", "  ") // fails only on malformed JSON
	return append(out.Bytes(), '\n')
}
