package prml

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// maxDigits is the longest integer that Python reads or writes.
const maxDigits = 4300

// lazily puts off compiling a pattern, so that start-up does not pay for it.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	jsonNumber   = lazily(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)
	yaml11Number = lazily(`^([-+]?(0b[01_]+|0x[[:xdigit:]_]+|0[0-7_]*|[1-9][\d_]*(:[0-5]?\d)*|\d[\d_]*(:[0-5]?\d)+\.[\d_]*)` +
		`|([-+]?\d[\d_]*\.|\.\d)[\d_]*([eE][-+]\d+)?)$`)
	yaml12Number = lazily(`^([-+]?0o[0-7]+|([-+]?\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?)$`)
	timestamp    = lazily(`^\d{4}-(\d\d-\d\d|\d\d?-\d\d?([Tt]|[ \t]+)\d\d?:\d\d:\d\d(\.\d*)?([ \t]*(Z|[-+]\d\d?(:\d\d)?))?)$`)
)

// startsLikeNumber rules most text out before any pattern is tried.
func startsLikeNumber(s string) bool { return s != "" && strings.IndexByte("0123456789+-.", s[0]) >= 0 }

func nonFinite(s string) bool {
	switch s {
	case ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF", "-.inf", "-.Inf", "-.INF", ".nan", ".NaN", ".NAN":
		return true
	}
	return false
}

// unquoted gives a bare YAML scalar its type. PRML refuses every spelling on
// whose type YAML versions disagree.
func (r *report) unquoted(s string, line int) *value {
	switch s {
	case "", "~", "null", "Null", "NULL":
		return nullValue()
	case "true", "True", "TRUE":
		return boolValue(true)
	case "false", "False", "FALSE":
		return boolValue(false)
	}
	switch {
	case !startsLikeNumber(s):
	case jsonNumber().MatchString(s):
		return r.number(s, line)
	case nonFinite(s):
		return floatValue(math.NaN()) // validation refuses all three alike
	case yaml11Number().MatchString(s) || yaml12Number().MatchString(s):
		return r.add(line, "%s is not a JSON number spelling; write it like 10 or 0.5, or quote it in %s if it is text", excerpt(s), r.path)
	case timestamp().MatchString(s):
		return r.add(line, "%s is an unquoted timestamp; quote %s", excerpt(s), r.path)
	}
	return textValue(s)
}

// number reads a number in JSON's spelling.
func (r *report) number(s string, line int) *value {
	switch {
	case strings.ContainsAny(s, ".eE"):
		f, _ := strconv.ParseFloat(s, 64) // validation refuses an overflow's infinity
		return floatValue(f)
	case len(strings.TrimPrefix(s, "-")) > maxDigits:
		return r.add(line, "%s has more than %d digits; quote it", r.path, maxDigits)
	case s == "-0":
		s = "0"
	}
	return &value{kind: integer, text: s}
}
