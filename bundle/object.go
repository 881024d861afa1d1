package bundle

import (
	"slices"

	"example.org/valid/bundle/internal/pyjson"
)

// An object is a JSON object that members can be taken from and added to.
type object []member

type member struct {
	key   string
	value []byte
}

func objectOf(v pyjson.Value) (o object) {
	for key, value := range v.Members() {
		o = append(o, member{key.Str(), value.Raw()})
	}
	return o
}

func (o object) without(keys ...string) object {
	return slices.DeleteFunc(slices.Clone(o), func(m member) bool { return slices.Contains(keys, m.key) })
}

// withoutNull drops those of the keys that are null.
func (o object) withoutNull(keys ...string) object {
	return slices.DeleteFunc(o, func(m member) bool { return string(m.value) == "null" && slices.Contains(keys, m.key) })
}

// appendTo writes the members in order, which leaves a canonical object canonical.
func (o object) appendTo(dst []byte) []byte {
	dst = append(dst, '{')
	for i, m := range o {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(append(pyjson.AppendQuoted(dst, m.key), ':'), m.value...)
	}
	return append(dst, '}')
}

// canonicalize returns a JSON text in canonical form, parsed.
func canonicalize(text []byte, maxDepth int) (pyjson.Value, error) {
	parser := &pyjson.Parser{MaxDepth: maxDepth}
	v, err := parser.Parse(text)
	if err != nil {
		return v, err
	}
	if text, err = v.AppendCanonical(nil); err != nil {
		return v, err
	}
	return parser.Parse(text)
}
