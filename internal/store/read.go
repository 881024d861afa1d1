package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.org/valid/chain"
	"example.org/valid/chain/canon"
	"example.org/valid/dht"
	"example.org/valid/harmony"
)

const cidSize = len(chain.CID{})

// Get returns an action or a record, or nil if it is not held.
func (s *Store) Get(c chain.CID) ([]byte, error) {
	data, err := s.get(key(valueKey, c[:]))
	if data != nil && chain.Sum(data) != c {
		return nil, fmt.Errorf("the store is damaged: %s does not match its bytes", c)
	}
	return data, err
}

// mustGet is Get for a value that an index names.
func (s *Store) mustGet(c chain.CID) ([]byte, error) {
	data, err := s.Get(c)
	if err == nil && data == nil {
		err = fmt.Errorf("the store is damaged: %s is listed but missing", c)
	}
	return data, err
}

// Scan visits the positions under basis in order, from one on, until visit
// returns false.
func (s *Store) Scan(basis chain.Hash, from dht.Position, visit func(dht.Position) bool) error {
	return s.scan(under(basis), append(number(from.Rank), from.CID[:]...), func(rest, _ []byte) bool {
		return visit(position(rest))
	})
}

// ScanPublic is Scan for a peer, which is not told of private filings.
func (s *Store) ScanPublic(basis chain.Hash, from dht.Position, visit func(dht.Position) bool) error {
	return s.scan(under(basis), append(number(from.Rank), from.CID[:]...), func(rest, value []byte) bool {
		return isPrivate(value) || visit(position(rest))
	})
}

func isPrivate(filing []byte) bool { return len(filing) == 8+1 }

// FiledAt returns, for each filing, up to limit CIDs that have exactly that one.
func (s *Store) FiledAt(limit int, filings ...harmony.Filing) ([][]chain.CID, error) {
	if len(filings) == 0 {
		return nil, nil
	}
	it, err := s.db.NewIter(nil)
	if err != nil {
		return nil, err
	}
	filed := make([][]chain.CID, len(filings))
	for i, f := range filings {
		bounds := within(under(f.Basis, number(f.Rank)))
		it.SetBounds(bounds.LowerBound, bounds.UpperBound)
		for ok := it.First(); ok && len(filed[i]) < limit; ok = it.Next() {
			filed[i] = append(filed[i], chain.CID(it.Key()[len(bounds.LowerBound):]))
		}
		err = errors.Join(err, it.Error())
	}
	return filed, Explain(errors.Join(err, it.Close()))
}

// Walk visits the slots filled since a cursor's ticket in order, from the cursor
// on, until visit returns false.
func (s *Store) Walk(from dht.Cursor, visit func(dht.Point, dht.Slot) bool) error {
	start := slices.Concat(from.Point[:], number(from.Position.Rank), from.Position.CID[:])
	return s.scan(key(filingKey), start, func(rest, value []byte) bool {
		slot := dht.Slot{Position: position(rest[len(dht.Point{}):])}
		copy(slot.Basis[:], value[8:])
		return isPrivate(value) || binary.BigEndian.Uint64(value) < from.Since || visit(dht.Point(rest), slot)
	})
}

// NextTicket returns a ticket above those of all that is filed, and no higher than any to come.
func (s *Store) NextTicket() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ticket + 1
}

// Lacks returns the indexes of the slots that are not filled. For slots in order,
// one iterator is several times quicker than a Get for each.
func (s *Store) Lacks(slots ...dht.Slot) (lacks []int, err error) {
	it, err := s.db.NewIter(within(key(filingKey)))
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(slots) && it.Error() == nil; i++ {
		if key := slotKey(slots[i]); !it.SeekGE(key) || !bytes.Equal(it.Key(), key) || isPrivate(it.Value()) {
			lacks = append(lacks, i)
		}
	}
	return lacks, Explain(it.Close())
}

// Size returns about how many bytes the values take, with their indexes.
func (s *Store) Size() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.size
}

// SizeOf is Size for one author's actions.
func (s *Store) SizeOf(author chain.Agent) (uint64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sizeOf(author)
}

func (s *Store) sizeOf(author chain.Agent) (uint64, error) {
	size, known := s.sizes.Get(author)
	if known {
		return size, nil
	}
	stored, err := s.get(key(usageKey, author[:]))
	if err != nil {
		return 0, err
	}
	if stored != nil {
		size = binary.BigEndian.Uint64(stored)
	}
	s.sizes.Add(author, size)
	return size, nil
}

func position(key []byte) dht.Position {
	return dht.Position{Rank: binary.BigEndian.Uint64(key), CID: chain.CID(key[8:])}
}

// Latest returns up to limit CIDs under basis with a rank from start to below
// end, the highest first.
func (s *Store) Latest(basis chain.Hash, start, end uint64, limit int) (cids []chain.CID, err error) {
	positions, err := s.backward(under(basis), start, dht.Position{Rank: end}, limit)
	for _, at := range positions {
		cids = append(cids, at.CID)
	}
	return cids, err
}

// Arrivals returns the values under basis in the order that they were filed.
func (s *Store) Arrivals(basis chain.Hash) ([][]byte, error) {
	var filed []dht.Position
	err := s.scan(under(basis), nil, func(rest, ticket []byte) bool {
		filed = append(filed, dht.Position{Rank: binary.BigEndian.Uint64(ticket), CID: position(rest).CID})
		return true
	})
	slices.SortFunc(filed, func(a, b dht.Position) int { return cmp.Compare(a.Rank, b.Rank) })
	values := make([][]byte, len(filed))
	for i := 0; i < len(filed) && err == nil; i++ {
		values[i], err = s.mustGet(filed[i].CID)
	}
	return values, err
}

// Outbox returns, oldest first, up to limit outgoing values after a ticket.
func (s *Store) Outbox(after uint64, limit int) (outgoing []dht.Outgoing, err error) {
	scanErr := s.scan(key(outboxKey), number(after+1), func(ticket, row []byte) bool {
		out := dht.Outgoing{Ticket: binary.BigEndian.Uint64(ticket)}
		for basis := range slices.Chunk(row[cidSize:], len(chain.Hash{})) {
			out.Bases = append(out.Bases, chain.Hash(basis))
		}
		out.Data, err = s.mustGet(chain.CID(row))
		outgoing = append(outgoing, out)
		return err == nil && len(outgoing) < limit
	})
	return outgoing, errors.Join(err, scanErr)
}

// OutboxSize counts the values that are still to be placed.
func (s *Store) OutboxSize() (size int, err error) {
	err = s.scan(key(outboxKey), nil, func(_, _ []byte) bool {
		size++
		return true
	})
	return size, err
}

// Seal returns what this node has sealed in a round, or nil.
func (s *Store) Seal(request chain.CID) (*harmony.Opening, error) {
	data, err := s.get(key(sealKey, request[:]))
	if data == nil {
		return nil, err
	}
	opening := new(harmony.Opening)
	return opening, canon.Unmarshal(data, opening)
}

// Records lists the records held for a request.
func (s *Store) Records(request chain.CID) ([]chain.CID, error) {
	return s.cids(key(recordKey, request[:]))
}

// Followed lists the rounds in which the node has a part to play.
func (s *Store) Followed() ([]chain.CID, error) { return s.cids(key(followKey)) }

func (s *Store) cids(prefix []byte) (cids []chain.CID, err error) {
	err = s.scan(prefix, nil, func(rest, _ []byte) bool {
		cids = append(cids, chain.CID(rest))
		return true
	})
	return cids, err
}

// Submitted returns the request last made from a submission, or zero.
func (s *Store) Submitted(fingerprint chain.Hash) (chain.CID, error) {
	request, err := s.get(key(submissionKey, fingerprint[:]))
	if request == nil {
		return chain.CID{}, err
	}
	return chain.CID(request), err
}

// Peers returns the remembered addresses of peers.
func (s *Store) Peers() ([]string, error) {
	lines, err := s.get(key(peersKey))
	return strings.FieldsFunc(string(lines), func(r rune) bool { return r == '\n' }), err
}
