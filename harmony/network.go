package harmony

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"time"

	"example.org/valid/chain"
	"example.org/valid/chain/canon"
)

// A Network is the set of constants that its nodes share. Every action names
// its network by hash, so none can be replayed on another.
type Network struct {
	Name   string  `json:"name"             msgpack:"name"`
	Beacon *Beacon `json:"beacon,omitempty" msgpack:"beacon,omitempty"`
	// Skew is how far honest clocks may disagree.
	Skew Span `json:"skew" msgpack:"skew"`
	// Grace is how long seats wait, after commit_by, for commitments in flight.
	Grace Span `json:"grace" msgpack:"grace"`
}

// DefaultNetwork returns the network that a node joins unless told otherwise.
func DefaultNetwork() Network {
	return Network{Name: "valid", Beacon: Quicknet(), Skew: SpanOf(5 * time.Minute), Grace: SpanOf(time.Hour)}
}

// ID returns the hash that names the network.
func (n Network) ID() chain.Hash { return sha256.Sum256(canon.Marshal(&n)) }

var networkName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9 ._-]*$`)

const maxGrace = 30 * 24 * time.Hour

// Check reports why n cannot be a network.
func (n Network) Check() error {
	switch {
	case len(n.Name) > 64 || !networkName.MatchString(n.Name):
		return errors.New("a network's name takes 1 to 64 letters, digits, spaces, dots, hyphens or underscores")
	case n.Skew <= 0:
		return errors.New(`a network needs a positive skew, such as "5m"`)
	case n.Grace/2 < n.Skew || n.Grace > SpanOf(maxGrace):
		return errors.New("a network's grace must be at least twice its skew, and at most 30 days")
	case n.Beacon != nil:
		return n.Beacon.check()
	}
	return nil
}

// A Span is a length of time in milliseconds. JSON shows it as "1h30m0s".
type Span int64

// SpanOf returns d to the millisecond.
func SpanOf(d time.Duration) Span { return Span(d.Milliseconds()) }

// Duration returns the span as the standard library holds it.
func (s Span) Duration() time.Duration { return time.Duration(s) * time.Millisecond }

// MarshalJSON writes a duration string.
func (s Span) MarshalJSON() ([]byte, error) { return fmt.Appendf(nil, "%q", s.Duration()), nil }

// UnmarshalJSON reads a duration string.
func (s *Span) UnmarshalJSON(data []byte) error {
	var text string
	_ = json.Unmarshal(data, &text) // anything but a string fails below
	d, err := time.ParseDuration(text)
	if err != nil {
		return fmt.Errorf(`%.40s is not a duration: write it as "90s" or "1h"`, data)
	}
	*s = SpanOf(d)
	return nil
}

// HexBytes is a byte string that JSON shows in hex.
type HexBytes []byte

// MarshalJSON writes a hex string.
func (h HexBytes) MarshalJSON() ([]byte, error) { return fmt.Appendf(nil, `"%x"`, []byte(h)), nil }

// UnmarshalJSON reads a hex string.
func (h *HexBytes) UnmarshalJSON(data []byte) (err error) {
	var text string
	if err := json.Unmarshal(data, &text); err != nil {
		return err
	}
	*h, err = hex.DecodeString(text)
	return err
}
