package logs

import (
	"context"
	"fmt"
	"io"
	"os"

	"example.org/valid/bundle/internal/pyjson"
)

// A meter reports progress through the files of a log.
type meter struct {
	report      func(done, total int64)
	done, total int64
}

// expect adds files to the total. One that cannot be sized fails when it is opened.
func (m *meter) expect(paths ...string) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			m.total += info.Size()
		}
	}
}

func (m *meter) advance(n int64) {
	switch m.done += n; {
	case m.report == nil:
	case m.done > m.total: // a pipe
		m.report(m.done, -1)
	default:
		m.report(m.done, m.total)
	}
}

func (m *meter) Write(p []byte) (int, error) {
	m.advance(int64(len(p)))
	return len(p), nil
}

// withFile opens a file for use, and names it in any error. Cancelling closes
// the file, which also ends a read that waits on a pipe.
func withFile(ctx context.Context, path string, use func(*os.File) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	defer context.AfterFunc(ctx, func() { _ = file.Close() })()
	if err := use(file); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// stream is withFile for JSON, counting the bytes as they are read.
func (m *meter) stream(ctx context.Context, path string, use func(*pyjson.Stream) error) error {
	return withFile(ctx, path, func(file *os.File) error { return use(pyjson.NewStream(io.TeeReader(file, m))) })
}
