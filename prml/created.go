package prml

import (
	"fmt"
	"strings"
	"time"
)

const lockTimeLayout = "2006-01-02T15:04:05Z"

// isLockTime checks the spelling, not the calendar.
func isLockTime(s string) bool {
	return strings.Map(func(c rune) rune {
		if '0' <= c && c <= '9' {
			return '0'
		}
		return c
	}, s) == "0000-00-00T00:00:00Z"
}

// created returns created_at as an instant. Validation lets month 13 and
// second 60 through, so such fields carry over in place of failing.
func (m *Manifest) created() (time.Time, error) {
	stamp := strings.ToUpper(m.root.textAt("created_at"))
	var year, month, day, hour, minute, second int
	var rest string
	_, err := fmt.Sscanf(stamp, "%d-%d-%dT%d:%d:%d%s", &year, &month, &day, &hour, &minute, &second, &rest)
	if err == nil {
		// What the fraction and the zone add to any midnight.
		var shift time.Time
		if shift, err = time.Parse(time.RFC3339, "1970-01-01T00:00:00"+rest); err == nil {
			return time.Date(year, time.Month(month), day, hour, minute, second, 0, time.UTC).Add(shift.Sub(time.Unix(0, 0))), nil
		}
	}
	return time.Time{}, fmt.Errorf("created_at %s names no instant, so no amendment can follow it; start a new claim", excerpt(stamp))
}
