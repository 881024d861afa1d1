package harmony

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"example.org/valid/chain"
)

var (
	// ErrUnsupported means that a record does not follow from the evidence.
	ErrUnsupported = errors.New("the record does not follow from the evidence")
	// ErrPremature means that a partial record follows from the evidence, but
	// the verdicts that it lacks may still come.
	ErrPremature = errors.New("the record is partial, and the round is still open")
)

// Results returns the records that a node writes at this time, the fullest
// first. There is more than one only if somebody provably cheated.
func (r *Round) Results(now chain.Time) []*Result {
	if !r.isMajority(len(r.byKind[KindReveal])) && r.pulse() == nil {
		return nil
	}
	var candidates []*Result
	for panel, c := range r.counts() {
		if !c.exhausted && r.clock(now) < r.terms.RevealBy {
			continue
		}
		if result := r.resultOf(panel); result != nil {
			candidates = append(candidates, result)
		}
	}
	slices.SortStableFunc(candidates, func(a, b *Result) int { return cmp.Compare(len(b.Verdicts), len(a.Verdicts)) })
	var results []*Result
	for _, candidate := range candidates {
		if !slices.ContainsFunc(results, func(fuller *Result) bool { return fuller.covers(candidate) }) {
			results = append(results, candidate)
		}
	}
	return results
}

// resultOf returns the record of all of one panel's verdicts, or nil.
func (r *Round) resultOf(panel int) *Result {
	result, known := r.derived[panel]
	if !known {
		result = r.derive(r.counts()[panel].verdicts)
		r.derived[panel] = result
	}
	return result
}

// Fullest returns the first of Results, or nil.
func (r *Round) Fullest(now chain.Time) *Result {
	if results := r.Results(now); len(results) > 0 {
		return results[0]
	}
	return nil
}

// Confirm derives, from the round's own evidence, a record that someone else
// presents. A partial record that has since been superseded still confirms.
func (r *Round) Confirm(record []byte, now chain.Time) (*Result, error) {
	claimed, err := DecodeRecord(record)
	if err != nil {
		return nil, err
	}
	err = ErrUnsupported
	for _, c := range r.counts() {
		named := slices.DeleteFunc(slices.Clone(c.verdicts), func(v Verdict) bool {
			return !slices.Contains(claimed.Participants, v.Validator)
		})
		result := r.derive(named)
		if result == nil || !bytes.Equal(result.Bytes, record) {
			continue
		}
		// Its writer's clock may be ahead of ours.
		overdue := r.clock(now).Add(r.rules.Skew.Duration()) >= r.terms.RevealBy
		if overdue || c.exhausted && len(named) == len(c.verdicts) {
			return result, nil
		}
		err = ErrPremature
	}
	return nil, err
}

// Successor returns the fuller record that supersedes result, if any.
func (r *Round) Successor(result *Result, now chain.Time) *Result {
	for _, other := range r.Results(now) {
		if other.CID != result.CID && other.covers(result) {
			return other
		}
	}
	return nil
}

// HoldsWithout reports whether result's outcome would stand however the given
// agents had voted.
func (r *Round) HoldsWithout(result *Result, agents []chain.Agent) bool {
	others := slices.DeleteFunc(slices.Clone(result.Verdicts), func(v Verdict) bool {
		return slices.Contains(agents, v.Validator)
	})
	return r.derive(others) != nil
}

func (r *Result) covers(other *Result) bool {
	for _, v := range other.Record.Verdicts {
		if !slices.Contains(r.Record.Verdicts, v) {
			return false
		}
	}
	return true
}
