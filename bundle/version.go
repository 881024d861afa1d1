package bundle

import (
	"crypto/sha256"
	"fmt"
)

// A Version is a format version, which picks how the tree is hashed.
type Version string

// The versions. V2 has the tree of RFC 6962. The others share an older one, in
// which a leaf is hashed like a parent and an odd node is paired with itself.
const (
	V1  Version = "v1"
	V11 Version = "v1.1"
	V12 Version = "v1.2"
	V2  Version = "v2"
)

// Versions lists every version, oldest first.
func Versions() []Version { return []Version{V1, V11, V12, V2} }

// Validate refuses an unknown version, whose tree cannot be guessed.
func (v Version) Validate() error {
	switch v {
	case V1, V11, V12, V2:
		return nil
	default:
		return fmt.Errorf("the format version %.20q is unknown; the versions are v1, v1.1, v1.2 and v2", string(v))
	}
}

func (v Version) pairsOddNode() bool { return v != V2 }

// Leaf returns the leaf of a sample, which is any JSON value.
func (v Version) Leaf(sample []byte) ([32]byte, error) {
	canonical, err := canonicalize(sample, 0)
	if err != nil {
		return [32]byte{}, err
	}
	return v.CanonicalLeaf(canonical), nil
}

// CanonicalLeaf is Leaf for a sample that is already in the form of RFC 8785.
func (v Version) CanonicalLeaf(canonical []byte) (leaf [32]byte) {
	h := sha256.New()
	if v == V2 {
		h.Write([]byte{0})
	}
	h.Write(canonical)
	h.Sum(leaf[:0])
	return leaf
}

func (v Version) parent(left, right [32]byte) [32]byte {
	joined := [65]byte{1}
	copy(joined[1:], left[:])
	copy(joined[33:], right[:])
	if v == V2 {
		return sha256.Sum256(joined[:])
	}
	return sha256.Sum256(joined[1:])
}
