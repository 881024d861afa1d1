package prml

import (
	"strings"
)

const (
	digest = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"
	// claim takes 11 lines.
	claim = `version: prml/0.1
claim_id: 019b7a2e-5c40-7d11-9a3b-6f0e4c2d8b71
created_at: "2027-01-02T09:30:00Z"
metric: accuracy
comparator: ">="
threshold: 0.9
dataset:
  id: digits
  hash: ` + digest + `
seed: 42
producer: {id: lab.example}
`
)

// A tester is a *testing.T or a *rapid.T.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

// edited returns the claim with each old text replaced by the new one after it.
func edited(oldNew ...string) string { return strings.NewReplacer(oldNew...).Replace(claim) }

func parse(t tester, source string, s Syntax) *Manifest {
	t.Helper()
	m, err := Parse([]byte(source), s)
	if err != nil {
		t.Fatalf("%v\n%.2000s", err, source)
	}
	return m
}

func checkReadsBack(t tester, m *Manifest) {
	t.Helper()
	for _, again := range []*Manifest{
		parse(t, string(m.JSON()), JSON), parse(t, string(m.Encode(JSON)), JSON), parse(t, string(m.Encode(YAML)), YAML),
	} {
		if again.Hash() != m.Hash() || string(again.JSON()) != string(m.JSON()) {
			t.Fatalf("read back as\n%s\nwant\n%s", again.JSON(), m.JSON())
		}
	}
}
