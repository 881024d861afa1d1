package store

import (
	"archive/tar"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"github.com/cockroachdb/pebble/v2"
)

// checkpointsDir is inside the store, so that tables are linked and not copied.
const checkpointsDir = "checkpoints"

var fileName = regexp.MustCompile(`^(` + formatFile + `|\d+\.(sst|log|blob)|(MANIFEST|OPTIONS)-\d+|marker\.[a-z-]+\.\d+\.[A-Z0-9-]+)$`)

// IsFile reports whether a store keeps its state in files with such a name.
func IsFile(name string) bool { return fileName.MatchString(name) }

// WithCheckpoint calls use with the directory of a copy of the store as it is
// now, which is removed afterwards. Writes wait only while the copy is made.
func (s *Store) WithCheckpoint(use func(dir string) error) (err error) {
	dir := filepath.Join(s.halt.dir, checkpointsDir, rand.Text())
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	// A log that is copied while it is being written can read as damaged.
	s.writing.Lock()
	err = s.halt.run(func() error { return s.db.Checkpoint(dir, pebble.WithFlushedWAL()) })
	s.writing.Unlock()
	if err == nil {
		err = writeFormat(dir)
	}
	if err != nil {
		return fmt.Errorf("cannot make a checkpoint of the store: %w. A stopped node needs none, so stop the daemon and try again", err)
	}
	return use(dir)
}

// Pack writes the files of a checkpoint, or of a store that is not open, as a tar stream.
func Pack(w io.Writer, dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	archive := tar.NewWriter(w)
	for _, entry := range entries {
		if !IsFile(entry.Name()) {
			continue
		}
		if err := packFile(archive, filepath.Join(dir, entry.Name())); err != nil {
			return err
		}
	}
	return archive.Close()
}

func packFile(archive *tar.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := archive.WriteHeader(&tar.Header{Name: info.Name(), Size: info.Size(), Mode: 0o600}); err != nil {
		return err
	}
	_, err = io.Copy(archive, file)
	return err
}
