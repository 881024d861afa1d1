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

// text writes the members in order, which leaves a canonical object canonical.
func (o object) text() []byte {
	dst := []byte{'{'}
	for i, m := range o {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(append(pyjson.AppendQuoted(dst, m.key), ':'), m.value...)
	}
	return append(dst, '}')
}

// canonicalize returns a JSON text in the form of RFC 8785. A depth of zero is the parser's own limit.
func canonicalize(text []byte, maxDepth int) ([]byte, error) {
	v, err := (&pyjson.Parser{MaxDepth: maxDepth}).Parse(text)
	if err != nil {
		return nil, err
	}
	return v.AppendCanonical(nil)
}
