package runner

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"io/fs"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// tarOverhead is a generous allowance for an entry's headers and padding.
const tarOverhead = 16 << 10

var errNotTar = errors.New("not a tar archive")

// extractTar returns errNotTar, with nothing written, for any other file.
func extractTar(source *io.SectionReader, t *tree) error {
	plain, err := decompress(source)
	if err != nil {
		return err
	}
	defer func() { _ = plain.Close() }()
	// Headers can be a bomb too, and they never reach the tree.
	archive := tar.NewReader(&meter{Reader: plain, check: func(done int64) error {
		if done-t.written > int64(t.entries+256)*tarOverhead {
			return errors.New("it holds far more headers than files")
		}
		return nil
	}})
	header, err := archive.Next()
	if errors.Is(err, tar.ErrHeader) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errNotTar
	}
	for ; err == nil; header, err = archive.Next() {
		if header.Typeflag == tar.TypeXGlobalHeader {
			continue // git archive notes its commit here
		}
		if err := t.add(tarEntry(header, archive)); err != nil {
			return err
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	// The compressor's checksum comes after tar's padding. Bytes after that do no harm.
	if _, err := io.CopyN(io.Discard, plain, 1<<20); !errors.Is(err, io.EOF) && !errors.Is(err, gzip.ErrHeader) {
		return err
	}
	return nil
}

func tarEntry(header *tar.Header, body io.Reader) entry {
	e := entry{name: header.Name, mode: fs.FileMode(header.Mode).Perm(), modified: header.ModTime, target: header.Linkname, body: body}
	switch header.Typeflag {
	case tar.TypeReg, tar.TypeGNUSparse, tar.TypeCont:
	case tar.TypeLink:
		e.hardLink = true
	case tar.TypeDir:
		e.mode |= fs.ModeDir
	case tar.TypeSymlink:
		e.mode |= fs.ModeSymlink
	default:
		e.mode |= fs.ModeIrregular
	}
	return e
}

// decompress returns a file's bytes with one layer of compression taken off, if it has one.
func decompress(source *io.SectionReader) (io.ReadCloser, error) {
	start, r := head(source), bufio.NewReaderSize(source, copySize)
	at := func(offset int, magic string) bool {
		return bytes.HasPrefix(start[min(offset, len(start)):], []byte(magic))
	}
	switch {
	case at(257, "ustar"): // a plain tar starts with a name, which may look like anything
	case at(0, "\x1f\x8b\x08"):
		return gzip.NewReader(r)
	case at(0, "BZh") && at(4, "1AY&SY"):
		return io.NopCloser(bzip2.NewReader(r)), nil
	case at(0, "\x28\xb5\x2f\xfd"), at(0, "\x50\x2a\x4d\x18"): // pzstd starts with a skippable frame
		decoder, err := zstd.NewReader(r)
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	case at(0, "\xfd7zXZ\x00"):
		decoder, err := xz.NewReader(r)
		return io.NopCloser(decoder), err
	}
	return io.NopCloser(r), nil
}
