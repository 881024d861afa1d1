package canon

import (
	"bytes"
	"encoding/binary"
	"math"
	"reflect"

	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// A decoder reads what has passed scan, so it can believe every length. Its
// methods report false at the first byte that Marshal would not have written.
type decoder struct {
	rest []byte
	// share has byte slices refer to the input.
	share bool
}

func (d *decoder) take(n uint64) []byte {
	taken := d.rest[:n:n]
	d.rest = d.rest[n:]
	return taken
}

// skip passes over prefix, if that comes next.
func (d *decoder) skip(prefix ...byte) (found bool) {
	d.rest, found = bytes.CutPrefix(d.rest, prefix)
	return found
}

// number reads an integer or a length, which must be of this family and in its
// shortest form.
func (d *decoder) number(f *family) (n uint64, ok bool) {
	switch code := d.rest[0]; {
	case uint64(code-f.first) < f.fixed:
		n = uint64(code - f.first)
	case code == f.code8 && f.code8 != 0:
		n = uint64(d.rest[1])
	case code == f.code16:
		n = uint64(binary.BigEndian.Uint16(d.rest[1:]))
	case code == f.code32:
		n = uint64(binary.BigEndian.Uint32(d.rest[1:]))
	case code == msgpcode.Uint64 && f == &integers:
		n = binary.BigEndian.Uint64(d.rest[1:])
	default:
		return 0, false
	}
	var shortest [9]byte
	return n, d.skip(f.append(shortest[:0], n)...)
}

func (d *decoder) body(f *family) ([]byte, bool) {
	n, ok := d.number(f)
	if !ok {
		return nil, false
	}
	return d.take(n), true
}

func (d *decoder) value(p *plan, v reflect.Value) bool {
	switch p.form {
	case boolForm:
		v.SetBool(d.skip(msgpcode.True))
		return v.Bool() || d.skip(msgpcode.False)
	case intForm:
		n, ok := d.number(&integers)
		v.SetInt(int64(n))
		return ok && v.Int() == int64(n)
	case uintForm:
		n, ok := d.number(&integers)
		v.SetUint(n)
		return ok && v.Uint() == n
	case floatForm:
		ok := d.skip(msgpcode.Double)
		if ok {
			v.SetFloat(math.Float64frombits(binary.BigEndian.Uint64(d.take(8))))
		}
		return ok
	case textForm:
		text, ok := d.body(&texts)
		v.SetString(string(text))
		return ok
	case bytesForm:
		data, ok := d.body(&binaries)
		if !d.share {
			data = bytes.Clone(data)
		}
		v.SetBytes(data)
		return ok
	case fixedBytesForm:
		data, ok := d.body(&binaries)
		copy(v.Bytes(), data)
		return ok && len(data) == v.Len()
	case listForm:
		return d.list(p.elem, v)
	case pointerForm:
		v.Set(reflect.New(v.Type().Elem()))
		return d.value(p.elem, v.Elem())
	case tupleForm:
		return d.tuple(p.fields, v)
	default:
		return d.keyed(p.fields, v)
	}
}

func (d *decoder) list(elem *plan, v reflect.Value) bool {
	n, ok := d.number(&arrays)
	if !ok {
		return false
	}
	v.Grow(int(n))
	v.SetLen(int(n))
	for i := 0; i < int(n) && ok; i++ {
		ok = d.value(elem, v.Index(i))
	}
	return ok
}

func (d *decoder) tuple(fields []field, v reflect.Value) bool {
	n, ok := d.number(&arrays)
	ok = ok && n == uint64(len(fields))
	for i := 0; i < len(fields) && ok; i++ {
		ok = d.value(fields[i].plan, v.FieldByIndex(fields[i].index))
	}
	return ok
}

func (d *decoder) keyed(fields []field, v reflect.Value) bool {
	keys, ok := d.number(&maps)
	for i := 0; i < len(fields) && ok; i++ {
		f := &fields[i]
		if ok = f.optional; keys > 0 && d.skip(f.key...) {
			value := v.FieldByIndex(f.index)
			keys, ok = keys-1, d.value(f.plan, value) && !f.leftOut(value)
		}
	}
	return ok && keys == 0
}
