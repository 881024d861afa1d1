package prml

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/moby/sys/atomicwriter"
)

// SidecarPath returns where a manifest's lock is kept. Only the last extension
// goes, so claim.prml.yaml has claim.prml.prml.sha256.
func SidecarPath(path string) string {
	return strings.TrimSuffix(path, filepath.Ext(path)) + ".prml.sha256"
}

// ReadLock returns the text in the sidecar of the manifest at path, trimmed.
// The lock is intact only if that equals [Manifest.HexHash]. With no sidecar,
// the error wraps [io/fs.ErrNotExist].
func ReadLock(path string) (string, error) {
	recorded, err := readAtMost(SidecarPath(path), MaxSize)
	return strings.TrimSpace(string(recorded)), err
}

// WriteLock locks m as the manifest at path. It atomically replaces any
// sidecar, so ask [ReadLock] first.
func (m *Manifest) WriteLock(path string) error {
	if err := m.Lockable(); err != nil {
		return err
	}
	return atomicwriter.WriteFile(SidecarPath(path), []byte(m.HexHash()+"\n"), 0o644)
}

// Lockable checks the one rule that holds only for a new lock: created_at is
// in UTC, to the second.
func (m *Manifest) Lockable() error {
	created := m.root.get("created_at")
	if isLockTime(created.text) {
		return nil
	}
	mend := "YYYY-MM-DDTHH:MM:SSZ"
	if at, err := m.created(); err == nil {
		mend += fmt.Sprintf(", here %q", at.Format(lockTimeLayout))
	}
	return fmt.Errorf("line %d: a lock needs created_at in UTC and whole seconds; spell it %s", created.line, mend)
}
