// Package store is a node's one Pebble database.
//
// Apply writes a change atomically and at once, and Sync makes all changes so
// far durable with one fsync that concurrent callers share. Nothing read from
// the store may leave the node before a Sync.
package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/moby/sys/atomicwriter"
)

// Format is the version of the key layout in keys.go.
const Format = 1

// formatFile stands outside Pebble, so that a store from a later release is
// refused before anything touches it.
const formatFile = "valid-format"

// A Store is safe for concurrent use.
type Store struct {
	db *pebble.DB

	mu sync.Mutex
	// ticket numbers what is filed and what is outgoing, in order of arrival.
	ticket uint64
	size   uint64
	// applied counts changes, and synced how many of them are durable.
	applied, synced uint64
}

// Exists reports whether dir holds a store.
func Exists(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, formatFile))
	return err == nil
}

// Open opens the store in dir, making it if there is none.
func Open(dir string, log *slog.Logger) (*Store, error) {
	path := filepath.Join(dir, formatFile)
	format, err := os.ReadFile(path)
	isNew := errors.Is(err, fs.ErrNotExist)
	if err != nil && !isNew {
		return nil, err
	}
	if found := strings.TrimSpace(string(format)); !isNew && found != strconv.Itoa(Format) {
		return nil, fmt.Errorf("the store in %s has format %.20q, and this release reads only format %d: upgrade valid", dir, found, Format)
	}

	options := &pebble.Options{
		FormatMajorVersion: pebble.FormatTableFormatV6,
		ErrorIfNotExists:   !isNew,
		CacheSize:          16 << 20,
		MemTableSize:       8 << 20,
		Logger:             pebbleLog{log},
	}
	options.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	db, err := pebble.Open(dir, options)
	if err != nil {
		return nil, fmt.Errorf("opening the store in %s: %w", dir, err)
	}
	s := &Store{db: db}
	ticket, err := s.get(key(ticketKey))
	if len(ticket) > 0 {
		s.ticket, s.size = binary.BigEndian.Uint64(ticket), binary.BigEndian.Uint64(ticket[8:])
	}
	if err == nil && isNew {
		err = atomicwriter.WriteFile(path, fmt.Appendln(nil, Format), 0o600)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return s, nil
}

// IsEmpty reports whether nothing was ever filed in the store.
func (s *Store) IsEmpty() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ticket == 0
}

// Close closes the store. No other call may be running or follow.
func (s *Store) Close() error { return s.db.Close() }

// Sync returns once every change applied before the call is on disk.
func (s *Store) Sync() error {
	s.mu.Lock()
	applied, synced := s.applied, s.synced
	s.mu.Unlock()
	if synced >= applied {
		return nil
	}
	// The log is sequential, so syncing an empty record syncs all before it.
	if err := s.db.LogData(nil, pebble.Sync); err != nil {
		return fmt.Errorf("syncing the store: %w", err)
	}
	s.mu.Lock()
	s.synced = max(s.synced, applied)
	s.mu.Unlock()
	return nil
}

// get returns nil for a key that is absent.
func (s *Store) get(key []byte) ([]byte, error) {
	value, closer, err := s.db.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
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
	return it.Close()
}

type pebbleLog struct{ *slog.Logger }

func (pebbleLog) Infof(string, ...any) {}

func (l pebbleLog) Errorf(format string, args ...any) {
	l.Error("store: " + fmt.Sprintf(format, args...))
}

// Fatalf is how Pebble reports a failed write to its log. Nothing may be
// acknowledged after one, so it must not return.
func (l pebbleLog) Fatalf(format string, args ...any) {
	l.Errorf(format, args...)
	panic("the store cannot be written: check the disk, then restart the node")
}
