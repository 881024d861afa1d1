package chain

import (
	"fmt"
	"strings"
)

// cidLead is what every CID's base32 form starts with.
const cidLead = "bafkrei"

// A Prefix is the start of a CID's base32 form. Anyone can make a value whose
// CID has a given short one, so it finds a value and does not identify it.
type Prefix struct {
	text  string
	first CID
}

// ParsePrefix reads a prefix that has some of the digest, and not all of it.
func ParsePrefix(s string) (Prefix, error) {
	if missing := len(CID{}.String()) - len(s); missing > 0 && len(s) > len(cidLead) && strings.HasPrefix(s, cidLead) {
		if first, err := ParseCID(s + strings.Repeat("a", missing)); err == nil {
			return Prefix{s, first}, nil
		}
	}
	return Prefix{}, fmt.Errorf("%.80q is not the start of a CID: give %s and some of what follows it", s, cidLead)
}

func (p Prefix) String() string { return p.text }

// First returns the lowest CID with the prefix. The others follow it without a
// gap, in the order of Compare.
func (p Prefix) First() CID { return p.first }

// Matches reports whether c starts with the prefix.
func (p Prefix) Matches(c CID) bool { return strings.HasPrefix(c.String(), p.text) }
