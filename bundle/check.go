package bundle

import (
	"errors"
	"fmt"
	"slices"
)

// A Level is how much a passed check shows.
type Level string

// The levels.
const (
	// Hashes shows that the responder holds the drawn leaves, not that samples lie behind them.
	Hashes Level = "hashes"
	// Samples shows that every drawn sample was disclosed, and is the one committed to.
	Samples Level = "samples"
)

// A Checked describes a response that passed.
type Checked struct {
	Level     Level
	Disclosed int
	Warnings  []string
}

// TwinsWarning is what equal siblings in an old tree mean.
const TwinsWarning = "two siblings in the tree are equal: before v2, repeating the last samples raises the count and keeps the root"

// Check judges a response to a challenge that the caller issued. It demands
// each drawn index once, and the one shape of path that the index and the
// bundle's count allow. A response that fails is an [ErrMismatch].
func (b *Bundle) Check(c Challenge, r *Response) (Checked, error) {
	indices, err := b.Draw(c)
	if err != nil {
		return Checked{}, err
	}
	if answered, _ := parseDigest(r.ChallengeHash); answered != c.Hash() {
		return Checked{}, mismatch("the response answers another challenge")
	}
	unanswered := make(map[int]bool, len(indices))
	for _, index := range indices {
		unanswered[index] = true
	}
	checked := Checked{Level: Hashes}
	for _, proof := range r.Samples {
		if !unanswered[proof.Index] {
			return Checked{}, mismatch("sample %d was not drawn, or is answered twice", proof.Index)
		}
		delete(unanswered, proof.Index)
		twins, err := b.checkProof(proof)
		if err != nil {
			return Checked{}, mismatch("sample %d: %v", proof.Index, err)
		}
		if twins && b.FormatVersion.pairsOddNode() {
			checked.Warnings = []string{TwinsWarning}
		}
		if proof.Sample != nil {
			checked.Disclosed++
		}
	}
	if len(unanswered) > 0 {
		return Checked{}, mismatch("the response leaves out %d of the %d samples drawn", len(unanswered), c.K)
	}
	if checked.Disclosed == c.K {
		checked.Level = Samples
	}
	return checked, nil
}

// checkProof also reports whether two distinct nodes on the way are equal.
func (b *Bundle) checkProof(proof Proof) (twins bool, err error) {
	digest, ok := parseDigest(proof.Leaf)
	if !ok {
		return false, errors.New("its hash is not 64 lower-case hex digits")
	}
	if proof.Sample != nil {
		if leaf, err := b.FormatVersion.Leaf(proof.Sample); err != nil {
			return false, err
		} else if leaf != digest {
			return false, errors.New("the disclosed sample does not have the hash beside it")
		}
	}
	shape := slices.Collect(b.FormatVersion.path(proof.Index, b.Completed))
	if len(proof.Path) != len(shape) {
		return false, fmt.Errorf("its path has %d steps, and its place in the tree needs %d", len(proof.Path), len(shape))
	}
	for i, want := range shape {
		sibling, ok := parseDigest(proof.Path[i].Digest)
		if !ok || proof.Path[i].Side != want.side || want.self && sibling != digest {
			return false, fmt.Errorf("step %d of its path does not fit its place in the tree", i+1)
		}
		twins = twins || !want.self && sibling == digest
		if want.side == Left {
			digest = b.FormatVersion.parent(sibling, digest)
		} else {
			digest = b.FormatVersion.parent(digest, sibling)
		}
	}
	if digest != b.Root {
		return false, errors.New("its path does not lead to the bundle's root")
	}
	return twins, nil
}
