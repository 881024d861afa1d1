package harmony

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A FieldError says which field of an entry breaks a rule, so that a form or an
// API can point at it. Its message is Err's.
type FieldError struct {
	// Field is the name that the entry's encoding gives it.
	Field string
	Err   error
}

func (e *FieldError) Error() string { return e.Err.Error() }
func (e *FieldError) Unwrap() error { return e.Err }

func inField(name string, err error) error {
	if err == nil {
		return nil
	}
	return &FieldError{name, err}
}

func checkReason(reason string) error {
	return inField("reason", checkLine("the reason", reason, maxReasonSize))
}

// checkLine accepts one line of text of at most limit bytes.
func checkLine(what, s string, limit int) error {
	switch {
	case len(s) > limit:
		return fmt.Errorf("%s has %d bytes, over the limit of %d", what, len(s), limit)
	case !utf8.ValidString(s) || strings.ContainsFunc(s, unicode.IsControl):
		return fmt.Errorf("%s must be one line of UTF-8 text without control characters", what)
	}
	return nil
}
