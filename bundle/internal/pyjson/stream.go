package pyjson

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// ErrTruncated is input that ends inside a value.
var ErrTruncated = errors.New("the file stops in the middle of its JSON, so it was not written or copied in full")

// A Stream cuts a file of any size into values, for a Parser to check. It only
// matches brackets, which leaves the parsing free to run on other cores.
type Stream struct {
	in   *bufio.Reader
	line int
}

// NewStream reads r, past a byte order mark.
func NewStream(r io.Reader) *Stream {
	s := &Stream{in: bufio.NewReaderSize(r, 64<<10), line: 1}
	const mark = "\uFEFF"
	if start, _ := s.in.Peek(len(mark)); string(start) == mark { // the next read meets any error again
		s.consume(start)
	}
	return s
}

// buffered returns at least one unread byte.
func (s *Stream) buffered() ([]byte, error) {
	if _, err := s.in.Peek(1); err != nil {
		return nil, err
	}
	return s.in.Peek(s.in.Buffered())
}

func (s *Stream) consume(read []byte) {
	s.line += bytes.Count(read, []byte{'\n'})
	_, _ = s.in.Discard(len(read)) // they are in the buffer
}

// Peek skips white space and returns the next byte, or io.EOF.
func (s *Stream) Peek() (byte, error) {
	for {
		chunk, err := s.buffered()
		if err != nil {
			return 0, err
		}
		for i, c := range chunk {
			if !isSpace(c) {
				if i > 0 {
					s.consume(chunk[:i])
				}
				return c, nil
			}
		}
		s.consume(chunk)
	}
}

// need is Peek inside a value.
func (s *Stream) need() (byte, error) {
	c, err := s.Peek()
	return c, s.inside(err)
}

func (s *Stream) inside(err error) error {
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("line %d: %w", s.line, ErrTruncated)
	}
	return err
}

func (s *Stream) expect(want byte) error {
	c, err := s.need()
	if err != nil {
		return err
	}
	if c != want {
		return &syntaxError{s.line, fmt.Sprintf("the JSON needs %q, not %q", want, []byte{c})}
	}
	_, err = s.in.ReadByte()
	return err
}

// End returns an error unless only white space is left.
func (s *Stream) End() error {
	_, err := s.Peek()
	switch {
	case err == nil:
		return &syntaxError{s.line, "more follows the JSON value"}
	case errors.Is(err, io.EOF):
		return nil
	default:
		return err
	}
}

// AppendLine appends the next line that is not blank, and returns its number.
// At the end it returns io.EOF.
func (s *Stream) AppendLine(dst []byte) (_ []byte, line int, err error) {
	if _, err := s.Peek(); err != nil {
		return dst, 0, err
	}
	for start := len(dst); len(dst)-start <= MaxSize; {
		part, err := s.in.ReadSlice('\n')
		dst = append(dst, part...)
		if err == nil || errors.Is(err, io.EOF) {
			s.line++
			return bytes.TrimSuffix(dst, []byte{'\n'}), s.line - 1, nil
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			return dst, 0, err
		}
	}
	return dst, 0, OnLine(s.line, tooLarge(MaxSize))
}

// AppendValue appends the next value unchecked, and returns its first line.
func (s *Stream) AppendValue(dst []byte) (_ []byte, line int, err error) {
	return s.appendWithin(dst, len(dst)+MaxSize, MaxSize)
}

// appendWithin fails, naming the limit, once dst would be longer than room.
func (s *Stream) appendWithin(dst []byte, room, limit int) (_ []byte, line int, err error) {
	if _, err := s.need(); err != nil {
		return dst, 0, err
	}
	line = s.line
	err = s.scan(func(part []byte) error {
		if len(dst)+len(part) > room {
			return OnLine(line, tooLarge(limit))
		}
		dst = append(dst, part...)
		return nil
	})
	return dst, line, err
}

// Skip passes over the next value, however large.
func (s *Stream) Skip() error {
	if _, err := s.need(); err != nil {
		return err
	}
	return s.scan(func([]byte) error { return nil })
}

func (s *Stream) scan(use func(part []byte) error) error {
	var e extent
	for {
		chunk, err := s.buffered()
		if err != nil {
			return s.inside(err)
		}
		n, complete := e.advance(chunk)
		if err := use(chunk[:n]); err != nil {
			return err
		}
		if s.consume(chunk[:n]); complete {
			return nil
		}
	}
}

// An extent finds where a value ends, across chunks.
type extent struct {
	depth    int
	inString bool
	// resume is 1 when the last chunk ended between a backslash and its letter.
	resume int
}

func (e *extent) advance(chunk []byte) (n int, complete bool) {
	i := e.resume
	for ; i < len(chunk); i++ {
		if e.inString {
			if i = skipPlain(chunk, i); i == len(chunk) {
				break
			}
			switch chunk[i] {
			case '\\':
				i++
			case '"':
				if e.inString = false; e.depth == 0 {
					return i + 1, true
				}
			}
			continue
		}
		switch chunk[i] {
		case ' ':
		case '"':
			e.inString = true
		case '{', '[':
			e.depth++
		case '}', ']':
			if e.depth--; e.depth <= 0 {
				return i + 1 + e.depth, true // a bare word ends before its container's bracket
			}
		case ',':
			if e.depth == 0 {
				return i, true
			}
		}
	}
	e.resume = i - len(chunk)
	return len(chunk), false
}

// Items reads an array. Each call of item must read or skip one value.
func (s *Stream) Items(item func() error) error { return s.sequence('[', ']', item) }

func (s *Stream) sequence(opener, closer byte, element func() error) error {
	if err := s.expect(opener); err != nil {
		return err
	}
	for first := true; ; first = false {
		c, err := s.need()
		if err != nil || c == closer {
			return s.expect(closer)
		}
		if !first {
			if err := s.expect(','); err != nil {
				return err
			}
		}
		if err := element(); err != nil {
			return err
		}
	}
}

// Members reads an object. Each call of member must read or skip one value,
// whose first byte it is given. The key lasts for that call.
func (s *Stream) Members(member func(key Value, first byte) error) error {
	var parser Parser
	var raw []byte
	return s.sequence('{', '}', func() error {
		const maxKey = 1 << 20
		if c, err := s.need(); err != nil || c != '"' {
			return s.expect('"')
		}
		var line int
		var err error
		if raw, line, err = s.appendWithin(raw[:0], maxKey, maxKey); err != nil {
			return err
		}
		key, err := parser.Parse(raw)
		if err != nil {
			return OnLine(line, err)
		}
		if err := s.expect(':'); err != nil {
			return err
		}
		first, err := s.need()
		if err != nil {
			return err
		}
		return member(key, first)
	})
}

// Document reads a file that is one object of at most limit bytes, not counting
// the arrays that have a function in streamed. That function reads or skips the
// array, and the result holds [] in its place.
func (s *Stream) Document(limit int, streamed map[string]func() error) (Value, error) {
	var parser Parser
	kept := []byte{'{'}
	err := s.Members(func(key Value, first byte) (err error) {
		if len(kept) > 1 {
			kept = append(kept, ',')
		}
		kept = append(append(kept, key.Raw()...), ':')
		if read := streamed[key.Str()]; read != nil && first == '[' && len(kept) < limit {
			kept = append(kept, "[]"...)
			return read()
		}
		start, line := len(kept), 0
		if kept, line, err = s.appendWithin(kept, limit, limit); err != nil {
			return err
		}
		// Only here is the line in the file known.
		if _, err := parser.Parse(kept[start:]); err != nil {
			return OnLine(line, err)
		}
		return nil
	})
	if err == nil {
		err = s.End()
	}
	if err != nil {
		return Value{}, err
	}
	document, err := parser.Parse(append(kept, '}'))
	if err != nil {
		return Value{}, err
	}
	return document, document.Unique()
}
