package prml

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"
)

const (
	version01 = "prml/0.1"
	version02 = "prml/0.2"
	linkKey   = "attestation_uri"
)

var createdAtShape = lazily(strings.ReplaceAll(`^\d{4}-\d\d-\d\d[Tt]\d\d:\d\d:\d\d(\.\d+)?([Zz]|[-+]\d\d:\d\d)$`, `\d`, `\p{Nd}`))

// A rule checks one value, and reports what is wrong with it.
type rule func(r *report, v *value)

type field struct {
	key string
	// example is what to add if the field is missing, and "" if it is optional.
	example string
	rule    rule
}

func manifestRule() rule {
	anyText := textThat(func(string) bool { return true }, "")
	name := textThat(func(s string) bool { return s != "" }, "a name, not empty")
	return closedMapping(
		field{"version", version01, oneOf(version01, version02)},
		field{"claim_id", "a version 7 UUID", textThat(isUUIDv7, "a version 7 UUID, such as init makes")},
		field{"created_at", `"2027-01-31T12:00:00Z"`, textThat(isCreatedAt, `a time such as "2027-01-31T12:00:00Z"`)},
		field{"metric", "accuracy", lengthBetween(1, 256)},
		field{"comparator", `">="`, comparatorRule},
		field{"threshold", "0.9", thresholdRule},
		field{"dataset", "a mapping with id and hash", closedMapping(
			field{"id", "the dataset's name", name},
			field{"hash", "the dataset's SHA-256", textThat(isDigest, "64 lowercase hex chars, the dataset's SHA-256")},
			field{"uri", "", anyText})},
		field{"seed", "42, or null", seedRule},
		field{"producer", "a mapping with id", closedMapping(
			field{"id", "your organisation or domain", name},
			field{"signature", "", anyText})},
		field{"model", "", openMapping(field{"id", "", anyText}, field{"hash", "", anyText}, field{"uri", "", anyText})},
		field{"metric_args", "", openMapping()},
		field{"code", "", openMapping()},
		field{"compute_envelope", "", openMapping()},
		field{"prior_hash", "", priorHashRule},
		field{"notes", "", lengthBetween(0, 4096)},
		field{linkKey, "", anyText},
	)
}

func (r *report) apply(check rule, v *value) {
	if v.kind != unreadable {
		check(r, v)
	}
}

// openMapping allows keys beside the given ones.
func openMapping(fields ...field) rule {
	return func(r *report, v *value) {
		if v.kind != mapping {
			r.add(v.line, "%s must be a mapping, not %s; write it as keys with values", r.path, v.kind)
			return
		}
		for _, f := range fields {
			r.enter(f.key)
			if child := v.get(f.key); child != nil {
				r.apply(f.rule, child)
			} else if f.example != "" {
				r.add(v.line, "missing required field: %s; add it, with a value such as %s", r.path, f.example)
			}
			r.leave()
		}
	}
}

func closedMapping(fields ...field) rule {
	return func(r *report, v *value) {
		openMapping(fields...)(r, v)
		for _, e := range v.entries {
			if !slices.ContainsFunc(fields, func(f field) bool { return f.key == e.key }) {
				r.enter(e.key)
				r.add(e.line, "unknown field %s; mend its spelling, or move it under metric_args, model, code or compute_envelope", r.path)
				r.leave()
			}
		}
	}
}

func textThat(holds func(string) bool, wanted string) rule {
	return func(r *report, v *value) {
		switch v.kind {
		case text:
			if !holds(v.text) {
				r.add(v.line, "%s must be %s; replace %s", r.path, wanted, excerpt(v.text))
			}
		case null:
			r.add(v.line, "%s must be a string, not null; give it a value", r.path)
		default:
			r.add(v.line, "%s must be a string, not %s; quote it", r.path, v.kind)
		}
	}
}

func oneOf(allowed ...string) rule {
	return textThat(func(s string) bool { return slices.Contains(allowed, s) }, "one of "+strings.Join(allowed, ", "))
}

func lengthBetween(least, most int) rule {
	return textThat(func(s string) bool {
		length := utf8.RuneCountInString(s)
		return least <= length && length <= most
	}, strconv.Itoa(least)+" to "+strconv.Itoa(most)+" characters long")
}

func comparatorRule(r *report, v *value) {
	if v.kind == text && v.text == "" {
		r.add(v.line, `comparator is empty, which is how YAML reads a bare >; quote comparator, as in ">"`)
		return
	}
	oneOf(">=", ">", "<=", "<", "==")(r, v)
}

func thresholdRule(r *report, v *value) {
	switch {
	case v.kind != integer && v.kind != float:
		r.add(v.line, "threshold must be a finite number, not %s; write one such as 0.9, without quotes", v.kind)
	case v.kind == integer && math.IsInf(v.rounded(), 0):
		r.add(v.line, "threshold must be a finite number; write one below 1e308")
	}
}

func seedRule(r *report, v *value) {
	if v.kind != integer && v.kind != null {
		r.add(v.line, "seed must be an integer or null, not %s; write one such as 42, without quotes or a point", v.kind)
	} else if _, err := strconv.ParseUint(v.text, 10, 64); err != nil && v.kind == integer {
		r.add(v.line, "seed must be a non-negative 64-bit integer; choose one from 0 to %d", uint64(math.MaxUint64))
	}
}

func priorHashRule(r *report, v *value) {
	if v.kind != text || !isDigest(strings.ToLower(v.text)) {
		r.add(v.line, "prior_hash must be 64 hex characters; give the hash of the amended manifest in quotes, or remove the key")
	}
}

func isDigest(s string) bool { return len(s) == 64 && strings.Trim(s, "0123456789abcdef") == "" }

func isUUIDv7(s string) bool {
	id, err := uuid.Parse(s)
	// Parse also takes forms without hyphens or with braces.
	return err == nil && len(s) == 36 && id.Version() == 7 && id.Variant() == uuid.RFC4122
}

// isCreatedAt checks the shape alone, and takes any script's digits, as the
// reference does. The usual spelling needs no pattern.
func isCreatedAt(s string) bool { return isLockTime(s) || createdAtShape().MatchString(s) }
