package prml

import (
	"errors"
	"io"
	"os"
	"strings"
	"unicode/utf8"
)

// MaxSize is the most bytes that a manifest may take, both as it is read and
// as this package writes it, so that whatever is written can be read again.
const MaxSize = 1 << 20

const (
	maxDepth      = 100
	byteOrderMark = "\ufeff"
)

// A Syntax is a way to write a manifest in a file.
type Syntax int

// The syntaxes.
const (
	YAML Syntax = iota
	JSON
)

// SyntaxOf returns JSON for a path that ends in ".json", and otherwise YAML.
func SyntaxOf(path string) Syntax {
	if strings.HasSuffix(path, ".json") {
		return JSON
	}
	return YAML
}

// Parse reads and validates a manifest of up to [MaxSize] bytes, which need
// not be trusted. Its error is an [*InvalidError].
func Parse(data []byte, s Syntax) (*Manifest, error) {
	var r report
	return r.manifest(r.read(data, s))
}

// ReadFile is [Parse] for a file, in the syntax that its name implies.
func ReadFile(path string) (*Manifest, error) {
	data, err := readAtMost(path, MaxSize+1)
	if err != nil {
		return nil, err
	}
	m, err := Parse(data, SyntaxOf(path))
	if invalid, ok := errors.AsType[*InvalidError](err); ok {
		invalid.Path = path
	}
	return m, err
}

func readAtMost(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, limit))
}

// read returns a file's tree, not yet validated.
func (r *report) read(data []byte, s Syntax) *value {
	if len(data) > MaxSize {
		return r.tooLarge()
	}
	source := strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n")
	if !utf8.ValidString(source) {
		line := 1
		for content := range strings.Lines(source) {
			if !utf8.ValidString(content) {
				break
			}
			line++
		}
		return r.add(line, "the text is not UTF-8; save the file as UTF-8")
	}
	if s == JSON {
		return r.readJSON(source)
	}
	return r.readYAML(source)
}

func lineAt(source string, offset int) int { return 1 + strings.Count(source[:offset], "\n") }

func (r *report) empty() *value {
	return r.add(1, "the file is empty; start from the manifest that init writes")
}

func (r *report) tooLarge() *value {
	return r.add(0, "it takes more than %d bytes, as read or once indented; move bulky data to a file and give its hash", MaxSize)
}

func (r *report) tooDeep(line int) *value {
	return r.add(line, "nesting deeper than %d levels; flatten %s", maxDepth, r.path)
}

// A mappingReader gathers a mapping's entries, and refuses a repeated key.
type mappingReader struct {
	*report
	mapping *value
	lines   map[string]int
}

func (r *report) newMapping(line int) mappingReader {
	return mappingReader{r, &value{kind: mapping, line: line}, map[string]int{}}
}

func (m mappingReader) entry(key string, line int, read func() *value) {
	m.enter(key)
	defer m.leave()
	child := read()
	if first, repeated := m.lines[key]; repeated {
		m.add(line, "duplicate key %s, first given on line %d; keep one", m.path, first)
		return
	}
	m.lines[key] = line
	m.mapping.entries = append(m.mapping.entries, entry{key, line, child})
}
