package store

import (
	"bytes"
	"encoding/binary"

	"github.com/cockroachdb/pebble/v2"

	"example.org/valid/chain"
	"example.org/valid/dht"
)

// The key layout. Integers are 8 bytes, big-endian. Changing it means a new
// Format and a migration.
const (
	valueKey      = 'v' // CID → an action or a record
	filingKey     = 'f' // point, rank, CID → ticket, then a basis, nothing for the CID's own slot, or privateMark
	outboxKey     = 'o' // ticket → CID, bases
	sealKey       = 's' // request → this node's opening
	recordKey     = 'r' // request, record → nothing
	cardKey       = 'c' // shelf, date, request → nothing
	followKey     = 'w' // request → nothing, while the node has a part to play
	submissionKey = 'u' // a submission's fingerprint → request
	usageKey      = 'a' // agent → the bytes that its actions take
	peersKey      = 'p' // → the addresses of peers, a line each
	ticketKey     = 't' // → the last ticket, and the bytes that all values take
)

// privateMark ends a filing that is this node's own business, and no slot.
const privateMark = 0

// under returns the prefix of a basis's filings. They are ordered by their
// place in the DHT, so that repair can walk the key space.
func under(basis chain.Hash, parts ...[]byte) []byte {
	point := dht.BasisPoint(basis)
	return appendAll(key(filingKey, point[:]), parts)
}

func slotKey(s dht.Slot) []byte {
	point := s.Point()
	return key(filingKey, point[:], number(s.Rank), s.CID[:])
}

func key(kind byte, parts ...[]byte) []byte {
	const longest = 1 + 32 + 8 + 32
	return appendAll(append(make([]byte, 0, longest), kind), parts)
}

func appendAll(key []byte, parts [][]byte) []byte {
	for _, part := range parts {
		key = append(key, part...)
	}
	return key
}

func number(n uint64) []byte { return binary.BigEndian.AppendUint64(make([]byte, 0, 8), n) }

// within bounds an iterator to the keys that start with prefix.
func within(prefix []byte) *pebble.IterOptions {
	end := bytes.Clone(prefix)
	for end[len(end)-1] == 0xff {
		end = end[:len(end)-1]
	}
	end[len(end)-1]++
	return &pebble.IterOptions{LowerBound: prefix, UpperBound: end}
}
