package node

import (
	"strings"
	"testing"
	"time"

	"example.org/valid/chain"
)

func TestDeadlinesAsPeopleTypeThem(t *testing.T) {
	march := func(hour int) Deadline { return Deadline{At: chain.At(time.Date(2027, 3, 1, hour, 0, 0, 0, time.UTC))} }
	for text, want := range map[string]Deadline{
		"":                          {},
		"14d":                       {After: 14 * 24 * time.Hour},
		" 2W ":                      {After: 14 * 24 * time.Hour},
		"1.5h":                      {After: 90 * time.Minute},
		"1d12h":                     {After: 36 * time.Hour},
		"2027-03-01":                march(0),
		"2027/03/01":                march(0),
		"1 March 2027":              march(0),
		"March 1, 2027":             march(0),
		"2027-03-01 17:00":          march(17),
		"2027-03-01T17:00:00Z":      march(17),
		"2027-03-01T18:00:00+01:00": march(17),
	} {
		if got, err := ParseDeadline(text); got != want || err != nil {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
	for text, reason := range map[string]string{
		"01/03/2027":              "either number could be the month",
		"01.03.2027":              "either number could be the month",
		"2027-03-01 17:00:00 CET": "zone name",
		"14":                      "not a deadline",
		"2027":                    "not a deadline",
		"-1d":                     "not a deadline",
		"0s":                      "not a deadline",
		"next week":               "not a deadline",
		"2027-02-30":              "not a deadline",
	} {
		if got, err := ParseDeadline(text); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func FuzzParseDeadline(f *testing.F) {
	for _, seed := range []string{"14d", "2027-03-01T18:00:00+01:00", "March 1, 2027", "01/03/2027"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if d, err := ParseDeadline(text); err == nil && (d.After < 0 || !d.At.InRange()) {
			t.Fatalf("%q gives %+v", text, d)
		}
	})
}
