package canon

import (
	"encoding/binary"
	"math"
	"reflect"

	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// A family is the codes that hold one kind of number: an integer, or the length
// of one kind of value.
type family struct {
	// A number below fixed is added to the code first.
	first byte
	fixed uint64
	// These are followed by the number in 1, 2 and 4 bytes. Zero is none.
	code8, code16, code32 byte
}

var (
	integers = family{0, 128, msgpcode.Uint8, msgpcode.Uint16, msgpcode.Uint32}
	texts    = family{msgpcode.FixedStrLow, 32, msgpcode.Str8, msgpcode.Str16, msgpcode.Str32}
	binaries = family{0, 0, msgpcode.Bin8, msgpcode.Bin16, msgpcode.Bin32}
	arrays   = family{msgpcode.FixedArrayLow, 16, 0, msgpcode.Array16, msgpcode.Array32}
	maps     = family{msgpcode.FixedMapLow, 16, 0, msgpcode.Map16, msgpcode.Map32}
)

// append writes n in its shortest form. Only an integer can need 8 bytes.
func (f *family) append(dst []byte, n uint64) []byte {
	switch {
	case n < f.fixed:
		return append(dst, f.first+byte(n))
	case n <= math.MaxUint8 && f.code8 != 0:
		return append(dst, f.code8, byte(n))
	case n <= math.MaxUint16:
		return binary.BigEndian.AppendUint16(append(dst, f.code16), uint16(n))
	case n <= math.MaxUint32:
		return binary.BigEndian.AppendUint32(append(dst, f.code32), uint32(n))
	}
	return binary.BigEndian.AppendUint64(append(dst, msgpcode.Uint64), n)
}

func appendText(dst []byte, s string) []byte { return append(texts.append(dst, uint64(len(s))), s...) }

// append writes v. What has no canonical form, a nil pointer or a negative
// integer, is written as no decoder here will take it.
func (p *plan) append(dst []byte, v reflect.Value) []byte {
	switch p.form {
	case boolForm:
		if v.Bool() {
			return append(dst, msgpcode.True)
		}
		return append(dst, msgpcode.False)
	case intForm:
		if v.Int() < 0 {
			return binary.BigEndian.AppendUint64(append(dst, msgpcode.Int64), uint64(v.Int()))
		}
		return integers.append(dst, uint64(v.Int()))
	case uintForm:
		return integers.append(dst, v.Uint())
	case floatForm:
		return binary.BigEndian.AppendUint64(append(dst, msgpcode.Double), math.Float64bits(v.Float()))
	case textForm:
		return appendText(dst, v.String())
	case bytesForm, fixedBytesForm:
		return append(binaries.append(dst, uint64(v.Len())), v.Bytes()...)
	case listForm:
		dst = arrays.append(dst, uint64(v.Len()))
		for i := range v.Len() {
			dst = p.elem.append(dst, v.Index(i))
		}
		return dst
	case pointerForm:
		if v.IsNil() {
			return append(dst, msgpcode.Nil)
		}
		return p.elem.append(dst, v.Elem())
	case tupleForm:
		dst = arrays.append(dst, uint64(len(p.fields)))
		for _, f := range p.fields {
			dst = f.append(dst, v.FieldByIndex(f.index))
		}
		return dst
	default:
		return p.appendMap(dst, v)
	}
}

func (p *plan) appendMap(dst []byte, v reflect.Value) []byte {
	var keys uint64
	for _, f := range p.fields {
		if !f.leftOut(v.FieldByIndex(f.index)) {
			keys++
		}
	}
	dst = maps.append(dst, keys)
	for _, f := range p.fields {
		if value := v.FieldByIndex(f.index); !f.leftOut(value) {
			dst = f.append(append(dst, f.key...), value)
		}
	}
	return dst
}
