// Package pyjson reads JSON as Python writes it, and renders it as RFC 8785 or
// as Python's str does.
//
// No Go library reads bare NaN and Infinity while it keeps number spelling, key
// order and lone surrogates, and the hashes of harness logs depend on all four.
package pyjson

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"unicode/utf8"
)

// The limits on one document.
const (
	MaxSize   = 256 << 20
	maxValues = 16 << 20
	maxDepth  = 1000
)

// A Kind is the type of a value.
type Kind uint8

// The kinds. Number includes NaN and the infinities.
const (
	Missing Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
)

// A token locates a value or a key. A container's contents follow its token.
type token struct {
	start, end uint32
	next       uint32 // the first token after the contents
	kind       Kind
	escaped    bool // a string holds a backslash
}

// A Parser reuses its memory, so its values last until its next Parse.
type Parser struct {
	// MaxDepth lowers the limit on nesting, unless it is zero.
	MaxDepth int

	data    []byte
	tokens  []token
	sorting []sortKey
	fault   *syntaxError
}

// Parse reads one value, which refers to data.
func Parse(data []byte) (Value, error) { return new(Parser).Parse(data) }

// Parse reads one value, which refers to data.
func (p *Parser) Parse(data []byte) (Value, error) {
	if len(data) > MaxSize {
		return Value{}, tooLarge(MaxSize)
	}
	p.data, p.tokens, p.fault = data, p.tokens[:0], nil
	if !utf8.Valid(data) {
		return Value{}, p.errorAt(invalidUTF8(data), "the text is not UTF-8; save the file as UTF-8")
	}
	depth := maxDepth
	if p.MaxDepth > 0 {
		depth = p.MaxDepth
	}
	end := p.value(p.skipSpace(0), depth)
	if end == failed {
		return Value{}, p.fault
	}
	if end = p.skipSpace(end); end < len(data) {
		return Value{}, p.errorAt(end, "more follows the JSON value")
	}
	return Value{p, 0}, nil
}

// failed stands for an offset once p.fault is set.
const failed = -1

// value reads the value at offset i, and returns the offset after it.
func (p *Parser) value(i, depth int) int {
	if i == len(p.data) {
		return p.expected(i, "a value")
	}
	if len(p.tokens) >= maxValues {
		p.fault = p.errorAt(i, fmt.Sprintf("there are more than %d values", maxValues))
		return failed
	}
	switch p.data[i] {
	case '"':
		return p.quoted(i)
	case '{':
		return p.container(i, depth, Object, '}')
	case '[':
		return p.container(i, depth, Array, ']')
	case 't':
		return p.word(i, "true", Bool)
	case 'f':
		return p.word(i, "false", Bool)
	case 'n':
		return p.word(i, "null", Null)
	case 'N':
		return p.word(i, "NaN", Number)
	case 'I':
		return p.word(i, "Infinity", Number)
	default:
		return p.number(i)
	}
}

func (p *Parser) push(kind Kind, start, end int, escaped bool) int {
	// Filling the token in place is faster than copying one in.
	p.tokens = append(p.tokens, token{})
	t := &p.tokens[len(p.tokens)-1]
	t.start, t.end, t.next, t.kind, t.escaped = uint32(start), uint32(end), uint32(len(p.tokens)), kind, escaped
	return end
}

func (p *Parser) container(i, depth int, kind Kind, closer byte) int {
	if depth == 0 {
		p.fault = p.errorAt(i, "arrays and objects are nested too deeply")
		return failed
	}
	self := len(p.tokens)
	i = p.skipSpace(p.push(kind, i, i+1, false))
	for more := p.at(i) != closer; more; {
		if kind == Object {
			if i = p.key(i); i == failed {
				return failed
			}
		}
		if i = p.value(i, depth-1); i == failed {
			return failed
		}
		i = p.skipSpace(i)
		if more = p.at(i) == ','; more {
			i = p.skipSpace(i + 1)
		} else if p.at(i) != closer {
			return p.expected(i, "a comma or "+string(closer))
		}
	}
	p.tokens[self].end, p.tokens[self].next = uint32(i+1), uint32(len(p.tokens))
	return i + 1
}

// key reads a key and its colon.
func (p *Parser) key(i int) int {
	if p.at(i) != '"' {
		return p.expected(i, "a key in double quotes")
	}
	if i = p.quoted(i); i == failed {
		return failed
	}
	if i = p.skipSpace(i); p.at(i) != ':' {
		return p.expected(i, "a colon")
	}
	return p.skipSpace(i + 1)
}

func (p *Parser) quoted(start int) int {
	escaped := false
	for i := start + 1; ; i += 2 {
		i = skipPlain(p.data, i)
		if c := p.at(i); c == '"' {
			return p.push(String, start, i+1, escaped)
		} else if c != '\\' {
			return p.expected(i, "a closing quote")
		}
		escaped = true
		switch p.at(i + 1) {
		case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		case 'u':
			if hex4(p.data[i+2:]) < 0 {
				return p.expected(i, `four hex digits after \u`)
			}
			i += 4
		default:
			return p.expected(i, "a valid escape")
		}
	}
}

// skipPlain returns the offset of the next quote, backslash or control byte.
// Logs are mostly strings, so it looks at eight bytes at a time.
func skipPlain(data []byte, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(data); i += 8 {
		w := binary.LittleEndian.Uint64(data[i:])
		if found := (((w ^ ones*'"') - ones) | ((w ^ ones*'\\') - ones) | (w - ones*' ')) &^ w & highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(data) && data[i] != '"' && data[i] != '\\' && data[i] >= ' ' {
		i++
	}
	return i
}

func (p *Parser) word(i int, word string, kind Kind) int {
	end := i + len(word)
	if end > len(p.data) || string(p.data[i:end]) != word {
		return p.expected(i, "a value")
	}
	return p.push(kind, i, end, false)
}

func (p *Parser) number(start int) int {
	i := start
	if p.at(i) == '-' {
		if i++; p.at(i) == 'I' {
			return p.word(start, "-Infinity", Number)
		}
	}
	if p.at(i) == '0' {
		i++
	} else if i = p.digits(i, "a value"); i == failed {
		return failed
	}
	if p.at(i) == '.' {
		if i = p.digits(i+1, "a digit"); i == failed {
			return failed
		}
	}
	if p.at(i)|0x20 == 'e' {
		if i++; p.at(i) == '+' || p.at(i) == '-' {
			i++
		}
		if i = p.digits(i, "a digit"); i == failed {
			return failed
		}
	}
	return p.push(Number, start, i, false)
}

func (p *Parser) digits(start int, what string) int {
	i := start
	for p.at(i)-'0' <= 9 {
		i++
	}
	if i == start {
		return p.expected(i, what)
	}
	return i
}

// at returns a byte, or past the end a zero, which no rule accepts.
func (p *Parser) at(i int) byte {
	if i < len(p.data) {
		return p.data[i]
	}
	return 0
}

func (p *Parser) skipSpace(i int) int {
	data := p.data
	for i < len(data) && isSpace(data[i]) {
		i++
	}
	return i
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t') }

func invalidUTF8(data []byte) (offset int) {
	for {
		r, size := utf8.DecodeRune(data[offset:])
		if r == utf8.RuneError && size <= 1 {
			return offset
		}
		offset += size
	}
}

func (p *Parser) expected(i int, what string) int {
	if i >= len(p.data) {
		p.fault = p.errorAt(i, "the JSON stops short of "+what)
	} else {
		p.fault = p.errorAt(i, "the JSON needs "+what)
	}
	return failed
}

func (p *Parser) errorAt(i int, problem string) *syntaxError {
	if i < len(p.data) {
		problem = fmt.Sprintf("at %.24q: %s", p.data[i:], problem)
	}
	return &syntaxError{1 + bytes.Count(p.data[:i], []byte{'\n'}), problem}
}

type syntaxError struct {
	line    int
	problem string
}

func (e *syntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.line, e.problem) }

// OnLine places an error about a value that starts on this line of its file.
func OnLine(line int, err error) error {
	if syntax, ok := errors.AsType[*syntaxError](err); ok {
		return &syntaxError{line + syntax.line - 1, syntax.problem}
	}
	return fmt.Errorf("line %d: %w", line, err)
}

// IsSyntax reports whether err is about text that is not JSON.
func IsSyntax(err error) bool { return errors.As(err, new(*syntaxError)) }

func tooLarge(limit int) error {
	return fmt.Errorf("the JSON is larger than the limit of %d MiB", limit>>20)
}
