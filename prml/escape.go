package prml

import (
	"fmt"
	"strconv"
	"unicode"
	"unicode/utf16"
)

// escapePattern matches, in order of preference, a surrogate pair, half of
// one, and any other escape.
var escapePattern = lazily(`\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}|\\u[dD][89a-fA-F][[:xdigit:]]{2}|\\(?s:.)`)

// respellEscapes rewrites the two JSON escapes that YAML 1.1 lacks, \/ and
// surrogate pairs, in double-quoted text. A lone surrogate becomes U+FFFD and
// makes whole false.
func respellEscapes(quoted string) (respelled string, whole bool) {
	const half = len(`\ud83d`)
	whole = true
	respelled = escapePattern().ReplaceAllStringFunc(quoted, func(escape string) string {
		switch {
		case escape == `\/`:
			return "/"
		case len(escape) == half:
			whole = false
			return string(unicode.ReplacementChar)
		case len(escape) == 2*half:
			high, _ := strconv.ParseUint(escape[2:half], 16, 16)
			low, _ := strconv.ParseUint(escape[half+2:], 16, 16)
			return fmt.Sprintf(`\U%08x`, utf16.DecodeRune(rune(high), rune(low)))
		}
		return escape
	})
	return respelled, whole
}

func (r *report) loneSurrogate(line int) {
	r.add(line, `a \u escape is a lone surrogate, which is half a character; write the character itself`)
}
