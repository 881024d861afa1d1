package store

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// privateFS makes files for their owner alone, where Pebble would follow the umask.
type privateFS struct{ vfs.FS }

func (p privateFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := p.FS.Create(name, category)
	return file, restrict(name, file, err)
}

func (p privateFS) Lock(name string) (io.Closer, error) {
	lock, err := p.FS.Lock(name)
	return lock, restrict(name, lock, err)
}

func (p privateFS) MkdirAll(dir string, _ os.FileMode) error { return p.FS.MkdirAll(dir, 0o700) }

func restrict(name string, opened io.Closer, err error) error {
	if err != nil {
		return err
	}
	if err := os.Chmod(name, 0o600); err != nil {
		return errors.Join(err, opened.Close())
	}
	return nil
}

var errLocked = errors.New("it cannot be locked, so another process may be using it")

// haltingFS halts the store at the first change to the disk that fails, and
// lets none through after it.
type haltingFS struct {
	vfs.FS
	halt *halt
	// unlock frees Pebble's lock, which a halted Pebble never does.
	unlock func() error
}

func (h *haltingFS) change(name string, do func() error) error {
	// A checkpoint that cannot be written does the store no harm.
	if strings.HasPrefix(name, filepath.Join(h.halt.dir, checkpointsDir)) {
		return do()
	}
	err := h.halt.failure()
	if err == nil {
		err = do()
	}
	if err != nil {
		h.halt.park(err)
	}
	return nil
}

func (h *haltingFS) open(name string, open func() (vfs.File, error)) (vfs.File, error) {
	file := &haltingFile{fs: h, name: name}
	err := h.change(name, func() (err error) {
		file.File, err = open()
		return err
	})
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (h *haltingFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return h.open(name, func() (vfs.File, error) { return h.FS.Create(name, category) })
}

func (h *haltingFS) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return h.open(name, func() (vfs.File, error) { return h.FS.ReuseForWrite(old, name, category) })
}

func (h *haltingFS) OpenDir(name string) (vfs.File, error) {
	dir, err := h.FS.OpenDir(name)
	if err != nil {
		return nil, err
	}
	return &haltingFile{dir, h, name}, nil
}

func (h *haltingFS) Rename(old, name string) error {
	return h.change(name, func() error { return h.FS.Rename(old, name) })
}

// Remove gives Pebble its errors, since a file that stays is harmless.
func (h *haltingFS) Remove(name string) error {
	if err := h.halt.failure(); err != nil {
		h.halt.park(err)
	}
	return h.FS.Remove(name)
}

func (h *haltingFS) Lock(name string) (io.Closer, error) {
	lock, err := h.FS.Lock(name)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errLocked, err)
	}
	h.unlock = sync.OnceValue(lock.Close)
	return closer(h.unlock), nil
}

type closer func() error

func (c closer) Close() error { return c() }

type haltingFile struct {
	vfs.File
	fs   *haltingFS
	name string
}

func (f *haltingFile) Write(p []byte) (n int, err error) {
	err = f.fs.change(f.name, func() (err error) {
		n, err = f.File.Write(p)
		return err
	})
	return n, err
}

func (f *haltingFile) SyncTo(length int64) (fullSync bool, err error) {
	err = f.sync(func() (err error) {
		fullSync, err = f.File.SyncTo(length)
		return err
	})
	return fullSync, err
}

func (f *haltingFile) Sync() error     { return f.sync(f.File.Sync) }
func (f *haltingFile) SyncData() error { return f.sync(f.File.SyncData) }
func (f *haltingFile) Close() error    { return f.fs.change(f.name, f.File.Close) }

// sync names the file, which the system's error does not.
func (f *haltingFile) sync(do func() error) error {
	return f.fs.change(f.name, func() error {
		if err := do(); err != nil {
			return fmt.Errorf("syncing %s: %w", f.name, err)
		}
		return nil
	})
}
