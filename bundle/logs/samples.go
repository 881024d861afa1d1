package logs

import (
	"context"
	"errors"
	"fmt"
	"io"

	"example.org/valid/bundle/internal/pyjson"
)

// maxHeader bounds all of a log that is not samples.
const maxHeader = 128 << 20

// readLines reads one sample a line.
func (r *reading) readLines(ctx context.Context, path string) error {
	r.meter.expect(path)
	return r.addLines(ctx, path, nil)
}

func (r *reading) addLines(ctx context.Context, path string, shape shaper) error {
	return r.meter.stream(ctx, path, func(s *pyjson.Stream) error {
		err := r.addAll(ctx, lines(s), shape)
		if pyjson.IsSyntax(err) {
			return fmt.Errorf("%w; each line must hold one whole JSON value, and end in LF or CRLF", err)
		}
		return err
	})
}

// lines feeds the rest of s, a line at a time.
func lines(s *pyjson.Stream) feed {
	return func(p *pipeline) error {
		for {
			if err := p.addText(s.AppendLine); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
		}
	}
}

// readArray reads a file that is one array of samples.
func (r *reading) readArray(ctx context.Context, path string) error {
	r.meter.expect(path)
	return r.meter.stream(ctx, path, func(s *pyjson.Stream) error {
		if err := r.addAll(ctx, items(s), nil); err != nil {
			return err
		}
		return s.End()
	})
}

// readWrapped reads the samples that lie beside a bundle in its file.
func (r *reading) readWrapped(ctx context.Context, path string) error {
	r.meter.expect(path)
	return r.meter.stream(ctx, path, func(s *pyjson.Stream) error {
		_, err := s.Document(maxHeader, map[string]func() error{"samples": func() error { return r.addAll(ctx, items(s), nil) }})
		return err
	})
}

// items feeds the elements of the array that s is at.
func items(s *pyjson.Stream) feed {
	return func(p *pipeline) error {
		return s.Items(func() error { return p.addText(s.AppendValue) })
	}
}
