package nodedir

import (
	"errors"
	"strconv"
	"strings"

	"github.com/docker/go-units"
)

// A Size is a number of bytes, written as 500MB or 2TiB.
type Size int64

// UnmarshalText reads a size above zero.
func (s *Size) UnmarshalText(text []byte) error {
	parse := units.FromHumanSize
	if strings.HasSuffix(strings.ToLower(string(text)), "ib") {
		parse = units.RAMInBytes
	}
	parsed, err := parse(string(text))
	if err != nil || parsed <= 0 {
		return errors.New("write a size such as 500MB, 20GB or 1TiB")
	}
	*s = Size(parsed)
	return nil
}

// MarshalText writes the short form if that is exact.
func (s Size) MarshalText() ([]byte, error) {
	if read, _ := units.FromHumanSize(s.String()); read == int64(s) {
		return []byte(s.String()), nil
	}
	return strconv.AppendInt(nil, int64(s), 10), nil
}

// String is short, and may be rounded.
func (s Size) String() string { return units.HumanSize(float64(s)) }
