package store

import (
	"errors"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// paddingFS writes zeros ahead of the end of Pebble's log. An fsync then seldom
// has the file's size or blocks to record as well, which nearly halves its time.
// Pebble reads up to the zeros, as it does up to the old end of a reused log.
type paddingFS struct{ vfs.FS }

const (
	logCategory = "pebble-wal"
	maxPadding  = 256 << 10
)

var zeros [maxPadding]byte

func (p paddingFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := p.FS.Create(name, category)
	if err != nil || category != logCategory {
		return file, err
	}
	return &paddedLog{File: file, fs: p.FS, name: name}, nil
}

func (p paddingFS) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := p.FS.ReuseForWrite(old, name, category)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &paddedLog{File: file, fs: p.FS, name: name, size: info.Size()}, nil
}

type paddedLog struct {
	vfs.File
	fs            vfs.FS
	name          string
	written, size int64
}

func (l *paddedLog) Write(p []byte) (int, error) {
	n, err := l.File.Write(p)
	if l.written += int64(n); err == nil && l.written > l.size {
		padding := zeros[:min(l.written/2, maxPadding)]
		l.size = l.written + int64(len(padding))
		_ = l.pad(padding) // without it, the log is only slower
	}
	return n, err
}

func (l *paddedLog) pad(padding []byte) error {
	file, err := l.fs.OpenReadWrite(l.name, logCategory)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(padding, l.written)
	return errors.Join(err, file.Close())
}
