package prml

import (
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// tagged reads a scalar whose tag forces its type, by the rules of YAML 1.1.
func (r *report) tagged(tag, s string, line int) *value {
	switch tag {
	case "!!str":
		return textValue(s)
	case "!!null":
		return nullValue()
	case "!!bool":
		switch strings.ToLower(s) {
		case "true", "yes", "on":
			return boolValue(true)
		case "false", "no", "off":
			return boolValue(false)
		}
	case "!!int":
		if n, ok := taggedInteger(s); ok {
			return r.number(n.String(), line)
		}
	case "!!float":
		if f, ok := taggedFloat(s); ok {
			return floatValue(f)
		}
	default:
		return r.badTag(tag, line)
	}
	return r.add(line, "%s cannot be read as %s; mend %s, or remove the tag", excerpt(s), tag, r.path)
}

func (r *report) badTag(tag string, line int) *value {
	return r.add(line, "unknown tag %s for this kind of value; remove it from %s, or quote the text", excerpt(tag), r.path)
}

// unsigned drops a number's sign and digit separators.
func unsigned(s string) (digits string, negative bool) {
	s = strings.ReplaceAll(s, "_", "")
	if digits, negative = strings.CutPrefix(s, "-"); negative {
		return digits, true
	}
	return strings.TrimPrefix(s, "+"), false
}

func taggedInteger(s string) (*big.Int, bool) {
	digits, negative := unsigned(s)
	// No base needs more than four digits for a decimal one.
	if len(digits) > 4*maxDigits {
		return nil, false
	}
	base, places := 10, strings.Split(digits, ":")
	if strings.HasPrefix(digits, "0") {
		base, places = 0, []string{digits} // the prefix picks the base
	}
	n := new(big.Int)
	for _, place := range places {
		part, ok := new(big.Int).SetString(strings.TrimSpace(place), base)
		if !ok {
			return nil, false
		}
		n.Mul(n, big.NewInt(60)).Add(n, part)
	}
	if negative {
		n.Neg(n)
	}
	return n, true
}

func taggedFloat(s string) (float64, bool) {
	digits, negative := unsigned(s)
	sum, weight := 0.0, 1.0
	for _, place := range slices.Backward(strings.Split(digits, ":")) {
		part, err := strconv.ParseFloat(strings.TrimSpace(place), 64)
		if err != nil || strings.ContainsAny(place, "xX") {
			return 0, false
		}
		// The conversion forbids a fused multiply-add, which rounds otherwise.
		sum += float64(part * weight)
		weight *= 60
	}
	if negative {
		sum = -sum
	}
	return sum, true
}
