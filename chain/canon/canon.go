// Package canon reads and writes the one MessagePack encoding that valid
// hashes and signs.
//
// A value has exactly one canonical form: integers and lengths take their
// shortest encoding, floats are 64-bit, text is UTF-8, a struct's keys keep
// their declared order, and negative integers, nil and extension types do not
// occur. Types given to this package must hold no Go map or interface, and must
// mark omitempty any pointer that may be nil.
//
// Its struct tags are those of vmihailenco/msgpack, and the tests hold it to
// that library's bytes. The library's decoder forgives other encodings, so it
// would have to encode every value again to compare.
//
// Unmarshal is safe on hostile bytes: it allocates in proportion to the input,
// never to what the input claims.
package canon

import (
	"errors"
	"fmt"
	"reflect"
	"sync"
)

// ErrMalformed is wrapped by every error from Unmarshal.
var ErrMalformed = errors.New("malformed msgpack")

var scratch = sync.Pool{New: func() any { return new([]byte) }}

// Marshal returns the canonical encoding of v, or of what it points to. It panics
// if v's type cannot be encoded, which no input can cause.
func Marshal(v any) []byte {
	return MarshalWith(v, func(size int) []byte { return make([]byte, size) })
}

// MarshalWith is Marshal into a buffer that allocate gives.
func MarshalWith(v any, allocate func(size int) []byte) []byte {
	value := reflect.Indirect(reflect.ValueOf(v))
	if !value.CanAddr() { // which reading an array of bytes needs
		value = reflect.New(value.Type()).Elem()
		value.Set(reflect.ValueOf(v))
	}
	buf := scratch.Get().(*[]byte)
	defer scratch.Put(buf)
	*buf = planOf(value.Type()).append((*buf)[:0], value)
	return append(allocate(len(*buf))[:0], *buf...)
}

// Unmarshal decodes data into the pointer v, and fails unless data is the
// canonical encoding of the result.
func Unmarshal(data []byte, v any) error { return unmarshal(decoder{rest: data}, v) }

// UnmarshalShared is Unmarshal for data that never changes: the byte slices in
// v are parts of it.
func UnmarshalShared(data []byte, v any) error { return unmarshal(decoder{rest: data, share: true}, v) }

func unmarshal(d decoder, v any) error {
	if err := scan(d.rest); err != nil {
		return fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	value := reflect.ValueOf(v).Elem()
	value.SetZero()
	if !d.value(planOf(value.Type()), value) {
		return fmt.Errorf("%w: not canonical, or it has fields that this version does not know", ErrMalformed)
	}
	return nil
}
