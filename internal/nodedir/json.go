package nodedir

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxJSONSize = 1 << 20

// Text decodes a file as editors save it: UTF-8, or what its byte order mark says.
func Text(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

func (d Dir) readJSON(name string, v any) error { return readJSON(d.path(name), v) }

func readJSON(path string, v any) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(Text(file), maxJSONSize))
	if err == nil {
		err = decodeJSON(data, v)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// decodeJSON is strict, and words its errors for someone who edits by hand.
func decodeJSON(data []byte, v any) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	err := dec.Decode(v)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		before := data[:max(syntax.Offset-1, 0)]
		lines := strings.Split(strings.TrimSpace(string(before)), "\n")
		return fmt.Errorf("line %d, after `%.80s`: %w", bytes.Count(before, []byte("\n"))+1, strings.TrimSpace(lines[len(lines)-1]), err)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return errors.New(strings.TrimSpace(fmt.Sprintf("%s must be %s; found: %s", mismatch.Field, shapeOf(mismatch.Type), mismatch.Value)))
	}
	switch {
	case errors.Is(err, io.EOF):
		return errors.New("it is empty")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("it ends before its last brace, bracket or quote is closed")
	case err == nil && dec.More():
		return errors.New("more follows the JSON object")
	}
	return err
}

func shapeOf(t reflect.Type) string {
	switch kind := t.Kind(); {
	case kind == reflect.String || t.Implements(textType) || reflect.PointerTo(t).Implements(textType):
		return "a string in quotes"
	case kind == reflect.Bool:
		return "true or false"
	case kind == reflect.Slice:
		return `a list, as in ["…"]`
	case kind == reflect.Struct || kind == reflect.Map:
		return "an object in braces"
	}
	return "a number"
}

func (d Dir) writeJSON(name string, v any) error {
	data, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return err
	}
	return d.write(name, append(data, '\n'))
}
