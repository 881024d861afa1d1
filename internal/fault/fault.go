// Package fault sorts errors into the few kinds that callers act on, so that an
// error keeps its meaning from the node, over HTTP, to an exit code.
package fault

import (
	"errors"
	"fmt"
)

// A Kind is what a caller should make of an error.
type Kind string

// The kinds.
const (
	// Invalid is bad input or usage. Trying again will not help.
	Invalid Kind = "invalid"
	// Tampered is evidence that is not what its authors signed.
	Tampered Kind = "tampered"
	// NotFound is something that no peer asked has.
	NotFound Kind = "not_found"
	// Unavailable is anything else that leaves the question open.
	Unavailable Kind = "unavailable"
)

type kinded struct {
	error
	kind Kind
}

func (e kinded) Unwrap() error { return e.error }

// Wrap marks err as being of this kind. It returns nil for nil.
func (k Kind) Wrap(err error) error {
	if err == nil {
		return nil
	}
	return kinded{err, k}
}

// Errorf is fmt.Errorf for an error of this kind.
func (k Kind) Errorf(format string, args ...any) error { return k.Wrap(fmt.Errorf(format, args...)) }

// Marked reports whether err has been given a kind.
func Marked(err error) bool {
	_, marked := errors.AsType[kinded](err)
	return marked
}

// Of returns err's kind, which is Unavailable unless it was marked.
func Of(err error) Kind {
	if e, ok := errors.AsType[kinded](err); ok {
		return e.kind
	}
	return Unavailable
}
