package canon

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"sync"
)

// A form is how a Go type is written.
type form int

const (
	boolForm form = iota
	intForm
	uintForm
	floatForm
	textForm
	bytesForm      // a slice of bytes
	fixedBytesForm // an array of bytes, such as a hash
	listForm
	pointerForm
	mapForm   // a struct, by its keys
	tupleForm // a struct marked as_array
)

// A plan is what reflection says of a type, worked out once.
type plan struct {
	form   form
	elem   *plan
	fields []field
}

type field struct {
	*plan
	index []int
	// key is the field's name, encoded.
	key      []byte
	optional bool
}

var plans sync.Map // of reflect.Type to *plan

func planOf(t reflect.Type) *plan {
	p, ok := plans.Load(t)
	if !ok {
		p, _ = plans.LoadOrStore(t, planner{}.plan(t))
	}
	return p.(*plan)
}

// A planner remembers the plans that it has begun, since a type may hold itself.
type planner map[reflect.Type]*plan

func (begun planner) plan(t reflect.Type) *plan {
	if p := begun[t]; p != nil {
		return p
	}
	p := new(plan)
	begun[t] = p
	switch kind := t.Kind(); {
	case kind == reflect.Bool:
		p.form = boolForm
	case reflect.Int <= kind && kind <= reflect.Int64:
		p.form = intForm
	case reflect.Uint <= kind && kind <= reflect.Uint64:
		p.form = uintForm
	case kind == reflect.Float64:
		p.form = floatForm
	case kind == reflect.String:
		p.form = textForm
	case kind == reflect.Array && t.Elem().Kind() == reflect.Uint8:
		p.form = fixedBytesForm
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		p.form = bytesForm
	case kind == reflect.Slice:
		p.form, p.elem = listForm, begun.plan(t.Elem())
	case kind == reflect.Pointer:
		p.form, p.elem = pointerForm, begun.plan(t.Elem())
	case kind == reflect.Struct:
		p.form, p.fields = mapForm, begun.fields(t)
		if marker, ok := t.FieldByName("_msgpack"); ok && marker.Tag.Get("msgpack") == ",as_array" {
			p.form = tupleForm
		}
	default:
		panic(fmt.Sprintf("canon: %s has no canonical form", t))
	}
	return p
}

// fields lists a struct's exported fields, with those of an embedded struct in its place.
func (begun planner) fields(t reflect.Type) (fields []field) {
	for f := range t.Fields() {
		name, option, _ := strings.Cut(f.Tag.Get("msgpack"), ",")
		switch {
		case name == "-" || !f.IsExported():
		case f.Anonymous && f.Type.Kind() == reflect.Struct:
			for _, inner := range begun.fields(f.Type) {
				inner.index = append([]int{f.Index[0]}, inner.index...)
				fields = append(fields, inner)
			}
		default:
			fields = append(fields, field{begun.plan(f.Type), f.Index, appendText(nil, cmp.Or(name, f.Name)), option == "omitempty"})
		}
	}
	return fields
}

// leftOut reports whether the field has no place in an encoding when it holds v.
func (f *field) leftOut(v reflect.Value) bool {
	switch {
	case !f.optional:
		return false
	case f.form == bytesForm || f.form == listForm:
		return v.Len() == 0
	}
	return v.IsZero()
}
