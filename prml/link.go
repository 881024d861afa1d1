package prml

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// AttestationURI returns the link to a validation record, from metric_args or
// else from the top level. It is "" if there is none.
func (m *Manifest) AttestationURI() string {
	return cmp.Or(m.root.get("metric_args").textAt(linkKey), m.root.textAt(linkKey))
}

// TopLevelLink reports whether m has attestation_uri at its top level, which
// the reference refuses.
func (m *Manifest) TopLevelLink() bool { return m.root.get(linkKey) != nil }

// Link returns an amendment of m whose metric_args.attestation_uri is uri, in
// place of any link that m has. It is dated at, or just after m if that is later.
func (m *Manifest) Link(uri string, at time.Time) (*Manifest, error) {
	args := m.root.get("metric_args")
	if uri == "" {
		return nil, errors.New("the link is empty; give the record's URI")
	}
	if old := args.get(linkKey); old != nil && old.kind != text {
		return nil, fmt.Errorf("metric_args.%s is %s, which a link would overwrite; rename it in an amendment", linkKey, old.kind)
	}
	created, err := m.created()
	if err != nil {
		return nil, err
	}
	if earliest := created.Add(time.Second); at.Before(earliest) {
		at = earliest
	}
	return new(report).manifest(m.root.
		with(linkKey, nil).
		with("created_at", textValue(at.UTC().Format(lockTimeLayout))).
		with("prior_hash", textValue(m.HexHash())).
		with("metric_args", args.with(linkKey, textValue(uri))))
}

// Links returns nil if m is original, or is original with only a link added.
// Otherwise its error names each field that moved.
//
// An amendment, whose prior_hash is original's hash, may set a link in either
// place and move created_at forwards. Any other manifest may only add a
// top-level link.
func (m *Manifest) Links(original *Manifest) error {
	if m.hash == original.hash {
		return nil
	}
	was, now := withCanonicalThreshold(original.root), withCanonicalThreshold(m.root)
	switch {
	case m.AttestationURI() == "":
	case m.amends(original):
		now = now.with("prior_hash", was.get("prior_hash")).with(linkKey, was.get(linkKey))
		if !m.precedes(original) {
			now = now.with("created_at", was.get("created_at"))
		}
		now = now.with("metric_args", unlinked(now.get("metric_args"), was.get("metric_args")))
	case !original.TopLevelLink():
		now = now.with(linkKey, nil)
	}
	moved := differences(nil, was, now)
	if len(moved) == 0 {
		return nil
	}
	if len(moved) > maxProblems {
		moved = append(moved[:maxProblems], fmt.Sprintf("and %d more", len(moved)-maxProblems))
	}
	return fmt.Errorf("the manifest differs from the original by more than a link: %s", strings.Join(moved, "; "))
}

// priorHash is PriorHash as it was hashed, whatever a caller has set that to.
func (m *Manifest) priorHash() string { return m.root.textAt("prior_hash") }

func (m *Manifest) amends(prior *Manifest) bool {
	return strings.EqualFold(m.priorHash(), prior.HexHash())
}

// precedes is also true if the two cannot be ordered.
func (m *Manifest) precedes(other *Manifest) bool {
	mine, myErr := m.created()
	theirs, theirErr := other.created()
	return myErr != nil || theirErr != nil || mine.Before(theirs)
}

// unlinked returns metric_args with its link put back as it was in the original.
func unlinked(args, original *value) *value {
	old := original.get(linkKey)
	if !args.get(linkKey).is(text) || old != nil && old.kind != text {
		return args
	}
	if args = args.with(linkKey, old); len(args.entries) == 0 && original == nil {
		return nil
	}
	return args
}

// differences describes each field that is not the same in two trees.
func differences(path fieldPath, was, now *value) []string {
	if (was == nil || was.kind == mapping) && (now == nil || now.kind == mapping) {
		if moved := entryDifferences(path, was, now); len(moved) > 0 {
			return moved
		}
	}
	before, after := spelled(was), spelled(now)
	if before == after {
		return nil
	}
	return []string{fmt.Sprintf("%s was %.80s and is %.80s", path, before, after)}
}

func entryDifferences(path fieldPath, was, now *value) []string {
	var keys, moved []string
	sides := [2]map[string]*value{{}, {}}
	for i, side := range []*value{was, now} {
		for _, e := range cmp.Or(side, &value{}).entries {
			sides[i][e.key] = e.value
			keys = append(keys, e.key)
		}
	}
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		moved = append(moved, differences(append(path, key), sides[0][key], sides[1][key])...)
	}
	return moved
}

func spelled(v *value) string {
	if v == nil {
		return "absent"
	}
	return string(appendJSON(nil, v.sorted()))
}
