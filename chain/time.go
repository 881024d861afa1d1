package chain

import "time"

// A Time is milliseconds since the Unix epoch. JSON shows it in RFC 3339.
type Time int64

// MaxTime is the last millisecond of the year 9999.
const MaxTime Time = 253402300799999

// At returns t to the millisecond.
func At(t time.Time) Time { return Time(t.UnixMilli()) }

// UTC returns the time as the standard library holds it.
func (t Time) UTC() time.Time { return time.UnixMilli(int64(t)).UTC() }

// Add returns the time d later.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Milliseconds()) }

// InRange reports whether the time lies between 1970 and MaxTime.
func (t Time) InRange() bool { return 0 <= t && t <= MaxTime }

func (t Time) String() string { return t.UTC().Format(time.RFC3339) }

// MarshalJSON writes RFC 3339.
func (t Time) MarshalJSON() ([]byte, error) { return t.UTC().MarshalJSON() }

// UnmarshalJSON reads RFC 3339. As for any JSON value, null changes nothing.
func (t *Time) UnmarshalJSON(data []byte) error {
	parsed := t.UTC()
	err := parsed.UnmarshalJSON(data)
	*t = At(parsed)
	return err
}
