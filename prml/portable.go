package prml

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// checkPortable applies the rules that hold at every depth. They keep out what
// implementations would write differently.
func (r *report) checkPortable(v *value) {
	switch v.kind {
	case text:
		r.checkText(v.text, v.line, "")
	case float:
		if !finite(v.float) {
			r.add(v.line, "%s must be a finite number, and this number is not a finite float64; write a smaller one, or quote it if it is text", r.path)
		}
	case list:
		for _, item := range v.items {
			if item.kind == list {
				r.add(item.line, "%s has a sequence inside a sequence; put the inner one under a key", r.path)
			}
			r.checkPortable(item)
		}
	case mapping:
		for _, e := range v.entries {
			r.enter(e.key)
			r.checkText(e.key, e.line, "the key ")
			r.checkPortable(e.value)
			r.leave()
		}
	}
}

func (r *report) checkText(s string, line int, role string) {
	if at := strings.IndexFunc(s, nonPortable); at >= 0 {
		mend := "remove it"
		if s[at] == '\n' {
			mend = "keep the text to one line, or wrap it under >- with no blank line"
		}
		r.add(line, "%s%s holds the control / non-portable character %U; %s", role, r.path, []rune(s[at:])[0], mend)
	}
	if !utf8.ValidString(s) {
		r.add(line, "%s%s is not UTF-8; retype it", role, r.path)
	} else if !norm.NFC.IsNormalString(s) {
		r.add(line, "%s%s is not in Unicode NFC; retype its accents as composed characters", role, r.path)
	}
}

func nonPortable(c rune) bool {
	switch c {
	case 0x2028, 0x2029, 0xfeff, 0xfffe, 0xffff, unicode.MaxRune:
		return true
	}
	return unicode.IsControl(c)
}

func finite(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }
