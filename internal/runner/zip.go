package runner

import (
	"archive/zip"
	"compress/bzip2"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/klauspost/compress/zstd"
)

const (
	zipEncrypted = 1 // a flag
	zipBzip2     = 12
	// zipIndexEntry is a generous mean size for an entry in the index.
	zipIndexEntry = 256
)

func extractZip(source *io.SectionReader, t *tree) error {
	index := &zipIndex{ReaderAt: source, tree: t}
	archive, err := zip.NewReader(index, source.Size())
	if err != nil {
		return err
	}
	index.loaded = true
	if len(archive.File) > t.maxEntries {
		return t.tooMany()
	}
	archive.RegisterDecompressor(zstd.ZipMethodWinZip, zstd.ZipDecompressor())
	archive.RegisterDecompressor(zipBzip2, func(r io.Reader) io.ReadCloser { return io.NopCloser(bzip2.NewReader(r)) })
	for _, file := range archive.File {
		if err := extractZipped(file, t); err != nil {
			return err
		}
	}
	return nil
}

func extractZipped(file *zip.File, t *tree) error {
	// Some Windows tools write their own separator.
	e := entry{name: strings.ReplaceAll(file.Name, `\`, "/"), mode: file.Mode(), modified: file.Modified}
	if strings.HasSuffix(e.name, "/") {
		e.mode = fs.ModeDir
	}
	if file.Flags&zipEncrypted != 0 {
		return fmt.Errorf("%.200q is encrypted", e.name)
	}
	body, err := file.Open()
	if err != nil {
		return fmt.Errorf("%.200q: %w", e.name, err)
	}
	defer func() { _ = body.Close() }()
	e.body = body
	if e.mode.Type() == fs.ModeSymlink {
		target, err := io.ReadAll(io.LimitReader(body, maxPathSize+1))
		if err != nil {
			return fmt.Errorf("%.200q: %w", e.name, err)
		}
		e.target = string(target)
	}
	return t.add(e)
}

// A zipIndex holds archive/zip to the entry limit while it loads the index,
// all of which it keeps in memory.
type zipIndex struct {
	io.ReaderAt
	tree   *tree
	read   int64
	loaded bool
}

func (z *zipIndex) ReadAt(p []byte, offset int64) (int, error) {
	if z.read += int64(len(p)); !z.loaded && (z.read-1<<20)/zipIndexEntry > int64(z.tree.maxEntries) {
		return 0, z.tree.tooMany()
	}
	return z.ReaderAt.ReadAt(p, offset)
}
