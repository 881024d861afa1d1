package store

import (
	"errors"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2"

	"example.org/valid/chain"
	"example.org/valid/chain/canon"
	"example.org/valid/dht"
	"example.org/valid/harmony"
)

// A Change is written whole or not at all.
type Change struct {
	Values []Value
	// Request is the round that the remaining fields speak of.
	Request chain.CID
	// Seal is this node's verdict or run. It goes in the same change as the
	// Commitment or Request that binds it.
	Seal *harmony.Opening
	// Follow notes that the node has a part to play in the round.
	Follow bool
	// Submission is the fingerprint of what the request was made from.
	Submission chain.Hash
}

// A Value is an action or a record to keep.
type Value struct {
	CID  chain.CID
	Data []byte
	// Author is whose storage it counts as.
	Author  chain.Agent
	Filings []harmony.Filing
	// Private are filings that no peer is told of.
	Private []harmony.Filing
	// IsRecord lists the value among the records of the change's request.
	IsRecord bool
	// Card lists a request or a record in the catalogue.
	Card *Card
	// Outgoing puts the value in the outbox, to be placed under its filings.
	Outgoing bool
}

// Apply writes c, and returns the values that it put in the outbox. They are
// durable after the next Sync.
func (s *Store) Apply(c Change) ([]dht.Outgoing, error) {
	if len(c.Values) == 0 && c.Seal == nil && !c.Follow && c.Submission.IsZero() {
		return nil, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// Most keys looked for are absent, and Get would read a block of the lowest level for each.
	before, err := s.db.NewIter(&pebble.IterOptions{UseL6Filters: true})
	if err != nil {
		return nil, err
	}
	defer func() { _ = before.Close() }() // each seek has reported its error
	w := writer{store: s, before: before, batch: s.db.NewBatch(), kept: map[chain.CID]bool{}, grown: map[chain.Agent]uint64{}}
	defer s.release(w.batch)

	var outgoing []dht.Outgoing
	for _, v := range c.Values {
		w.keep(v)
		if v.IsRecord {
			w.setOnce(key(recordKey, c.Request[:], v.CID[:]), nil)
		}
		if v.Outgoing {
			outgoing = append(outgoing, w.enqueue(v))
		}
	}
	if c.Seal != nil {
		w.set(key(sealKey, c.Request[:]), canon.Marshal(c.Seal))
	}
	if c.Follow {
		w.setOnce(key(followKey, c.Request[:]), nil)
	}
	if !c.Submission.IsZero() {
		w.set(key(submissionKey, c.Submission[:]), c.Request[:])
	}
	if w.err != nil || w.batch.Empty() {
		return nil, w.err
	}
	for author, grown := range w.grown {
		size, err := s.sizeOf(author)
		w.err, s.size = errors.Join(w.err, err), s.size+grown
		w.set(key(usageKey, author[:]), number(size+grown))
		s.sizes.Add(author, size+grown)
	}
	w.set(key(ticketKey), slices.Concat(number(s.ticket), number(s.size)))
	change := s.applied.Add(1)
	for c := range w.kept {
		s.unsynced[c] = change
	}
	return outgoing, errors.Join(w.err, s.write(func() error { return w.batch.Commit(pebble.NoSync) }))
}

func (s *Store) nextTicket() uint64 {
	s.ticket++
	return s.ticket
}

type writer struct {
	store *Store
	// before is the store as it was.
	before *pebble.Iterator
	batch  *pebble.Batch
	err    error
	// kept has the values that are new, and grown what they add for each author.
	kept  map[chain.CID]bool
	grown map[chain.Agent]uint64
}

// indexSize is about what a value's keys and filings take.
const indexSize = 256

func (w *writer) keep(v Value) {
	own := slotKey(dht.Slot{Position: dht.Position{CID: v.CID}})
	// Its slot is quicker to look up than the value, and is there whenever that is.
	file := func(key, value []byte) { w.setOnce(key, value) }
	if !w.kept[v.CID] && w.setOnce(own, number(w.store.nextTicket())) {
		file = w.set // a new value is filed nowhere yet
		w.set(key(valueKey, v.CID[:]), v.Data)
		if v.Card != nil {
			w.set(v.Card.key(), nil)
		}
		w.kept[v.CID] = true
		w.grown[v.Author] += uint64(len(v.Data)) + indexSize
	}
	for _, f := range v.Filings {
		file(under(f.Basis, number(f.Rank), v.CID[:]), append(number(w.store.nextTicket()), f.Basis[:]...))
	}
	for _, f := range v.Private {
		file(under(f.Basis, number(f.Rank), v.CID[:]), append(number(w.store.nextTicket()), privateMark))
	}
}

func (w *writer) set(key, value []byte) { w.err = errors.Join(w.err, w.batch.Set(key, value, nil)) }

// setOnce leaves a key that exists alone, so that a repeat costs no fsync and
// keeps its place in the order of arrival.
func (w *writer) setOnce(key, value []byte) (isNew bool) {
	if isNew = !w.before.SeekPrefixGE(key); isNew {
		w.err = errors.Join(w.err, Explain(w.before.Error()))
		w.set(key, value)
	}
	return isNew
}

func (w *writer) enqueue(v Value) dht.Outgoing {
	out := dht.Outgoing{Ticket: w.store.nextTicket(), Item: dht.Item{Data: v.Data}}
	row := v.CID[:]
	for _, f := range v.Filings {
		if !slices.Contains(out.Bases, f.Basis) {
			out.Bases, row = append(out.Bases, f.Basis), append(row, f.Basis[:]...)
		}
	}
	w.set(key(outboxKey, number(out.Ticket)), row)
	return out
}

// Placed takes a value out of the outbox. It waits for no fsync: after a crash
// the value is just sent again.
func (s *Store) Placed(ticket uint64) error {
	return s.write(func() error { return s.db.Delete(key(outboxKey, number(ticket)), pebble.NoSync) })
}

// Unfollow notes that the node has no more to do in a round. Like Placed, it is
// safe to lose.
func (s *Store) Unfollow(request chain.CID) error {
	return s.write(func() error { return s.db.Delete(key(followKey, request[:]), pebble.NoSync) })
}

// SetPeers replaces the remembered addresses of peers, durably.
func (s *Store) SetPeers(addrs []string) error {
	return s.write(func() error { return s.db.Set(key(peersKey), []byte(strings.Join(addrs, "\n")), pebble.Sync) })
}
