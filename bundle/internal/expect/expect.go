// Package expect holds the assertions that the bundle packages' tests share.
package expect

import (
	"reflect"
	"strings"
)

// A T is a test, a benchmark or a property's run.
type T interface {
	Helper()
	Errorf(format string, args ...any)
	Fatal(args ...any)
}

// OK unwraps a call's result, as in OK(f())(t), and stops the test at an error.
func OK[V any](value V, err error) func(T) V {
	return func(t T) V {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// Equal fails the test unless two values are deeply equal.
func Equal[V any](t T, got, want V) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

// Error fails the test unless err mentions this text.
func Error(t T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}
