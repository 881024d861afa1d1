package store

import (
	"maps"
	"runtime"

	"github.com/cockroachdb/pebble/v2"

	"example.org/valid/chain"
)

// Sync returns once every change applied before the call is on disk.
func (s *Store) Sync() error { return s.syncTo(s.applied.Load()) }

// GetDurable is Get for a value that is to leave the node. It waits for an fsync
// only if the value itself is new, however busy the store is.
func (s *Store) GetDurable(c chain.CID) ([]byte, error) {
	data, err := s.Get(c)
	if data == nil {
		return nil, err
	}
	s.mu.Lock()
	change := s.unsynced[c]
	s.mu.Unlock()
	if err := s.syncTo(change); err != nil {
		return nil, err
	}
	return data, nil
}

func (s *Store) syncTo(change uint64) error {
	// An fsync that is under way may have begun too soon.
	for s.synced.Load() < change {
		if _, err, _ := s.syncs.Do("", func() (any, error) { return nil, s.syncLog() }); err != nil {
			return err
		}
	}
	return s.Failure()
}

func (s *Store) syncLog() error {
	// On a busy node, work that is ready now may share the fsync. On an idle one this takes no time.
	runtime.Gosched()
	s.mu.Lock()
	covered := s.applied.Load()
	s.mu.Unlock()
	// The log is sequential, so syncing an empty record syncs all before it.
	if err := s.write(func() error { return s.db.LogData(nil, pebble.Sync) }); err != nil {
		return err
	}
	s.synced.Store(covered)
	s.mu.Lock()
	defer s.mu.Unlock()
	if maps.DeleteFunc(s.unsynced, func(_ chain.CID, change uint64) bool { return change <= covered }); len(s.unsynced) == 0 {
		s.unsynced = map[chain.CID]uint64{} // a map never shrinks
	}
	return nil
}
