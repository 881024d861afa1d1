package audit

import (
	"fmt"

	"example.org/valid/harmony"
)

// Gates are what an auditor asks of a record besides its outcome. The zero
// value asks nothing.
type Gates struct {
	// MinValidators counts verdicts in the record, and not seats.
	MinValidators int
	MinAgreement  harmony.Agreement
	Complete      bool
}

// Missed says, for each gate that a report's record misses, by how much.
func (g Gates) Missed(r *Report) (missed []string) {
	if r.Record == nil {
		return nil
	}
	counted := len(r.Verdicts)
	if counted < g.MinValidators {
		missed = append(missed, fmt.Sprintf("--min-validators %d: the record counts %d", g.MinValidators, counted))
	}
	if !r.Agreement.AtLeast(g.MinAgreement) {
		missed = append(missed, fmt.Sprintf("--min-agreement %s: the record's is %s", g.MinAgreement, r.Agreement))
	}
	if g.Complete && r.Status != Complete {
		missed = append(missed, fmt.Sprintf("--complete: the record has %d of %d verdicts", counted, r.Terms.Validators))
	}
	return missed
}
