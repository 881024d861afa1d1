package dht

import (
	"bytes"
	"crypto/sha256"

	kbucket "github.com/libp2p/go-libp2p-kbucket"

	"example.org/valid/chain"
)

// A Point is a place in Kademlia's key space. Its holders are the peers closest to it.
type Point [sha256.Size]byte

// BasisPoint returns where a basis is held.
func BasisPoint(basis chain.Hash) Point { return sha256.Sum256(basis[:]) }

// A Slot is one reason to keep a value: a place under a basis or, if Basis is
// zero, its own CID.
type Slot struct {
	Basis    chain.Hash `msgpack:"basis,omitempty"`
	Position `msgpack:",inline"`
}

func (s Slot) key() string {
	if s.Basis.IsZero() {
		return Key(s.CID)
	}
	return basisKey(s.Basis)
}

// Point returns where the slot is held.
func (s Slot) Point() Point { return keyPoint(s.key()) }

func keyPoint(key string) Point { return sha256.Sum256([]byte(key)) }

// A Cursor is a place in the order of all slots: by point, then by position.
type Cursor struct {
	Point    Point
	Position Position
	// Since passes over the slots that were filled before that ticket.
	Since uint64
}

func (p Point) compare(other Point) int { return bytes.Compare(p[:], other[:]) }

func (p Point) bit(i int) bool { return p[i/8]&(0x80>>(i%8)) != 0 }

// sharedBits returns how many leading bits two points have in common.
func (p Point) sharedBits(other Point) int { return kbucket.CommonPrefixLen(p[:], other[:]) }

// lastWithPrefix returns the highest point that shares p's first bits.
func (p Point) lastWithPrefix(bits int) Point {
	for i := range p {
		if kept := bits - 8*i; kept < 8 {
			p[i] |= 0xff >> max(kept, 0)
		}
	}
	return p
}

// next returns the following point, and false after the last.
func (p Point) next() (Point, bool) {
	for i := len(p) - 1; i >= 0; i-- {
		if p[i]++; p[i] != 0 {
			return p, true
		}
	}
	return p, false
}
