package prml

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// The ways in which a chain fails its check.
var (
	// ErrBroken is a member that does not amend the one before it.
	ErrBroken = errors.New("the chain is broken")
	// ErrIncomplete is an oldest member that amends something earlier still.
	ErrIncomplete = errors.New("the chain is incomplete")
)

// A Chain is a manifest and its amendments, oldest first. The last is in force.
type Chain []*Manifest

// NewChain orders distinct manifests by created_at, and those of one instant
// by which amends which. It does not check them.
func NewChain(members ...*Manifest) (Chain, error) {
	if len(members) == 0 {
		return nil, errors.New("a chain needs at least one manifest")
	}
	byHash := map[string]*Manifest{}
	created := map[*Manifest]time.Time{}
	for _, m := range members {
		if byHash[m.HexHash()] != nil {
			return nil, fmt.Errorf("the manifest %s is given twice; give each once", m.HexHash())
		}
		at, err := m.created()
		if err != nil {
			return nil, err
		}
		byHash[m.HexHash()], created[m] = m, at
	}
	// Hashes cannot form a cycle, so the count ends.
	counted := map[*Manifest]int{nil: 0}
	var ancestors func(*Manifest) int
	ancestors = func(m *Manifest) int {
		if _, known := counted[m]; !known {
			counted[m] = 1 + ancestors(byHash[strings.ToLower(m.priorHash())])
		}
		return counted[m]
	}
	return slices.SortedStableFunc(slices.Values(members), func(a, b *Manifest) int {
		if order := created[a].Compare(created[b]); order != 0 {
			return order
		}
		return cmp.Compare(ancestors(a), ancestors(b))
	}), nil
}

// Check returns nil if the first member amends nothing and each other amends
// the one before it. Its error wraps [ErrBroken] or [ErrIncomplete].
//
// Members may differ in claim_id, as they do in PRML's own test vectors.
func (c Chain) Check() error {
	for i := 1; i < len(c); i++ {
		if !c[i].amends(c[i-1]) {
			return fmt.Errorf("%w: the prior_hash of member %d is %s, but member %d hashes to %s; look for a member that is missing, edited or backdated",
				ErrBroken, i+1, cmp.Or(c[i].priorHash(), "absent"), i, c[i-1].HexHash())
		}
	}
	if len(c) > 0 && c[0].priorHash() != "" {
		return fmt.Errorf("%w: its oldest member amends %s; add that manifest", ErrIncomplete, c[0].priorHash())
	}
	return nil
}

// Hash returns the SHA-256 of the members' canonical bytes, end to end.
func (c Chain) Hash() [32]byte {
	digest := sha256.New()
	for _, m := range c {
		digest.Write(m.canonical)
	}
	return [32]byte(digest.Sum(nil))
}
