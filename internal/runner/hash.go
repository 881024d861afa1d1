package runner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"hash"
	"io"
	"os"

	"example.org/valid/chain"
)

// copySize is large enough that system calls cost little beside hashing.
const copySize = 256 << 10

// HashFile returns the SHA-256 of a file or a pipe. If progress is not nil, it
// is told how many bytes are done, of a total that is -1 if unknown.
func HashFile(ctx context.Context, path string, progress func(done, total int64)) (chain.Hash, error) {
	file, err := os.Open(path)
	if err != nil {
		return chain.Hash{}, err
	}
	defer func() { _ = file.Close() }()
	if progress == nil {
		progress = func(int64, int64) {}
	}
	digest, _, err := digestOf(ctx, file, progress)
	if err != nil {
		return chain.Hash{}, err
	}
	return sum(digest), nil
}

// digestOf hashes a newly opened file. It closes the file if ctx ends first,
// which is what ends a read from a silent pipe.
func digestOf(ctx context.Context, file *os.File, progress func(done, total int64)) (hash.Hash, int64, error) {
	defer context.AfterFunc(ctx, func() { _ = file.Close() })()
	info, err := file.Stat()
	if err != nil {
		return nil, 0, cmp.Or(ctx.Err(), err)
	}
	digest, total := sha256.New(), cmp.Or(info.Size(), -1)
	size, err := io.CopyBuffer(digest, &meter{Reader: file, check: func(done int64) error {
		progress(done, total)
		return nil
	}}, make([]byte, copySize))
	return digest, size, cmp.Or(ctx.Err(), err)
}

func sum(digest hash.Hash) chain.Hash { return chain.Hash(digest.Sum(nil)) }

// A meter shows check the count of bytes after each read. If check fails, that
// read's bytes are withheld.
type meter struct {
	io.Reader
	done  int64
	check func(done int64) error
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.done += int64(n)
	if err := m.check(m.done); err != nil {
		return 0, err
	}
	return n, err
}
