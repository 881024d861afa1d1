package canon

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

const (
	// MaxDepth is how deeply arrays and maps may nest.
	MaxDepth = 8
	// MaxValues is how many values one encoding may hold. A one-byte value can
	// decode to a far larger struct, so the input's size alone is no bound.
	MaxValues = 1 << 15
)

var errTruncated = errors.New("a length runs past the end of the input")

// scan checks, without allocating, that data is one value whose lengths are
// all true. The decoder believes them, and recurses without limit.
func scan(data []byte) error {
	s := scanner{rest: data}
	if err := s.value(0); err != nil {
		return err
	}
	if len(s.rest) > 0 {
		return fmt.Errorf("%d bytes follow the value", len(s.rest))
	}
	return nil
}

type scanner struct {
	rest   []byte
	values int
}

func (s *scanner) value(depth int) error {
	if s.values++; s.values > MaxValues {
		return fmt.Errorf("more than %d values", MaxValues)
	}
	head, err := s.take(1)
	if err != nil {
		return err
	}
	code := head[0]
	n, err := s.length(code)
	if err != nil {
		return err
	}
	switch {
	case msgpcode.IsFixedMap(code), code == msgpcode.Map16, code == msgpcode.Map32:
		return s.children(2*n, depth+1)
	case msgpcode.IsFixedArray(code), code == msgpcode.Array16, code == msgpcode.Array32:
		return s.children(n, depth+1)
	}
	body, err := s.take(n)
	switch {
	case err != nil:
		return err
	case msgpcode.IsString(code) && !utf8.Valid(body):
		return errors.New("text is not UTF-8")
	case code == msgpcode.Uint64 && body[0] >= 0x80:
		return errors.New("an integer is 2^63 or more")
	}
	return nil
}

func (s *scanner) children(n uint64, depth int) error {
	if depth > MaxDepth {
		return fmt.Errorf("nested more than %d deep", MaxDepth)
	}
	for range n {
		if err := s.value(depth); err != nil {
			return err
		}
	}
	return nil
}

// length returns how many bytes, elements or pairs follow a value's header.
func (s *scanner) length(code byte) (uint64, error) {
	switch {
	case code <= msgpcode.PosFixedNumHigh:
		return 0, nil
	case msgpcode.IsFixedMap(code), msgpcode.IsFixedArray(code):
		return uint64(code & 0x0f), nil
	case msgpcode.IsFixedString(code):
		return uint64(code & msgpcode.FixedStrMask), nil
	}
	switch code {
	case msgpcode.False, msgpcode.True:
		return 0, nil
	case msgpcode.Uint8:
		return 1, nil
	case msgpcode.Uint16:
		return 2, nil
	case msgpcode.Uint32:
		return 4, nil
	case msgpcode.Uint64, msgpcode.Double:
		return 8, nil
	case msgpcode.Str8, msgpcode.Bin8:
		return s.bigEndian(1)
	case msgpcode.Str16, msgpcode.Bin16, msgpcode.Array16, msgpcode.Map16:
		return s.bigEndian(2)
	case msgpcode.Str32, msgpcode.Bin32, msgpcode.Array32, msgpcode.Map32:
		return s.bigEndian(4)
	}
	return 0, fmt.Errorf("type 0x%02x is not allowed", code)
}

func (s *scanner) bigEndian(size uint64) (uint64, error) {
	digits, err := s.take(size)
	var n uint64
	for _, d := range digits {
		n = n<<8 | uint64(d)
	}
	return n, err
}

func (s *scanner) take(n uint64) ([]byte, error) {
	if n > uint64(len(s.rest)) {
		return nil, errTruncated
	}
	taken := s.rest[:n]
	s.rest = s.rest[n:]
	return taken, nil
}
