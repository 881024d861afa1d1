package chain

import (
	"errors"
	"fmt"
)

var (
	// ErrFork means that an agent signed two histories.
	ErrFork = errors.New("the chain is forked")
	// ErrGap means that an action is missing, which proves nothing against the
	// agent.
	ErrGap = errors.New("the chain has a gap")
)

// A Walk checks one agent's chain, action by action in order of seq, in
// constant memory.
type Walk struct {
	Agent Agent

	last *Action
	gap  error
}

// Step takes the next action, which must have passed Parse. A gap does not end
// the walk, since a fork may lie beyond it: End reports it.
func (w *Walk) Step(a *Action) error {
	var next uint64
	if w.last != nil {
		next = w.last.Seq + 1
	}
	switch {
	case a.Author != w.Agent:
		return fmt.Errorf("action %s is by %s, not %s", a.CID, a.Author, w.Agent)
	case w.last != nil && a.Network != w.last.Network:
		return fmt.Errorf("action %s is from another network", a.CID)
	case w.last != nil && a.CID == w.last.CID:
		return nil
	case a.Seq+1 == next:
		return fmt.Errorf("%w: %s and %s both stand at %d", ErrFork, w.last.CID, a.CID, a.Seq)
	case a.Seq < next:
		return fmt.Errorf("action %d came after action %d", a.Seq, next-1)
	case a.Seq > next && w.gap == nil:
		w.gap = fmt.Errorf("%w: action %d was not found", ErrGap, next)
	case a.Seq == next && w.last != nil && a.Prev != w.last.CID:
		return fmt.Errorf("%w: action %d follows %s, not %s", ErrFork, a.Seq, a.Prev, w.last.CID)
	}
	w.last = a
	return nil
}

// End returns the last action, if any, and the first gap that the walk met.
func (w *Walk) End() (*Action, error) { return w.last, w.gap }
