package api

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"example.org/valid/harmony"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/node"
)

// A Problem is a node's refusal, in the form of RFC 9457.
type Problem struct {
	Status int            `json:"status"`
	Title  string         `json:"title"`
	Detail string         `json:"detail"`
	Errors []FieldProblem `json:"errors,omitempty"`
}

// A FieldProblem is what is wrong with one input.
type FieldProblem struct {
	// Location is such as body.panel[1] or query.hash.
	Location string `json:"location"`
	Message  string `json:"message"`
}

func newProblem(status int, detail string) *Problem {
	return &Problem{Status: status, Title: http.StatusText(status), Detail: detail}
}

func (p *Problem) Error() string {
	message := p.Detail
	for _, e := range p.Errors {
		if !strings.Contains(p.Detail, e.Message) {
			message += fmt.Sprintf("; %s: %s", e.Location, e.Message)
		}
	}
	return message
}

// A located error is the fault of one input.
type located struct {
	error
	location string
}

func (e located) Unwrap() error { return e.error }

// at blames err, if there is one, on the input at a location.
func at(location string, err error) error {
	if err == nil {
		return nil
	}
	return located{fault.Invalid.Wrap(err), location}
}

// field parses one input, and names it in the error. An empty optional input
// gives the fallback.
func field[T any](errs *[]error, location, text string, parse func(string) (T, error), fallback ...T) T {
	if text = strings.TrimSpace(text); text == "" && len(fallback) > 0 {
		return fallback[0]
	}
	value, err := parse(text)
	if err != nil {
		_, name, _ := strings.Cut(location, ".")
		*errs = append(*errs, fmt.Errorf("%s: %w", name, at(location, err)))
	}
	return value
}

// bodyNames has, by operation, the entry's fields that the body spells otherwise.
var bodyNames = map[string]map[string]string{
	"submit_validation_request": {
		"data_hash": "data_hash_hex", "url": "data_access_url", "validators": "num_validators_required",
		"field": "discipline.content", "institution": "researcher_institution",
	},
}

// problem turns an error into an answer.
func problem(err error) error { return problemIn(nil, err) }

func problemIn(renamed map[string]string, err error) error {
	if errors.Is(err, node.ErrBadCursor) {
		err = at("query.cursor", err)
	}
	switch fault.Of(err) {
	case fault.Invalid:
		return huma.Error400BadRequest(err.Error(), blamed(renamed, err)...)
	case fault.NotFound:
		return huma.Error404NotFound(err.Error())
	default:
		return huma.Error503ServiceUnavailable(err.Error())
	}
}

// blamed lists every input that err blames. errors.As would stop at the first.
func blamed(renamed map[string]string, err error) (details []error) {
	switch e := err.(type) { //nolint:errorlint // this is the walk down the tree
	case located:
		return []error{&huma.ErrorDetail{Location: e.location, Message: e.Error()}}
	case *harmony.FieldError:
		return []error{&huma.ErrorDetail{Location: "body." + cmp.Or(renamed[e.Field], e.Field), Message: e.Error()}}
	case interface{ Unwrap() []error }:
		for _, branch := range e.Unwrap() {
			details = append(details, blamed(renamed, branch)...)
		}
	case interface{ Unwrap() error }:
		return blamed(renamed, e.Unwrap())
	}
	return details
}

// refuse answers a call that never reaches an operation.
func refuse(w http.ResponseWriter, status int, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(newProblem(status, detail)) // the caller may have gone
}

func readProblem(status int, data []byte) error {
	p := newProblem(status, fmt.Sprint(status, " ", http.StatusText(status)))
	_ = json.Unmarshal(data, p) // the status line stands in if it is not ours
	switch p.Status = status; {
	case p.Status == http.StatusNotFound:
		return fault.NotFound.Wrap(p)
	case p.Status < 500 && p.Status != http.StatusTooManyRequests:
		return fault.Invalid.Wrap(p)
	}
	return p
}
