package prml

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.org/valid/internal/vectors"
)

// vectorCases reads a file of the conformance data, which is kept beside the project.
func vectorCases[T any](t *testing.T, name string, count int) []T {
	t.Helper()
	cases := vectors.Load[[]T](t, "prml", name)
	if len(cases) < count {
		t.Fatalf("%s has %d cases, want at least %d", name, len(cases), count)
	}
	return cases
}

func TestCanonicalVectors(t *testing.T) {
	type vector struct {
		ID, Canonical, Hash string
		Input               json.RawMessage
	}
	for name, count := range map[string]int{"v0.1.json": 13, "v0.2.json": 8, "edge.json": 114} {
		for _, v := range vectorCases[vector](t, name, count) {
			t.Run(name+"/"+v.ID, func(t *testing.T) {
				// JSON text is YAML too.
				for _, syntax := range []Syntax{JSON, YAML} {
					var r report
					got := canonical(r.read(v.Input, syntax))
					if r.err() != nil || string(got) != v.Canonical || fmt.Sprintf("%x", sha256.Sum256(got)) != v.Hash {
						t.Errorf("syntax %d: got %v\n%s\nwant\n%s", syntax, r.err(), got, v.Canonical)
					}
				}
				if name == "v0.2.json" && v.ID != "TV-013" {
					return // these use fields that validation refuses
				}
				m := parse(t, string(v.Input), JSON)
				if m.HexHash() != v.Hash {
					t.Errorf("hash %s, want %s", m.HexHash(), v.Hash)
				}
				checkReadsBack(t, m)
			})
		}
	}
}

func TestRejectVectors(t *testing.T) {
	type vector struct {
		ID, Raw, Ext  string
		Input, Expect json.RawMessage
	}
	for _, v := range vectorCases[vector](t, "reject.json", 62) {
		t.Run(v.ID, func(t *testing.T) {
			data, syntax := []byte(v.Raw), SyntaxOf("claim."+v.Ext)
			if v.Input != nil {
				data, syntax = v.Input, JSON
			}
			phrases := make([]string, 1)
			if json.Unmarshal(v.Expect, &phrases[0]) != nil && json.Unmarshal(v.Expect, &phrases) != nil {
				t.Fatalf("cannot read %s", v.Expect)
			}
			_, err := Parse(data, syntax)
			if err == nil || !slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(err.Error(), p) }) {
				t.Errorf("got %v, want one of %q", err, phrases)
			}
		})
	}
}

func TestDifferentialVectors(t *testing.T) {
	type vector struct {
		Name, Ext, Manifest, Canonical string
		Expect                         struct{ Hash string }
	}
	for _, v := range vectorCases[vector](t, "differential.json", 25) {
		t.Run(v.Name, func(t *testing.T) {
			syntax := SyntaxOf("claim." + v.Ext)
			if v.Expect.Hash == "" {
				if _, err := Parse([]byte(v.Manifest), syntax); err == nil {
					t.Error("accepted")
				}
				return
			}
			m := parse(t, v.Manifest, syntax)
			if m.HexHash() != v.Expect.Hash || string(m.Canonical()) != v.Canonical {
				t.Errorf("got\n%s\nwant\n%s", m.Canonical(), v.Canonical)
			}
			checkReadsBack(t, m)
		})
	}
}
