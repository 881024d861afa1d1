package pyjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"example.org/valid/bundle/internal/expect"
	"example.org/valid/internal/vectors"
)

func canonical(text string) (string, error) {
	v, err := Parse([]byte(text))
	if err != nil {
		return "", err
	}
	out, err := v.AppendCanonical(nil)
	return string(out), err
}

func TestRFC8785(t *testing.T) {
	for _, name := range vectors.Names(t, "bundle", "rfc8785/input") {
		got := expect.OK(canonical(string(vectors.Bytes(t, "bundle", "rfc8785/input/"+name))))(t)
		expect.Equal(t, got, string(vectors.Bytes(t, "bundle", "rfc8785/output/"+name)))
	}
	for line := range strings.FieldsSeq(string(vectors.Bytes(t, "bundle", "rfc8785/es6_numbers_10k.txt"))) {
		bits, want, _ := strings.Cut(line, ",")
		f := math.Float64frombits(expect.OK(strconv.ParseUint(bits, 16, 64))(t))
		for _, spelling := range []string{strconv.FormatFloat(f, 'e', 20, 64), FloatText(f), want} {
			expect.Equal(t, expect.OK(canonical(spelling))(t), want)
		}
	}
}

func TestText(t *testing.T) {
	type textCase struct{ JSON, Text string }
	cases := vectors.Load[struct {
		Cases []textCase `json:"to_text"`
	}](t, "bundle", "generated/python_text.json").Cases
	for _, c := range append(cases,
		textCase{`["\ud83d"]`, `['\ud83d']`},
		textCase{`{"a":1,"b":2,"a":3}`, `{'a': 3, 'b': 2}`},
		textCase{`[1e999,null,"\f"]`, `[inf, None, '\x0c']`},
	) {
		expect.Equal(t, expect.OK(Parse([]byte(c.JSON)))(t).Text(), c.Text)
	}
}

func TestErrorsNameTheLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"{\n'a': 1}":                    `line 2: at "'a': 1}": the JSON needs a key in double quotes`,
		"[1,\n\n2":                      "line 3: the JSON stops short of a comma or ]",
		"\n\"caf\xe9\"":                 `line 2: at "\xe9\"": the text is not UTF-8`,
		"1 2":                           "more follows",
		`{"a":1,"\u0061":2}`:            `the key "a" appears twice`,
		strings.Repeat("[", maxDepth+1): "nested too deeply",
	} {
		_, err := canonical(text)
		expect.Error(t, err, want)
	}
}

func TestDocumentLimitsAllButStreamedArrays(t *testing.T) {
	read := func(text string) (Value, error) {
		s := NewStream(strings.NewReader(text))
		return s.Document(50, map[string]func() error{"big": s.Skip})
	}
	long := "[" + strings.Repeat("1,", 100) + "1]"
	expect.Equal(t, string(expect.OK(read(`{"big":`+long+`,"a":1}`))(t).Raw()), `{"big":[],"a":1}`)
	for text, want := range map[string]string{
		`{"other":` + long + `}`:          "larger than the limit",
		`{"big":[],"big":[]}`:             "appears twice",
		"{\"big\":[\n\n],\n\"a\":[\n01]}": "line 5: ",
		`{"big":[1,`:                      ErrTruncated.Error(),
	} {
		_, err := read(text)
		expect.Error(t, err, want)
	}
}

var seeds = []string{
	`{"b":[1.50,-0.0,1e21,1E-7,0.0000001,-0.000001,100,123456789012345678],"a":{"\u0041":null,"":true}}`,
	` [ "\ud83d\ude00\/\b\u001f \"\\", false , {} , [ ] , 10.0 ] `,
	`{"\uff5e":1,"😀":2}`, `[NaN,-Infinity]`, `"\ud83d"`, `{"a":1,}`, `[01]`, `[1 2]`, `[,]`, `-`, "\"\x01\"",
}

// FuzzParse compares the parser and the canonical form with encoding/json.
func FuzzParse(f *testing.F) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		v, err := Parse(data)
		standard := strings.NewReplacer("NaN", "null", "-Infinity", "null", "Infinity", "null").Replace(string(data))
		// After a backslash, the n of null would make an escape of what was none.
		if len(data) < maxDepth && !bytes.Contains(data, []byte(`\N`)) && !bytes.Contains(data, []byte(`\I`)) && !bytes.Contains(data, []byte(`\-`)) {
			expect.Equal(t, err == nil, json.Valid([]byte(standard)) && utf8.Valid(data))
		}
		if err != nil {
			return
		}
		expect.Equal(t, json.Valid(v.AppendText(nil)), true)
		got, err := v.AppendCanonical(nil)
		if err != nil {
			return
		}
		expect.Equal(t, expect.OK(canonical(string(got)))(t), string(got))
		var before, after any
		if err := errors.Join(json.Unmarshal(data, &before), json.Unmarshal(got, &after)); err != nil {
			t.Fatal(err)
		}
		expect.Equal(t, after, before)
		var want bytes.Buffer
		enc := json.NewEncoder(&want)
		enc.SetEscapeHTML(false)
		// The library keeps -0, escapes U+2028 and U+2029, and sorts keys by code point.
		if enc.Encode(before) == nil && !bytes.Contains(want.Bytes(), []byte("-0")) && !bytes.ContainsFunc(got, func(r rune) bool { return r >= '\u2028' }) {
			expect.Equal(t, string(got)+"\n", want.String())
		}
	})
}

// FuzzStream checks that cutting an array up, a byte at a time, agrees with parsing it whole.
func FuzzStream(f *testing.F) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, items []byte) {
		data := append(append([]byte("["), items...), ']')
		var want []string
		whole, wholeErr := Parse(data)
		for item := range whole.Items() {
			want = append(want, string(item.Raw()))
		}
		for _, r := range []io.Reader{bytes.NewReader(data), iotest.OneByteReader(bytes.NewReader(data))} {
			var got []string
			s := NewStream(r)
			err := s.Items(func() error {
				raw, _, err := s.AppendValue(nil)
				if err != nil {
					return err
				}
				item, err := (&Parser{MaxDepth: maxDepth - 1}).Parse(raw)
				got = append(got, string(item.Raw()))
				return err
			})
			if expect.Equal(t, errors.Join(err, s.End()) == nil, wholeErr == nil); wholeErr == nil {
				expect.Equal(t, got, want)
			}
		}
	})
}

func BenchmarkCanonical(b *testing.B) {
	sample := []byte(`{"output": "The \"answer\" is caf\u00e9,\nas the steps above show in full", "id": 123456, "score": 0.8474337369372327, "correct": true, "meta": {"z": 1.0, "latency": 6.874}}`)
	var parser Parser
	var out []byte
	b.SetBytes(int64(len(sample)))
	for b.Loop() {
		out = expect.OK(expect.OK(parser.Parse(sample))(b).AppendCanonical(out[:0]))(b)
	}
}
