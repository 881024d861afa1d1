package bundle

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"example.org/valid/bundle/internal/expect"
)

const (
	someHash = "00112233445566778899aabbccddeeff00112233445566778899aabbccddeeff"
	plain    = `{"format_version":"v2","generated_at":"now","metrics":[{"key":"a","value":0.12345678}],"model_id":"m",` +
		`"outputs_merkle_root":"` + someHash + `","samples":{"completed":3,"total":3},"task_id":"t"}`
)

func someDraft() Draft {
	return Draft{ModelID: "m", TaskID: "sums", GeneratedAt: "now", Metrics: []Metric{{Key: "a", Value: 0.5}}}
}

func numbered(n int) (samples []json.RawMessage) {
	for i := range n {
		samples = append(samples, fmt.Appendf(nil, `{"id":%d,"odd":%t}`, i, i%2 == 1))
	}
	return samples
}

func edited(old, replacement string) string { return strings.Replace(plain, old, replacement, 1) }

func with(members string) string { return "{" + members + "," + plain[1:] }

func TestShapesGiveOneBundle(t *testing.T) {
	flat := strings.NewReplacer(`"samples":{"completed":3,"total":3}`, `"samples_total":3,"samples_completed":3.0,"meta":null`, `"key"`, `"stderr":null,"key"`).Replace(plain)
	for text, warning := range map[string]string{
		plain:                     "",
		"\uFEFF" + plain + "\r\n": "",
		flat:                      "",
		`{"samples":[{"]":"}"},NaN],"bundle":` + flat + `}`:                       "",
		`{"_source":{"bundle_sha256":"` + someHash + `"},"bundle":` + plain + `}`: "not the hash of the bundle",
		with(`"command":null`): "count as unset",
	} {
		b := expect.OK(Parse([]byte(text)))(t)
		expect.Equal(t, string(b.Canonical()), plain)
		if got := strings.Join(b.Warnings(), ""); (got == "") != (warning == "") || !strings.Contains(got, warning) {
			t.Errorf("%s warns %q", text, got)
		}
	}
}

func TestUnknownKeysAndMetaAreHashedAsReceived(t *testing.T) {
	text := with(`"bundle":{},"extra":null`)
	text = strings.Replace(text, `"metrics":[{"key":"a"`, `"meta":{"n":null,"s":"x"},"metrics":[{"key":"a","unit":null`, 1)
	b := expect.OK(Parse([]byte(text)))(t)
	expect.Equal(t, string(b.Canonical()), text)
	expect.Equal(t, strings.Contains(b.Warnings()[0], `["bundle" "extra" "metrics.unit"]`), true)
	expect.Equal(t, []string{b.MetaString("s"), b.MetaString("n"), b.MetaString("absent")}, []string{"x", "", ""})
}

func TestParseRefuses(t *testing.T) {
	for text, want := range map[string]string{
		``:                                   "stops in the middle",
		`[]`:                                 "not a bundle",
		plain + plain:                        "more follows",
		edited(`"format_version":"v2",`, ""): "format_version must be",
		edited(`"v2"`, `"v1.3"`):             "unknown",
		edited(`"m"`, `""`):                  "model_id must be",
		edited(`"total":3`, `"total":2`):     "more than the declared total",
		edited(`"total":3`, `"total":3.5`):   "whole numbers",
		edited(`"total":3`, `"total":1e30`):  "whole numbers",
		edited(`:3,`, `:0,`):                 "whole numbers",
		edited(`aabb`, `AABB`):               "64 lower-case hex",
		edited(`0.12345678`, `"1"`):          "metric 1 needs",
		edited(`0.12345678`, `NaN`):          "not a finite number",
		edited(`"key"`, `"filter":1,"key"`):  "metric 1 needs",
		edited(`"metrics"`, `"other"`):       "at least one metric",
		with(`"task_id":"u"`):                "appears twice",
		with(`"meta":[]`):                    "meta must be an object",
		with(`"prml_lock_hash":""`):          "PRML lock",
		with(`"meta":{"a":` + strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth) + "}"): "nested too deeply",
		with(`"command":"` + strings.Repeat("x", MaxSize) + `"`):                                   "limit of 2 MiB",
		with(`"command":"` + strings.Repeat("x", maxFileSize) + `"`):                               "limit of 8 MiB",
	} {
		_, err := Parse([]byte(text))
		expect.Error(t, err, want)
	}
}

func TestIndentedIsAlwaysReadBack(t *testing.T) {
	const depth = MaxDepth - 4
	b := expect.OK(Parse([]byte(with(`"meta":{"a":` + strings.Repeat("[", depth) + strings.Repeat("0,", 80_000) + "0" + strings.Repeat("]", depth) + "}"))))(t)
	expect.Equal(t, expect.OK(Parse(b.Indented()))(t).Hash(), b.Hash())
}

func TestMetricByName(t *testing.T) {
	draft := someDraft()
	draft.Metrics = []Metric{
		{Key: "acc", Value: 1},
		{Key: "x/acc", Value: 2},
		{Key: "x/F1", Value: 3},
		{Key: "x/err", Value: 4},
		{Key: "y/err", Value: 4},
		{Key: "same", Value: 5},
		{Key: "same", Value: 5},
		{Key: "differs", Value: 6},
		{Key: "differs", Value: 7},
	}
	b := expect.OK(New(draft, treeOf(t, V2, numbered(1))))(t)
	for name, want := range map[string]float64{"acc": 1, "X/ACC": 2, "f1": 3, "same": 5, "sums/same": 5} {
		expect.Equal(t, expect.OK(b.Metric(name))(t), want)
	}
	for name, want := range map[string]string{"ACC": "ambiguous", "err": `"y/err"`, "differs": "ambiguous", "cc": `it has "acc"`, "z/same": "no metric"} {
		_, err := b.Metric(name)
		expect.Error(t, err, want)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{plain, with(`"meta":{"a":[null]},"command":null`), `{"samples":[1],"bundle":` + plain + `}`, edited(`"samples":{"completed":3,"total":3}`, `"samples_completed":1,"samples_total":1`)} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if b, err := Parse(data); err == nil {
			expect.Equal(t, hashesOf(expect.OK(Parse(b.Canonical()))(t)), hashesOf(b))
			expect.Equal(t, hashesOf(expect.OK(Parse(b.Indented()))(t)), hashesOf(b))
			expect.Equal(t, bytes.Equal(b.members.text(), b.Canonical()), true)
		}
	})
}
