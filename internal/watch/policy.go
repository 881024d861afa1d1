package watch

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/node"
)

// A Policy says which requests to take. The zero value takes none.
type Policy struct {
	Disciplines   []harmony.Discipline
	Researchers   []chain.Agent
	AnyResearcher bool
	// ModelHash is that of the one model that the command runs, if it has one.
	ModelHash chain.Hash
	// MaxRun is the longest that a run may take, and Patience a call to the daemon.
	MaxRun, Patience time.Duration
}

// accepts leaves out a named researcher's relayed requests, which anyone may
// have written.
func (p Policy) accepts(r node.Summary) bool {
	return slices.Contains(p.Disciplines, r.Discipline) &&
		(p.AnyResearcher || slices.Contains(p.Researchers, r.Researcher) && !r.Relayed)
}

// onlyDiscipline returns what to narrow a listing to, which is nothing for several.
func (p Policy) onlyDiscipline() string {
	if len(p.Disciplines) == 1 {
		return string(p.Disciplines[0])
	}
	return ""
}

// checkUsable says why a seat taken now would give no verdict.
func (p Policy) checkUsable(r node.Summary) error {
	switch {
	case r.Claim == nil:
		return errors.New("it has no PRML bar to judge a run by")
	case !p.ModelHash.IsZero() && !r.ModelHash.IsZero() && p.ModelHash != r.ModelHash:
		return errors.New("it names another model than --model")
	case time.Until(r.CommitBy.UTC()) < p.MaxRun+2*p.Patience:
		return fmt.Errorf("it is due at %s, too soon for a --max-run of %s", r.CommitBy, p.MaxRun)
	}
	_, err := r.Claim.Read()
	return err
}
