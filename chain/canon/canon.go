// Package canon reads and writes the one MessagePack encoding that valid
// hashes and signs.
//
// A value has exactly one canonical form: integers and lengths take their
// shortest encoding, floats are 64-bit, text is UTF-8, a struct's keys keep
// their declared order, and negative integers, nil and extension types do not
// occur. Types given to this package must hold no Go map, and must mark
// omitempty any slice or pointer that may be nil.
//
// Unmarshal is safe on hostile bytes: it allocates in proportion to the input,
// never to what the input claims.
package canon

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/vmihailenco/msgpack/v5"
)

// ErrMalformed is wrapped by every error from Unmarshal.
var ErrMalformed = errors.New("malformed msgpack")

// Marshal returns the canonical encoding of v. It panics if v's type cannot be
// encoded, which no input can cause.
func Marshal(v any) []byte { return marshal(v, 256) }

func marshal(v any, sizeHint int) []byte {
	buf := bytes.NewBuffer(make([]byte, 0, sizeHint))
	enc := msgpack.GetEncoder()
	defer msgpack.PutEncoder(enc)
	enc.Reset(buf)
	enc.UseCompactInts(true)
	if err := enc.Encode(v); err != nil {
		panic(fmt.Sprintf("canon: cannot encode %T: %v", v, err))
	}
	return buf.Bytes()
}

// Unmarshal decodes data into the pointer v, and fails unless data is the
// canonical encoding of the result.
func Unmarshal(data []byte, v any) error {
	if err := scan(data); err != nil {
		return fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	if err := msgpack.Unmarshal(data, v); err != nil {
		return fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	// The library forgives unknown and repeated keys, overlong and overflowing
	// integers and more. None of them survives a round trip.
	if !bytes.Equal(marshal(v, len(data)), data) {
		return fmt.Errorf("%w: not canonical, or it has fields that this version does not know", ErrMalformed)
	}
	return nil
}
