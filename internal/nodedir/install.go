package nodedir

import (
	"errors"
	"io/fs"
	"os"

	"example.org/valid/internal/fault"
)

// stagingDir is inside the directory, whose parent may be another disk or another user's.
const stagingDir = ".incoming-node"

// Restored marks a node that was made from a backup or an exported key, and
// must hear from its chain's holders before it signs.
type Restored struct {
	// Length is how much of its chain the copy had.
	Length uint64 `json:"chain_length"`
	// Peers are the addresses of the peers that the copy knew.
	Peers []string `json:"peers"`
}

// Restored returns the node's mark, or nil.
func (d Dir) Restored() (*Restored, error) {
	mark := new(Restored)
	err := d.readJSON(RestoredFile, mark)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fault.Invalid.Errorf("%w: restore the node again, into a new --dir", err)
	}
	return mark, nil
}

// MarkRestored sets the mark.
func (d Dir) MarkRestored(mark Restored) error { return d.writeJSON(RestoredFile, mark) }

// ClearRestored removes the mark.
func (d Dir) ClearRestored() error {
	return errors.Join(os.RemoveAll(d.path(RestoredFile)), syncDir(string(d)))
}

// CheckVacant fails if the directory holds any part of a node.
func (d Dir) CheckVacant() error {
	stored, _ := os.ReadDir(d.Store())
	if d.has(KeyFile) || !d.has(stagingDir) && (d.has(SettingsFile) || len(stored) > 0) {
		return fault.Invalid.Errorf("%s already holds a node, which is never overwritten: choose a new --dir, or move that one away", d)
	}
	return nil
}

// CheckInstalled fails if an Install was cut short before its key was in place.
func (d Dir) CheckInstalled() error {
	if d.has(stagingDir) && !d.has(KeyFile) {
		return fault.Invalid.Errorf("a restore or key import into %s was cut short: run it again", d)
	}
	return d.remove(stagingDir)
}

// Install makes a node in a vacant directory. build fills a staging directory
// with a key, settings, a store and a mark, which move in only if it succeeds.
func (d Dir) Install(build func(staging Dir) error) (err error) {
	if err := d.CheckVacant(); err != nil {
		return err
	}
	existed, hadLock := d.has(""), d.has(lockFile)
	lock, err := d.Lock()
	if err != nil {
		return err
	}
	defer func() {
		failed := err != nil
		if err = errors.Join(err, lock.Release()); failed && !hadLock {
			_ = os.Remove(d.path(lockFile))
		}
		if failed && !existed {
			_ = os.Remove(string(d))
		}
	}()
	// A daemon may have made a node before the lock was had.
	if err := d.CheckVacant(); err != nil {
		return err
	}
	if _, err := d.MakePrivate(); err != nil {
		return err
	}
	if err := d.stage(build); err != nil {
		return errors.Join(err, d.remove(KeyFile, StoreDir, SettingsFile, RestoredFile, stagingDir))
	}
	return d.remove(stagingDir)
}

func (d Dir) stage(build func(staging Dir) error) error {
	staging := Dir(d.path(stagingDir))
	if err := errors.Join(d.remove(StoreDir, SettingsFile, RestoredFile, stagingDir), os.MkdirAll(staging.Store(), 0o700)); err != nil {
		return err
	}
	if err := build(staging); err != nil {
		return err
	}
	// The key goes last: until it is there, this is no node.
	for _, name := range []string{RestoredFile, SettingsFile, StoreDir, KeyFile} {
		if err := os.Rename(staging.path(name), d.path(name)); err != nil {
			return err
		}
		if err := syncDir(string(d)); err != nil {
			return err
		}
	}
	return nil
}

func (d Dir) remove(names ...string) (err error) {
	for _, name := range names {
		err = errors.Join(err, os.RemoveAll(d.path(name)))
	}
	return err
}
