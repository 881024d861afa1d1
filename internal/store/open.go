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

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/moby/sys/atomicwriter"

	"example.org/valid/chain"
	"example.org/valid/internal/fault"
)

// Format is the version of the key layout in keys.go.
const Format = 1

// formatFile stands outside Pebble, so that a store from a later release is
// refused before anything touches it.
const formatFile = "valid-format"

// Exists reports whether dir holds a store.
func Exists(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, formatFile))
	return err == nil
}

// CheckFormat fails if dir holds a store that this release cannot read. It
// changes nothing.
func CheckFormat(dir string) error {
	format, err := os.ReadFile(filepath.Join(dir, formatFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if found := strings.TrimSpace(string(format)); err == nil && found != strconv.Itoa(Format) {
		err = fmt.Errorf("the store in %s has format %.20q, and this release reads only format %d: upgrade valid", dir, found, Format)
	}
	return fault.Invalid.Wrap(err)
}

func writeFormat(dir string) error {
	return atomicwriter.WriteFile(filepath.Join(dir, formatFile), fmt.Appendln(nil, Format), 0o600)
}

// Open opens the store in dir, making it if there is none.
func Open(dir string, log *slog.Logger) (*Store, error) { return OpenOn(vfs.Default, dir, log) }

// OpenOn is Open through a wrapper of the file system, such as one that injects faults.
func OpenOn(disk vfs.FS, dir string, log *slog.Logger) (*Store, error) {
	isNew := !Exists(dir)
	s, err := open(dir, log, &pebble.Options{FS: privateFS{disk}, ErrorIfNotExists: !isNew})
	if err != nil {
		return nil, err
	}
	if isNew {
		err = writeFormat(dir)
	}
	if err = errors.Join(err, s.readCounters(), os.RemoveAll(filepath.Join(dir, checkpointsDir))); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// OpenReadOnly opens the store of a stopped node. It needs no free space.
func OpenReadOnly(dir string) (*Store, error) {
	return open(dir, slog.New(slog.DiscardHandler), &pebble.Options{FS: privateFS{vfs.Default}, ReadOnly: true})
}

func open(dir string, log *slog.Logger, options *pebble.Options) (*Store, error) {
	if err := CheckFormat(dir); err != nil {
		return nil, err
	}
	s := &Store{halt: &halt{dir: dir, done: make(chan struct{})}, unsynced: map[chain.CID]uint64{}}
	s.sizes, _ = simplelru.NewLRU[chain.Agent, uint64](4096, nil)
	s.disk = &haltingFS{FS: paddingFS{options.FS}, halt: s.halt, unlock: func() error { return nil }}
	options.FS, options.Logger = s.disk, pebbleLog{log, s.halt}
	options.FormatMajorVersion = pebble.FormatTableFormatV6
	options.CacheSize, options.MemTableSize = cacheSize(dir), memTableSize
	// Each table that is read keeps a descriptor, so they are few and large.
	options.TargetFileSizes[0], options.MaxOpenFiles = 16<<20, 256
	// Keys are random, so each compaction from the top rewrites the whole next level.
	options.L0CompactionThreshold, options.L0StopWritesThreshold = 8, 24
	options.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	// Without a listener, one bad block would end the process. Its reader gets an error.
	options.EventListener = &pebble.EventListener{DataCorruption: func(info pebble.DataCorruptionInfo) {
		log.Error("a file of the store is damaged: run `valid chain verify`", "file", info.Path)
	}}
	compactions := newCompactor()
	options.Experimental.CompactionScheduler = compactions
	err := s.halt.run(func() (err error) {
		s.db, err = pebble.Open(dir, options)
		return err
	})
	switch {
	case errors.Is(err, ErrFailed):
		return nil, errors.Join(err, s.disk.unlock())
	case errors.Is(err, errLocked), errors.Is(err, fs.ErrPermission):
		return nil, fault.Invalid.Errorf("opening the store in %s: %w", dir, err)
	case err != nil:
		return nil, fault.Tampered.Errorf("the store in %s cannot be opened (%w). %s", dir, err, Remedy)
	}
	compactions.start()
	return s, nil
}

const memTableSize = 8 << 20

// cacheSize grows with the tables, whose indexes the cache must hold. It is
// fixed for a run, so that a node's memory soon levels off.
func cacheSize(dir string) int64 {
	var tables int64
	files, _ := os.ReadDir(dir) // a new store has none, and Pebble reports any other cause
	for _, file := range files {
		if info, err := file.Info(); err == nil && filepath.Ext(file.Name()) == ".sst" {
			tables += info.Size()
		}
	}
	// Pebble takes its two memtables out of the cache.
	return 2*memTableSize + min(8<<20+tables/32, 112<<20)
}

func (s *Store) readCounters() error {
	counters, err := s.get(key(ticketKey))
	if len(counters) > 0 && len(counters) != 16 {
		return fault.Tampered.Errorf("the store's counters are damaged. %s", Remedy)
	}
	if len(counters) > 0 {
		s.ticket, s.size = binary.BigEndian.Uint64(counters), binary.BigEndian.Uint64(counters[8:])
	}
	return err
}

// Close closes the store. No other call may be running or follow. For a store
// that has stopped, it returns the Failure.
func (s *Store) Close() error {
	err := s.halt.run(s.db.Close)
	return errors.Join(err, s.disk.unlock())
}

type pebbleLog struct {
	log  *slog.Logger
	halt *halt
}

func (pebbleLog) Infof(string, ...any) {}

func (l pebbleLog) Errorf(format string, args ...any) {
	l.log.Error("store: " + fmt.Sprintf(format, args...))
}

// Fatalf must not return.
func (l pebbleLog) Fatalf(format string, args ...any) { l.halt.park(fmt.Errorf(format, args...)) }
