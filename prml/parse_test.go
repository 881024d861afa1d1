package prml

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// TestValues reads each spelling as code.k, and checks its canonical form.
func TestValues(t *testing.T) {
	for _, c := range [][2]string{
		{"", "null"},
		{"NULL", "null"},
		{"True", "true"},
		{"yes", "'yes'"},
		{"y", "y"},
		{"<<", "'<<'"},
		{"=", "'='"},
		{"-0", "0"},
		{"-0.0", "-0.0"},
		{"1e3", "1000.0"},
		{"1e-05", "1.0e-05"},
		{"0.0001", "0.0001"},
		{"1e-999", "0.0"},
		{"1e16", "1.0e+16"},
		{"9999999999999998.0", "9999999999999998.0"},
		{"5e-324", "5.0e-324"},
		{"123456789012345678901234567890", "123456789012345678901234567890"},
		{"-.5", "-.5"},
		{"1.2.3", "1.2.3"},
		{"2026-5-1", "2026-5-1"},
		{"08:30", "08:30"},
		{`"1e5"`, "1e5"},
		{`"089"`, "089"},
		{`"0o17"`, "0o17"},
		{`"017"`, "'017'"},
		{`"1:30"`, "'1:30'"},
		{`"3.10"`, "'3.10'"},
		{`"---"`, "---"},
		{`"?x"`, "?x"},
		{`"? x"`, "'? x'"},
		{`"a:"`, "'a:'"},
		{"it's", "it's"},
		{`"'a"`, "'''a'"},
		{">-\n    a\n    b", "a b"},
		{"|-\n    1", "'1'"},
		{"a #\tcomment", "a"},
		{`"a\/b"`, "a/b"},
		{`"a\\/b"`, `a\/b`},
		{`'a\/b'`, `a\/b`},
		{`a "\/"`, `a "\/"`},
		{"!!str # \"\n    \"\\/\"", "/"},
		{`"\ud83d\ude00"`, "😀"},
		{`\ud83d`, `\ud83d`},
		{`"\ud55c"`, "한"},
		{`"\ufffd"`, "\ufffd"},
		{"a:[1]", "a:[1]"},
		{"{a:}", "\n    a: null"},
		{"{a:: }", "\n    'a:': null"},
		{"{é:[1]}", "\n    é:\n    - 1"},
		{"!!str 1", "'1'"},
		{"!!int 010", "8"},
		{"!!int -1:30", "-90"},
		{"!!int '0x1F'", "31"},
		{"!!float 1", "1.0"},
		{"!!float 1:30.5", "90.5"},
		{"!!bool Yes", "true"},
		{"!!null x", "null"},
		{"!!seq []", "[]"},
		{"! '12'", "12"},
	} {
		m := parse(t, claim+"code:\n  k: "+c[0]+"\n", YAML)
		want := strings.Replace("code:\n  k: "+c[1]+"\ncomparator", ": \n", ":\n", 1)
		if !strings.Contains(string(m.Canonical()), want) {
			t.Errorf("%q gives\n%s\nwant %q", c[0], m.Canonical(), c[1])
		}
		checkReadsBack(t, m)
	}
}

func TestLayoutLeavesTheHash(t *testing.T) {
	want := parse(t, claim, YAML).Hash()
	for _, source := range []string{
		"\ufeff" + claim, "---\n" + claim + "...\n", "# a\n%YAML 1.2\n---\n" + claim, "%YAML 1.1\n---\n" + claim,
		edited("\n", "\r"), edited("\n", "\r\n"), edited("\n", "  #\tc\n"), edited("0.9", "9.0e-1"),
	} {
		if parse(t, source, YAML).Hash() != want {
			t.Errorf("another hash for %q", source)
		}
	}
}

func TestThreshold(t *testing.T) {
	for _, c := range [][3]string{
		{version01, "90", "90.0"},
		{version01, "-0", "0.0"},
		{version01, "-0.0", "-0.0"},
		{version02, "1300.0", "1300"},
		{version02, "-0.0", "0"},
		{version02, "0.5", "0.5"},
		{version02, "9007199254740991", "9007199254740991"},
		{version02, "9007199254740992", "9007199254740992.0"},
	} {
		got := parse(t, edited(version01, c[0], "0.9", c[1]), YAML).Canonical()
		if !strings.Contains(string(got), "\nthreshold: "+c[2]+"\n") {
			t.Errorf("%v gives\n%s", c, got)
		}
	}
}

func TestProblemsGiveLineAndMend(t *testing.T) {
	asJSON := string(parse(t, claim, YAML).Encode(JSON))
	for _, c := range []struct {
		syntax Syntax
		source string
		line   int
		phrase string
	}{
		{YAML, "# nothing\n", 1, "empty"},
		{YAML, "- a\n", 1, "must be a mapping"},
		{YAML, edited(`"2027-01-02T09:30:00Z"`, "2027-01-02T09:30:00Z"), 3, "quote created_at"},
		{YAML, edited(`">="`, ">="), 5, "quote comparator"},
		{YAML, edited(`">="`, ">"), 5, "quote comparator"},
		{YAML, edited(`">="`, "[a]"), 5, "must be a string"},
		{YAML, edited(digest, `""`), 9, "64 lowercase hex"},
		{YAML, edited("-7d11", "-4d11"), 2, "version 7"},
		{YAML, edited("-9a3b", "-ca3b"), 2, "version 7"},
		{YAML, edited("0.9", "1"+strings.Repeat("0", 400)), 6, "finite"},
		{YAML, edited("accuracy", strings.Repeat("é", 257)), 4, "1 to 256"},
		{YAML, edited("digits", "1234567"), 8, "quote it"},
		{YAML, edited("digits", "caf\xe9"), 8, "save the file as UTF-8"},
		{YAML, edited("42", "42\t"), 10, "use spaces"},
		{YAML, edited("  id", "\tid"), 8, `"\tid: digits"; indent with spaces`},
		{YAML, edited("  hash", " hash"), 9, "indent with spaces"},
		{YAML, edited("lab.example", "a, attestation_uri: b"), 11, "unknown field producer.attestation_uri"},
		{YAML, claim + "attestation_uri: 1\n", 12, "must be a string"},
		{YAML, claim + "# \x7f\n", 12, "U+007F"},
		{YAML, claim + "---\n", 12, "second document"},
		{YAML, claim + "notes: *missing\n", 12, "aliases"},
		{YAML, claim + "notes: |\n  a\n", 12, ">-"},
		{YAML, claim + `notes: "\ude00"`, 12, "lone surrogate"},
		{YAML, claim + "notes: !!str {}\n", 12, "unknown tag"},
		{YAML, claim + "code: {k: !!int x}\n", 12, "remove the tag"},
		{YAML, claim + "code: {k: a?b}\n", 12, "quote text"},
		{YAML, claim + "code: {k: " + strings.Repeat("9", maxDigits+1) + "}", 12, "digits"},
		{YAML, claim + "code: " + strings.Repeat("{k: ", maxDepth) + strings.Repeat("}", maxDepth), 12, "nesting"},
		{YAML, claim + `"\e[2J": &a 1`, 12, `"\x1b[2J"`},
		{JSON, " ", 1, "empty"},
		{JSON, "\ufeff" + asJSON, 1, "byte order mark"},
		{JSON, strings.Replace(asJSON, "0.9", "0.9,", 1), 7, "mend the JSON"},
		{JSON, strings.Replace(asJSON, "42", "-1", 1), 12, "non-negative"},
		{JSON, strings.TrimSuffix(asJSON, "\n}\n"), 15, "stops short"},
	} {
		_, err := Parse([]byte(c.source), c.syntax)
		invalid, ok := errors.AsType[*InvalidError](err)
		if !ok || !slices.ContainsFunc(invalid.Problems, func(p Problem) bool { return p.Line == c.line && strings.Contains(p.Message, c.phrase) }) {
			t.Errorf("got %v\nwant %q on line %d", err, c.phrase, c.line)
		}
	}
}

func TestEveryProblemIsReportedOnce(t *testing.T) {
	_, err := Parse([]byte(edited(`"2027-01-02T09:30:00Z"`, "2027-01-02", "0.9", ".inf", "42", "042")+"metric: f1\nnote: a\n"), YAML)
	invalid, ok := errors.AsType[*InvalidError](err)
	if !ok {
		t.Fatal(err)
	}
	var lines []int
	for _, p := range invalid.Problems {
		lines = append(lines, p.Line)
	}
	if !slices.Equal(lines, []int{3, 6, 10, 12, 13}) {
		t.Error(err)
	}
}

func TestWideFormsAreAccepted(t *testing.T) {
	for _, source := range []string{
		edited("2027-01-02T09:30:00Z", "2027-13-02t09:30:00.5+01:00"), edited("2027", "٢٠٢٧"), edited("019b7a2e", "019B7A2E"),
		edited("accuracy", strings.Repeat("é", 256)), claim + "prior_hash: " + strings.ToUpper(digest),
		claim + "code:\n  l:\n  - ? " + strings.Repeat("k", 2000) + "\n    : {a: 1}\n",
		claim + "code: " + strings.Repeat("{k: ", maxDepth-1) + strings.Repeat("}", maxDepth-1),
	} {
		checkReadsBack(t, parse(t, source, YAML))
	}
}

func TestHostileInputGetsAShortError(t *testing.T) {
	deep := claim + "code: " + strings.Repeat("{k: ", 90) + "[%s]" + strings.Repeat("}", 90)
	for name, source := range map[string]string{
		"large":           claim + strings.Repeat("#", MaxSize),
		"large indented":  fmt.Sprintf(deep, strings.Repeat("a,", 20_000)),
		"many problems":   fmt.Sprintf(deep, strings.Repeat("01,", 20_000)),
		"deep":            strings.Repeat("[", MaxSize),
		"deep and closed": strings.Repeat("[", 5000) + strings.Repeat("]", 5000),
		"long key":        `{"` + strings.Repeat("k", 100_000) + `": 1}`,
	} {
		for _, syntax := range []Syntax{YAML, JSON} {
			if _, err := Parse([]byte(source), syntax); err == nil || len(err.Error()) > 20_000 {
				t.Errorf("%s, syntax %d: %.300v", name, syntax, err)
			}
		}
	}
}

func TestFields(t *testing.T) {
	m := parse(t, edited("42", "18446744073709551615")+"model: {id: m, hash: h, uri: u, size: 7}\n", YAML)
	if *m.Seed != 1<<64-1 || m.Model != (Artifact{"m", "h", "u"}) || m.Dataset != (Artifact{"digits", digest, ""}) {
		t.Errorf("%+v", m)
	}
	if m := parse(t, edited("42", "null"), YAML); m.Seed != nil {
		t.Errorf("a null seed reads as %d", *m.Seed)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(claim+"code:\n  a: [1, {b:, \"\\/\": ! '2'}] #\t\n  c: >-\n    d\n  e: !!float 1:30\n", false)
	f.Add("%YAML 1.2\n---\n"+claim+`notes: "\ud83d\ude00"`, false)
	f.Add(string(parse(f, claim+"code: {a: [1.5, null, \ufffd]}", YAML).JSON()), true)
	f.Fuzz(func(t *testing.T, source string, isJSON bool) {
		syntax := YAML
		if isJSON {
			syntax = JSON
		}
		m, err := Parse([]byte(source), syntax)
		if err == nil {
			checkReadsBack(t, m)
		} else if strings.ContainsFunc(err.Error(), func(c rune) bool { return c != '\n' && nonPortable(c) }) {
			t.Errorf("a control character in %q", err)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	for name, syntax := range map[string]Syntax{"yaml": YAML, "json": JSON} {
		data := parse(b, claim, YAML).Encode(syntax)
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Parse(data, syntax); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
