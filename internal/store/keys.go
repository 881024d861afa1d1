package store

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/cockroachdb/pebble/v2"
)

// The key layout. Integers are 8 bytes, big-endian. Changing it means a new
// Format and a migration.
const (
	valueKey      = 'v' // CID → an action or a record
	filingKey     = 'f' // basis, rank, CID → ticket
	outboxKey     = 'o' // ticket → CID, bases
	sealKey       = 's' // request → this node's opening
	recordKey     = 'r' // request, record → nothing
	followKey     = 'w' // request → nothing, while the node has a part to play
	submissionKey = 'u' // a submission's fingerprint → request
	peersKey      = 'p' // → the addresses of peers, a line each
	ticketKey     = 't' // → the last ticket
)

func key(kind byte, parts ...[]byte) []byte {
	return append([]byte{kind}, slices.Concat(parts...)...)
}

func number(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }

// within bounds an iterator to the keys that start with prefix.
func within(prefix []byte) *pebble.IterOptions {
	end := bytes.Clone(prefix)
	for end[len(end)-1] == 0xff {
		end = end[:len(end)-1]
	}
	end[len(end)-1]++
	return &pebble.IterOptions{LowerBound: prefix, UpperBound: end}
}
