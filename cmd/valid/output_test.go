package main

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestOthersTextStaysText(t *testing.T) {
	const hostile = "fine\x1b[2J\u009b\u202e\x7f\rFAKE\n\fReproduced"
	var stdout strings.Builder
	o := newOutput(&stdout, nil)
	if err := o.result(nil, func(p *page) { p.quote(hostile) }); err != nil {
		t.Fatal(err)
	}
	if want := `      | fine\u001b[2J\u009b\u202e\u007f\u000dFAKE` + "\n" + `      | \u000cReproduced` + "\n"; stdout.String() != want {
		t.Errorf("got %q", stdout.String())
	}

	stdout.Reset()
	o.json = true
	var got string
	if err := o.result(hostile, nil); err != nil || json.Unmarshal([]byte(stdout.String()), &got) != nil {
		t.Fatal(err)
	}
	if got != hostile || strings.ContainsAny(stdout.String(), "\x1b\u009b\u202e\x7f") {
		t.Errorf("JSON gives %q", stdout.String())
	}
}
