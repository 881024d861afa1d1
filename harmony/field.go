package harmony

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
