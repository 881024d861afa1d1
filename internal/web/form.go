package web

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"

	"example.org/valid/bundle"
	"example.org/valid/internal/api"
	"example.org/valid/internal/fault"
)

// An input is a kind of field, and names its template.
type input string

const (
	textInput   input = "text"
	numberInput input = "number"
	linesInput  input = "lines"
	menuInput   input = "menu"
	choiceInput input = "choice"
	checkInput  input = "check"
	// A fileInput's value is the file's content, and a hashInput's its SHA-256.
	fileInput input = "file"
	hashInput input = "hash"
)

// maxFieldSize has room for the longest file, sent back in base64 by a refused form.
const maxFieldSize = 2 * bundle.MaxSize

// A field is named as in the API's body, whose refusals then say where they belong.
type field struct {
	Name, Label, Hint string
	Input             input
	Options           []string
	Required          bool
	// Rare fields are folded away until they have a value.
	Rare bool

	Value, FileName, Problem string
}

// Kept is a file as a refused form carries it, since no page can choose a file again.
func (f *field) Kept() string {
	return base64.StdEncoding.EncodeToString([]byte(f.Value)) + " " + f.FileName
}

func optionsOf[W ~string](words []W) (options []string) {
	for _, w := range words {
		options = append(options, string(w))
	}
	return options
}

// A form is its fields, what was typed in them, and what was wrong with that.
type form struct {
	Title, Lead, Button string
	// About is the round that the form acts on, if any.
	About  *audited
	Fields []*field
	// Problem is one that no field is to blame for.
	Problem string
}

// Part returns the rare fields, or the others.
func (f *form) Part(rare bool) []*field {
	return slices.DeleteFunc(slices.Clone(f.Fields), func(field *field) bool { return field.Rare != rare })
}

// Unfolded reports whether a rare field needs to be seen.
func (f *form) Unfolded() bool {
	return slices.ContainsFunc(f.Part(true), func(field *field) bool { return field.Value != "" || field.Problem != "" })
}

// Refused reports whether anything is wrong.
func (f *form) Refused() bool {
	return f.Problem != "" || slices.ContainsFunc(f.Fields, func(field *field) bool { return field.Problem != "" })
}

func (f *form) field(name string) *field {
	if i := slices.IndexFunc(f.Fields, func(field *field) bool { return field.Name == name }); i >= 0 {
		return f.Fields[i]
	}
	return nil
}

func (f *form) text(name string) string { return strings.TrimSpace(f.field(name).Value) }

func (f *form) lines(name string) (lines []string) {
	for line := range strings.Lines(f.field(name).Value) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// parsed returns zero for an empty field, and blames one that parse refuses.
func parsed[T any](f *form, name string, parse func(string) (T, error)) (value T) {
	if field := f.field(name); field.Value != "" {
		var err error
		if value, err = parse(field.Value); err != nil {
			field.Problem = err.Error()
		}
	}
	return value
}

// handle shows the form, or fills it from a post and has act carry it out. act
// returns where to go next.
func (f *form) handle(r *http.Request, act func() (string, error)) (page, error) {
	p := page{Template: "form.html", Title: f.Title, Data: f}
	if r.Method != http.MethodPost {
		return p, nil
	}
	if err := f.read(r); err != nil {
		return p, fault.Invalid.Errorf("the form did not arrive whole: %w", err)
	}
	next, err := act()
	if err == nil {
		return page{Redirect: next}, nil
	}
	f.blame(err)
	p.Status = http.StatusUnprocessableEntity
	return p, nil
}

// errMend stops a form whose fields already say what is wrong.
var errMend = errors.New("a field needs mending")

// check is called once the fields are parsed, before anything is signed.
func (f *form) check() error {
	if f.Refused() {
		return errMend
	}
	return nil
}

func (f *form) blame(err error) {
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		for _, e := range problem.Errors {
			name, _, _ := strings.Cut(strings.TrimPrefix(e.Location, "body."), "[")
			if field := f.field(name); field != nil {
				field.Problem = e.Message
			}
		}
	}
	if !f.Refused() {
		f.Problem = err.Error()
	}
}

// read streams the post, so that a deposit of any size is hashed and never stored.
func (f *form) read(r *http.Request) error {
	parts, err := r.MultipartReader()
	if err != nil {
		return err
	}
	for _, field := range f.Fields {
		field.Value = ""
	}
	for {
		part, err := parts.NextPart()
		if err == io.EOF { // a post that is cut short gives a wrapped one
			break
		} else if err != nil {
			return err
		}
		if field := f.field(part.FormName()); field != nil {
			if err := field.read(part); err != nil {
				return err
			}
		}
	}
	for _, field := range f.Fields {
		if field.Required && strings.TrimSpace(field.Value) == "" {
			field.Problem = "this is needed"
		}
	}
	return nil
}

// read lets a later part replace an earlier one, as a chosen file does a kept
// file or a typed hash.
func (f *field) read(part *multipart.Part) error {
	if f.Input == hashInput && part.FileName() != "" {
		digest := sha256.New()
		size, err := io.Copy(digest, part)
		if f.Value = fmt.Sprintf("%x", digest.Sum(nil)); size == 0 {
			f.Value, f.Problem = "", part.FileName()+" is empty"
		}
		return err
	}
	data, err := io.ReadAll(io.LimitReader(part, maxFieldSize+1))
	switch {
	case len(data) == 0:
	case len(data) > maxFieldSize || part.FileName() != "" && len(data) > bundle.MaxSize:
		f.Problem = fmt.Sprintf("this is over the limit of %d MiB", bundle.MaxSize>>20)
	case f.Input == fileInput && part.FileName() == "":
		encoded, name, _ := strings.Cut(string(data), " ")
		content, decodeErr := base64.StdEncoding.DecodeString(encoded)
		f.Value, f.FileName, err = string(content), name, errors.Join(err, decodeErr)
	default:
		f.Value, f.FileName = string(data), part.FileName()
	}
	return err
}
