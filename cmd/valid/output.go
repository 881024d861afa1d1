package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"

	"example.org/valid/internal/audit"
	"example.org/valid/internal/fault"
)

// output writes results to stdout and commentary to stderr.
type output struct {
	stdout, stderr io.Writer
	json           bool
	// answered keeps --json to one value when a command fails after its result.
	answered bool
}

func newOutput(stdout, stderr io.Writer) output {
	return output{stdout: inert{stdout}, stderr: inert{stderr}}
}

// result prints value as JSON, or else what text writes.
func (o *output) result(value any, text func(*page)) error {
	o.answered = true
	if o.json {
		enc := json.NewEncoder(o.stdout)
		enc.SetEscapeHTML(false)
		enc.SetIndent("", "  ")
		return enc.Encode(value)
	}
	var laidOut strings.Builder
	p := &page{tabwriter.NewWriter(&laidOut, 0, 0, 2, ' ', 0)}
	text(p)
	_ = p.columns.Flush() // a Builder cannot fail
	_, err := io.WriteString(o.stdout, laidOut.String())
	return err
}

func (o *output) note(format string, args ...any) { _, _ = fmt.Fprintf(o.stderr, format+"\n", args...) }

func (o *output) notes(notices []string) {
	for _, notice := range notices {
		o.note("%s", notice)
	}
}

func (o *output) fail(err error) {
	o.note("valid: %v", err)
	if o.json && !o.answered {
		_ = o.result(map[string]any{"status": fault.Of(err), "error": err.Error()}, nil)
	}
}

// A page lines up the tab-separated cells of adjacent lines.
type page struct{ columns *tabwriter.Writer }

func (p *page) line(format string, args ...any) { _, _ = fmt.Fprintf(p.columns, format+"\n", args...) }

// quote shows someone else's text so that none of its lines can pass for ours.
func (p *page) quote(text string) {
	for line := range strings.Lines(text) {
		p.line("      | %s", strings.ReplaceAll(escape(strings.TrimRight(line, "\r\n")), "\t", "    "))
	}
}

// inert keeps other people's text from driving the terminal. Each Write must
// hold whole characters.
type inert struct{ io.Writer }

func (w inert) Write(p []byte) (int, error) {
	_, err := io.WriteString(w.Writer, escape(string(p)))
	return len(p), err
}

// escape writes control characters as \uXXXX, which leaves JSON's meaning alone.
func escape(s string) string {
	var escaped strings.Builder
	for _, r := range s {
		if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

var plural, either = audit.Plural, audit.Either
