package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.org/valid/internal/fault"
)

const (
	maxPathSize = 4096
	maxDepth    = 100
	separator   = string(filepath.Separator)
)

// An entry is what an archive says of one file, folder or link.
type entry struct {
	name     string
	mode     fs.FileMode
	modified time.Time
	body     io.Reader
	hardLink bool
	target   string
}

// A tree takes entries into a root, within limits.
//
// The root keeps our own writes inside. The validator's tools have no such
// guard, so no link may lead out either. That follows from three rules: an
// entry's parents are real folders, a folder is never replaced, and a link
// climbs only at its start, and no higher than the root.
type tree struct {
	ctx                 context.Context
	root                *os.Root
	written, maxWritten int64
	entries, maxEntries int
	// lastFolder and its parents are known to be real folders.
	lastFolder string
	buffer     []byte
}

func newTree(ctx context.Context, root *os.Root, opts Options) *tree {
	return &tree{ctx: ctx, root: root, maxWritten: opts.MaxUnpacked, maxEntries: opts.MaxEntries, buffer: make([]byte, copySize)}
}

func (t *tree) add(e entry) error {
	err := t.place(e)
	if err == nil || fault.Of(err) == fault.Invalid {
		return err
	}
	// These errors hold the name unquoted, line breaks and all.
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	} else if failed, ok := errors.AsType[*os.LinkError](err); ok {
		err = failed.Err
	}
	return fmt.Errorf("%.200q: %w", e.name, err)
}

func (t *tree) place(e entry) error {
	name := filepath.Clean(e.name)
	switch {
	case !filepath.IsLocal(name):
		return errors.New("it lies outside the folder")
	case len(name) > maxPathSize || len(e.target) > maxPathSize || strings.Count(name, separator) >= maxDepth:
		return errors.New("its path is too long")
	}
	if err := t.count(); err != nil {
		return err
	}
	if err := t.makeParents(filepath.Dir(name)); err != nil {
		return err
	}
	switch {
	case e.hardLink:
		return t.hardLink(name, filepath.Clean(e.target))
	case e.mode.IsDir():
		_, err := t.makeFolder(name)
		return err
	case e.mode.IsRegular():
		return t.replace(name, func() error { return t.writeFile(name, e) })
	case e.mode.Type() == fs.ModeSymlink:
		return t.symlink(name, filepath.FromSlash(e.target))
	}
	return errors.New("it is a device, a pipe or another special file")
}

func (t *tree) count() error {
	if t.entries++; t.entries > t.maxEntries {
		return t.tooMany()
	}
	return t.ctx.Err()
}

func (t *tree) tooMany() error {
	return fault.Invalid.Errorf("the deposit has more than %d entries: raise --max-entries if you expect that", t.maxEntries)
}

func (t *tree) makeParents(dir string) error {
	if dir == "." || strings.HasPrefix(t.lastFolder+separator, dir+separator) {
		return nil
	}
	if err := t.makeParents(filepath.Dir(dir)); err != nil {
		return err
	}
	if made, err := t.makeFolder(dir); err != nil || !made {
		return err
	}
	return t.count()
}

func (t *tree) makeFolder(name string) (made bool, err error) {
	info, err := t.root.Lstat(name)
	switch made = errors.Is(err, fs.ErrNotExist); {
	case made:
		err = t.root.Mkdir(name, 0o755)
	case err == nil && !info.IsDir():
		err = fmt.Errorf("it needs %.200q to be a folder, not a file or a link", name)
	}
	if err == nil {
		t.lastFolder = name
	}
	return made, err
}

// replace calls create, which must fail if name exists. The later of two
// entries wins, as in a tar that was appended to.
func (t *tree) replace(name string, create func() error) error {
	failed := create()
	if failed == nil {
		return nil
	}
	if info, err := t.root.Lstat(name); err == nil && info.IsDir() {
		return errors.New("a folder has the same name")
	}
	if !errors.Is(failed, fs.ErrExist) {
		return failed
	}
	if err := t.root.Remove(name); err != nil {
		return err
	}
	return create()
}

func (t *tree) writeFile(name string, e entry) error {
	var mode fs.FileMode = 0o644
	if e.mode&0o111 != 0 {
		mode = 0o755
	}
	file, err := t.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	// Sizes in headers are only claims, so the bytes themselves are counted.
	_, err = io.CopyBuffer(writerFunc(file.Write), &meter{Reader: e.body, done: t.written, check: t.checkWritten}, t.buffer)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	// Make and Snakemake go by these times.
	return t.root.Chtimes(name, time.Time{}, e.modified)
}

func (t *tree) checkWritten(total int64) error {
	if t.written = total; total > t.maxWritten {
		return fault.Invalid.Errorf("the deposit unpacks to more than %s: raise --max-unpacked if you expect that", size(t.maxWritten))
	}
	return t.ctx.Err()
}

func (t *tree) symlink(name, target string) error {
	steps := strings.Split(target, separator)
	rooted := steps[0] == "" || filepath.VolumeName(target) != ""
	if rooted || !filepath.IsLocal(filepath.Join(filepath.Dir(name), target)) {
		return fmt.Errorf("it links to %.200q, outside the folder", target)
	}
	// Where "a/.." leads depends on whether a is a link.
	if down := slices.IndexFunc(steps, func(s string) bool { return s != ".." && s != "." && s != "" }); down >= 0 && slices.Contains(steps[down:], "..") {
		return fmt.Errorf("it links to %.200q, which may be outside the folder", target)
	}
	return t.replace(name, func() error { return t.root.Symlink(target, name) })
}

func (t *tree) hardLink(name, target string) error {
	// A second name for a symbolic link could climb from another depth.
	if info, err := t.root.Lstat(target); err != nil || !info.Mode().IsRegular() {
		return fmt.Errorf("it links to %.200q, which is no file in the archive", target)
	}
	if name == target {
		return nil // tar writes this for a file that it is given twice
	}
	return t.replace(name, func() error { return t.root.Link(target, name) })
}
