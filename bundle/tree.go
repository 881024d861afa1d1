package bundle

import (
	"crypto/sha256"
	"iter"
	"math/bits"
)

// A Tree hashes any number of leaves while it holds one node a level, and the
// nodes that the proofs asked of it need.
type Tree struct {
	version Version
	size    int
	// waiting holds, on each level whose bit is set in size, a left child.
	waiting [64][32]byte
	// kept has a key for every node that a proof may need.
	kept  map[node][32]byte
	twins bool
}

// A node is a place in a tree, whose leaves are level 0.
type node struct{ level, index int }

// NewTree returns an empty tree that will be able to prove the leaves at these indices.
func NewTree(version Version, prove ...int) *Tree {
	t := &Tree{version: version, kept: map[node][32]byte{}}
	for _, index := range prove {
		// The size is not known yet, so the path is followed to any height.
		for level := range len(t.waiting) {
			t.kept[node{level, index >> level}] = [32]byte{}
			t.kept[node{level, index>>level ^ 1}] = [32]byte{}
		}
	}
	return t
}

// Len returns the number of leaves.
func (t *Tree) Len() int { return t.size }

// Add appends a leaf.
func (t *Tree) Add(leaf [32]byte) {
	digest, level := leaf, 0
	for t.keep(node{0, t.size}, digest); t.size>>level&1 == 1; {
		digest = t.join(t.waiting[level], digest)
		level++
		t.keep(node{level, t.size >> level}, digest)
	}
	t.waiting[level] = digest
	t.size++
}

func (t *Tree) keep(n node, digest [32]byte) {
	if _, needed := t.kept[n]; needed {
		t.kept[n] = digest
	}
}

func (t *Tree) join(left, right [32]byte) [32]byte {
	t.twins = t.twins || left == right
	return t.version.parent(left, right)
}

// Root returns the root of the leaves so far. With none it is the hash of
// nothing, as in RFC 6962; no bundle may have that root.
func (t *Tree) Root() [32]byte {
	if t.size == 0 {
		return sha256.Sum256(nil)
	}
	// Climb the right edge, from the smallest complete subtree.
	last, level := t.size-1, bits.TrailingZeros(uint(t.size))
	digest := t.waiting[level]
	for last>>level > 0 {
		if last>>level&1 == 1 {
			digest = t.join(t.waiting[level], digest)
		} else if t.version.pairsOddNode() {
			digest = t.version.parent(digest, digest)
		}
		level++
		t.keep(node{level, last >> level}, digest)
	}
	return digest
}

// Ambiguous reports whether an old tree has equal siblings. That is the mark
// of a repeated tail, which raises the count and leaves the root as it was.
func (t *Tree) Ambiguous() bool {
	t.Root()
	return t.twins && t.version.pairsOddNode()
}

// A step is one level of a proof.
type step struct {
	sibling node
	side    Side
	// self is set where an odd node is its own sibling.
	self bool
}

// path yields the only shape that a proof of this leaf can have.
func (v Version) path(index, size int) iter.Seq[step] {
	return func(yield func(step) bool) {
		for level := 0; size > 1; level, index, size = level+1, index/2, (size+1)/2 {
			s := step{sibling: node{level, index ^ 1}, side: Right}
			switch {
			case index%2 == 1:
				s.side = Left
			case index == size-1 && !v.pairsOddNode():
				continue
			case index == size-1:
				s.sibling.index, s.self = index, true
			}
			if !yield(s) {
				return
			}
		}
	}
}
