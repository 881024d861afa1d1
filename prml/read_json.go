package prml

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"unicode/utf8"
)

func (r *report) readJSON(source string) *value {
	if strings.HasPrefix(source, byteOrderMark) {
		return r.add(1, "JSON may not start with a byte order mark; save the file as UTF-8 without one")
	}
	// Checking the syntax first spares the walk from handling errors.
	whole := json.NewDecoder(strings.NewReader(source))
	err := whole.Decode(new(json.RawMessage))
	if errors.Is(err, io.EOF) {
		return r.empty()
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return r.add(lineAt(source, max(0, int(syntax.Offset)-1)), "%v; mend the JSON there", err)
	}
	if err != nil {
		return r.add(lineAt(source, len(source)), "the JSON stops short; close its strings and brackets")
	}
	if rest := strings.TrimLeft(source[whole.InputOffset():], " \t\n"); rest != "" {
		r.add(lineAt(source, len(source)-len(rest)), "there is more after the JSON value; remove it")
	}
	j := jsonReader{report: r, source: source, tokens: json.NewDecoder(strings.NewReader(source)), line: 1}
	j.tokens.UseNumber()
	return j.value(1)
}

// A jsonReader walks well-formed JSON.
type jsonReader struct {
	*report
	source string
	tokens *json.Decoder
	// line and offset are where the last token ends. The decoder's own offset
	// also moves over the space that More skips.
	line, offset int
}

func (j *jsonReader) next() json.Token {
	token, _ := j.tokens.Token()
	raw := j.source[j.offset:j.tokens.InputOffset()]
	j.offset += len(raw)
	j.line += strings.Count(raw, "\n")
	// encoding/json turns a lone surrogate into U+FFFD without a word.
	if s, ok := token.(string); ok && strings.ContainsRune(s, utf8.RuneError) {
		if _, whole := respellEscapes(raw); !whole {
			j.loneSurrogate(j.line)
		}
	}
	return token
}

func (j *jsonReader) value(depth int) *value {
	token := j.next()
	line := j.line
	v := nullValue()
	switch token := token.(type) {
	case json.Delim:
		v = j.collection(token, depth)
	case string:
		v = textValue(token)
	case json.Number:
		v = j.number(string(token), line)
	case bool:
		v = boolValue(token)
	}
	v.line = line
	return v
}

func (j *jsonReader) collection(opening json.Delim, depth int) *value {
	if depth > maxDepth {
		defer j.skipCollection()
		return j.tooDeep(j.line)
	}
	defer j.next()
	if opening == '[' {
		v := &value{kind: list}
		for j.tokens.More() {
			v.items = append(v.items, j.value(depth+1))
		}
		return v
	}
	m := j.newMapping(j.line)
	for j.tokens.More() {
		key, _ := j.next().(string)
		m.entry(key, j.line, func() *value { return j.value(depth + 1) })
	}
	return m.mapping
}

func (j *jsonReader) skipCollection() {
	for open := 1; open > 0; {
		switch j.next() {
		case json.Delim('['), json.Delim('{'):
			open++
		case json.Delim(']'), json.Delim('}'):
			open--
		}
	}
}
