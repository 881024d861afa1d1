package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/moby/sys/atomicwriter"
	"github.com/spf13/pflag"
)

// An outputFlag is -o, for a command that makes one kind of file. It writes
// whole files only, and replaces only one of the same kind unless forced.
type outputFlag struct {
	path  string
	force bool
	noun  string
	// sameKind reports whether an existing file is such a file.
	sameKind func(path string) bool
}

func (o *outputFlag) addTo(flags *pflag.FlagSet) {
	flags.StringVarP(&o.path, "output", "o", "", "write the "+o.noun+" to `FILE` (default: stdout)")
	flags.BoolVar(&o.force, "force", false, "let -o replace a file that is not a "+o.noun)
}

// check finds a bad -o before the work is done.
func (o *outputFlag) check() error {
	if o.path == "" {
		return nil
	}
	info, err := os.Lstat(o.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if _, err := os.Stat(filepath.Dir(o.path)); err != nil {
			return fmt.Errorf("-o: %w; make the folder first", err)
		}
		return nil
	case err != nil:
		return fmt.Errorf("-o: %w", err)
	case !info.Mode().IsRegular():
		return fmt.Errorf("-o: %s is not a regular file; name one, or leave out -o to use stdout", o.path)
	case o.force || info.Size() == 0 || o.sameKind(o.path):
		return nil
	default:
		return fmt.Errorf("-o: %s holds something other than a %s; choose another name, or give --force to replace it", o.path, o.noun)
	}
}

// decodesWith makes a sameKind from a file's reader.
func decodesWith[T any](read func(io.Reader) (T, error)) func(path string) bool {
	return func(path string) bool {
		_, err := decodeFile(path, read)
		return err == nil
	}
}

// deliver writes content to -o and prints the summary, or else prints content.
func (c *cli) deliver(o *outputFlag, content []byte, summary any, text func(*page)) error {
	if o.path == "" {
		c.answered = true
		_, err := c.stdout.Write(content)
		return err
	}
	old, err := os.Stat(o.path)
	replaced := err == nil && old.Size() > 0
	if err := atomicwriter.WriteFile(o.path, content, 0o644); err != nil {
		return fmt.Errorf("-o: %w", err)
	}
	if replaced {
		c.note("Replaced what was in %s.", o.path)
	}
	return c.result(summary, text)
}

// deliverJSON is deliver for a value that is its own summary under --json.
func (c *cli) deliverJSON(o *outputFlag, value any, what string) error {
	var file bytes.Buffer
	if err := (&output{stdout: &file, json: true}).result(value, nil); err != nil {
		return err
	}
	return c.deliver(o, file.Bytes(), value, func(p *page) { p.line("Wrote %s to %s.", what, o.path) })
}

// decodeFile decodes a file, and names it in any error.
func decodeFile[T any](path string, read func(io.Reader) (T, error)) (value T, err error) {
	file, err := os.Open(path)
	if err != nil {
		return value, err
	}
	defer func() { _ = file.Close() }()
	if value, err = read(file); err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return value, err
}
