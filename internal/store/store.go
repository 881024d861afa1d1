// Package store is a node's one Pebble database.
//
// Apply writes a change atomically and at once, and Sync makes all changes so
// far durable with one fsync that concurrent callers share. Nothing read from
// the store may leave the node before a Sync.
package store

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sync/singleflight"

	"example.org/valid/chain"
)

// A Store is safe for concurrent use.
type Store struct {
	db   *pebble.DB
	disk *haltingFS
	halt *halt
	// writing is shared by writes, and held alone by a checkpoint.
	writing sync.RWMutex

	mu sync.Mutex
	// ticket numbers what is filed and what is outgoing, in order of arrival.
	ticket uint64
	size   uint64
	// sizes has what the authors seen lately take.
	sizes *simplelru.LRU[chain.Agent, uint64]
	// unsynced has the values that may not be durable, each with the count of its change.
	unsynced map[chain.CID]uint64

	// applied counts changes from before they can be read, and synced how many are durable.
	applied, synced atomic.Uint64
	syncs           singleflight.Group
}

// IsEmpty reports whether nothing was ever filed in the store.
func (s *Store) IsEmpty() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ticket == 0
}

// Compacting reports whether the database is rewriting tables.
func (s *Store) Compacting() bool { return s.db.Metrics().Compact.NumInProgress > 0 }

// write is the way to every change of the database. It returns the Failure if
// the store stops meanwhile, when the change may or may not be on disk.
func (s *Store) write(change func() error) error {
	s.writing.RLock()
	defer s.writing.RUnlock()
	return s.halt.run(change)
}

// release recycles a batch, unless a halted write may still hold it.
func (s *Store) release(batch *pebble.Batch) {
	if s.Failure() == nil {
		_ = batch.Close()
	}
}

// get returns nil for a key that is absent.
func (s *Store) get(key []byte) ([]byte, error) {
	value, closer, err := s.db.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, Explain(err)
	}
	return append([]byte{}, value...), closer.Close()
}

// scan visits, from prefix+from on, the rest of each key under prefix and its
// value. Both are good only during the visit.
func (s *Store) scan(prefix, from []byte, visit func(rest, value []byte) bool) error {
	it, err := s.db.NewIter(within(prefix))
	if err != nil {
		return err
	}
	for ok := it.SeekGE(append(prefix[:len(prefix):len(prefix)], from...)); ok; ok = it.Next() {
		if !visit(it.Key()[len(prefix):], it.Value()) {
			break
		}
	}
	return Explain(it.Close())
}
