package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"example.org/valid/internal/fault"
)

const adviseNoUnpack = "--no-unpack gives you the checked file as it is"

// unpack writes an archive's entries into root, or else the file itself.
func unpack(ctx context.Context, file *os.File, root *os.Root, opts Options) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	source := io.NewSectionReader(&tracked{ctx, file, info.Size(), 0, opts.report(Unpacking)}, 0, info.Size())
	err = extract(source, newTree(ctx, root, opts), opts)
	_, isDisk := errors.AsType[syscall.Errno](err)
	switch {
	case err == nil || fault.Of(err) == fault.Invalid:
		return err
	case isDisk:
		return fmt.Errorf("the deposit cannot be written: %w. Make room, or choose another folder with --into; %s", err, adviseNoUnpack)
	}
	return fault.Invalid.Errorf("the deposit has the right hash, but cannot be unpacked: %w. Tell the researcher; %s", err, adviseNoUnpack)
}

func extract(source *io.SectionReader, t *tree, opts Options) error {
	if !opts.NoUnpack {
		if start := head(source); bytes.HasPrefix(start, []byte("PK\x03\x04")) || bytes.HasPrefix(start, []byte("PK\x05\x06")) {
			return extractZip(source, t)
		}
		if err := extractTar(source, t); !errors.Is(err, errNotTar) {
			return err
		}
	}
	return t.add(entry{name: fileName(opts.URL), body: io.NewSectionReader(source, 0, source.Size())})
}

// fileName names a deposit that is one file. It goes by the request's URL alone,
// so that every validator has the same name, which is safe to type in a shell.
func fileName(link string) string {
	var name string
	if u, err := url.Parse(link); err == nil {
		name = path.Base(u.Path)
	}
	name = strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, name)
	name = strings.Trim(name[max(0, len(name)-100):], "._-")
	if !filepath.IsLocal(name) {
		return "data"
	}
	return name
}

// tracked reports how much of a file has been read, and ends with its context.
type tracked struct {
	ctx        context.Context
	file       io.ReaderAt
	size, done int64
	progress   func(done, total int64)
}

func (t *tracked) ReadAt(p []byte, offset int64) (int, error) {
	if err := t.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := t.file.ReadAt(p, offset)
	t.done = min(t.done+int64(n), t.size)
	t.progress(t.done, t.size)
	return n, err
}
