package node

import (
	"errors"
	"strings"
	"time"

	"github.com/araddon/dateparse"
	"github.com/xhit/go-str2duration/v2"

	"example.org/valid/chain"
	"example.org/valid/internal/fault"
)

// A Deadline is a date, or a time from now. The zero Deadline asks for the default.
type Deadline struct {
	At    chain.Time
	After time.Duration
}

// ParseDeadline reads a duration such as "14d" or "1h30m", or a date. A date
// without a zone is in UTC, and one without a time is that day's start.
func ParseDeadline(s string) (Deadline, error) {
	s = strings.TrimSpace(s)
	if s == "" {
		return Deadline{}, nil
	}
	if after, err := ParseDuration(s); err == nil && after > 0 {
		return Deadline{After: after}, nil
	}
	const mend = "write a duration such as 14d or 36h, or a date such as 2027-03-01 or 2027-03-01T17:00:00+01:00"
	at, err := dateparse.ParseStrict(s)
	zone, offset := at.Zone()
	switch {
	case errors.Is(err, dateparse.ErrAmbiguousMMDD):
		return Deadline{}, fault.Invalid.Errorf("in %.60q either number could be the month: %s", s, mend)
	case err != nil || strings.Trim(s, "0123456789.") == "" || !chain.At(at).InRange() || chain.At(at) == 0:
		return Deadline{}, fault.Invalid.Errorf("%.60q is not a deadline: %s", s, mend)
	case offset == 0 && zone != "" && zone != "UTC" && zone != "GMT":
		// Go reads a zone name that it does not know as UTC.
		return Deadline{}, fault.Invalid.Errorf("the zone name in %.60q is ambiguous: %s", s, mend)
	}
	return Deadline{At: chain.At(at)}, nil
}

// ParseDuration is time.ParseDuration with days and weeks, in any case.
func ParseDuration(s string) (time.Duration, error) {
	return str2duration.ParseDuration(strings.ToLower(s))
}

// from returns the deadline, or fallback if none was given.
func (d Deadline) from(now, fallback chain.Time) chain.Time {
	switch {
	case d.After > 0:
		return now.Add(d.After)
	case d.At > 0:
		return d.At
	}
	return fallback
}
