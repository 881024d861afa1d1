package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"example.org/valid/chain"
)

// failing returns a disk on which, once the toggle is on, one kind of call fails for some files.
func failing(kind errorfs.OpKind, file string, cause error) (vfs.FS, *errorfs.Toggle) {
	toggle := &errorfs.Toggle{Injector: errorfs.InjectorFunc(func(op errorfs.Op) error {
		// errorfs reports each way of syncing as a kind of its own.
		isKind := op.Kind == kind || kind == errorfs.OpFileSync && op.Kind == errorfs.OpFileSyncData
		if isKind && strings.Contains(filepath.Base(op.Path), file) {
			return cause
		}
		return nil
	})}
	return errorfs.Wrap(vfs.Default, toggle), toggle
}

func TestAFailedWriteStopsTheStoreWhetherItWasLostOrKept(t *testing.T) {
	for name, test := range map[string]struct {
		kind  errorfs.OpKind
		cause error
		next  string
		kept  bool
	}{
		"lost": {errorfs.OpFileWrite, syscall.ENOSPC, "free some space", false},
		"kept": {errorfs.OpFileSync, syscall.EIO, "check the disk", true},
	} {
		t.Run(name, func(t *testing.T) {
			dir, before, during := t.TempDir(), value("before", 0), value("during", 1)
			disk, fault := failing(test.kind, ".log", test.cause)
			s, err := OpenOn(disk, dir, quiet)
			must(t, err)
			apply(t, s, before)
			must(t, errors.Join(s.Sync(), s.Failure()))

			fault.On()
			_, err = s.Apply(Change{Values: []Value{during}})
			if err = errors.Join(err, s.Sync()); !errors.Is(err, test.cause) || !strings.Contains(err.Error(), test.next) {
				t.Fatalf("got %v", err)
			}
			// A disk that recovers must not make the store trust what it may have dropped.
			fault.Off()
			_, err = s.Apply(Change{Values: []Value{value("after", 2)}})
			for i, err := range []error{err, s.Sync(), s.SetPeers(nil), s.Placed(1), s.Failure(), s.Close()} {
				if !errors.Is(err, ErrFailed) {
					t.Errorf("call %d after the failure: %v", i, err)
				}
			}

			s, err = Open(dir, quiet)
			must(t, err)
			defer func() { must(t, s.Close()) }()
			held, _ := s.Arrivals(basis)
			if want := map[bool]string{false: "[before]", true: "[before during]"}[test.kept]; fmt.Sprintf("%s", held) != want {
				t.Errorf("the store has %s, want %s", held, want)
			}
		})
	}
}

// Pebble would panic at some of these, and retry others for ever.
func TestNoFaultLosesWhatWasAcknowledged(t *testing.T) {
	for name, test := range map[string]struct {
		kind errorfs.OpKind
		file string
	}{
		"making a log":         {errorfs.OpCreate, ".log"},
		"writing a table":      {errorfs.OpFileWrite, ".sst"},
		"syncing the manifest": {errorfs.OpFileSync, "MANIFEST"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			disk, fault := failing(test.kind, test.file, syscall.EIO)
			s, err := OpenOn(disk, dir, quiet)
			must(t, err)
			fault.On()
			var acknowledged [4][]chain.CID
			var writers sync.WaitGroup
			for w := range acknowledged {
				writers.Go(func() {
					for i := range 500 {
						v := value(fmt.Sprint(w, i, strings.Repeat(".", 60_000)), 0)
						if _, err := s.Apply(Change{Values: []Value{v}}); err != nil || s.Sync() != nil {
							return
						}
						acknowledged[w] = append(acknowledged[w], v.CID)
					}
				})
			}
			writers.Wait()
			if err := s.Close(); !errors.Is(err, syscall.EIO) {
				t.Fatalf("the store ended with %v", err)
			}

			s, err = Open(dir, quiet)
			must(t, err)
			defer func() { must(t, s.Close()) }()
			for _, cids := range acknowledged {
				for _, c := range cids {
					_, err := s.mustGet(c)
					must(t, err)
				}
			}
		})
	}
}

func TestAFullDiskIsExplainedAtTheStartAndSparesTheStoreInACheckpoint(t *testing.T) {
	dir := t.TempDir()
	disk, fault := failing(errorfs.OpCreate, "OPTIONS", syscall.ENOSPC)
	s, err := OpenOn(disk, dir, quiet)
	must(t, err)
	fault.On()
	if err := s.WithCheckpoint(func(string) error { return nil }); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("the checkpoint: %v", err)
	}
	apply(t, s, value("after", 0))
	must(t, errors.Join(s.Sync(), s.Close()))

	disk, fault = failing(errorfs.OpCreate, "", syscall.ENOSPC)
	fault.On()
	if _, err := OpenOn(disk, dir, quiet); err == nil || !strings.Contains(err.Error(), "free some space") {
		t.Errorf("the start: %v", err)
	}
}

func TestEveryFileIsTheOwnersAlone(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	dir := filepath.Join(t.TempDir(), "store")
	s, err := Open(dir, quiet)
	must(t, err)
	defer func() { must(t, s.Close()) }()
	apply(t, s, value("a", 0))
	must(t, s.db.Flush())
	must(t, s.WithCheckpoint(func(string) error {
		return filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			if info, err := os.Stat(path); err == nil && info.Mode()&0o077 != 0 {
				t.Errorf("%s has the mode %v", path, info.Mode())
			}
			return err
		})
	}))
}
