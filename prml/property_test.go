package prml

import (
	"flag"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// check runs a property from a fixed seed, unless -rapid.seed gives another.
func check(t *testing.T, property func(*rapid.T)) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

// drawText favours what YAML would take for something else.
func drawText(t *rapid.T) string {
	pieces := append(strings.Split(`0179eExo_.:-+?#,[]{}&*!|>'"%@\/ é😀`, ""), "null", "yes", "2026-05-01", ".inf", "---", `\ud83d`)
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 4).Draw(t, "text"), "")
}

func drawMapping(t *rapid.T, depth int) *value {
	v := &value{kind: mapping}
	for range rapid.IntRange(0, 4).Draw(t, "entries") {
		v = v.with(drawText(t), drawValue(t, depth+1, true))
	}
	return v
}

func drawValue(t *rapid.T, depth int, mayBeList bool) *value {
	switch k := rapid.SampledFrom([]kind{text, text, mapping, list, float, integer, boolean, null}).Draw(t, "kind"); {
	case k == mapping && depth < 4:
		return drawMapping(t, depth)
	case k == list && mayBeList:
		v := &value{kind: list}
		for range rapid.IntRange(0, 3).Draw(t, "items") {
			v.items = append(v.items, drawValue(t, depth+1, false))
		}
		return v
	case k == float:
		return floatValue(rapid.Float64().Draw(t, "float"))
	case k == integer:
		return &value{kind: integer, text: strconv.Itoa(rapid.Int().Draw(t, "integer"))}
	case k == boolean:
		return boolValue(rapid.Bool().Draw(t, "boolean"))
	case k == null:
		return nullValue()
	}
	return textValue(drawText(t))
}

func validated(t *rapid.T, root *value) *Manifest {
	m, err := new(report).manifest(root)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return m
}

func drawManifest(t *rapid.T) *Manifest {
	root := parse(t, claim, YAML).root.
		with("version", textValue(rapid.SampledFrom([]string{version01, version02}).Draw(t, "version"))).
		with("threshold", floatValue(rapid.Float64().Draw(t, "threshold")))
	for _, key := range []string{"metric_args", "code"} {
		if rapid.Bool().Draw(t, key) {
			root = root.with(key, drawMapping(t, 0))
		}
	}
	return validated(t, root)
}

func TestEveryEncodingReadsBack(t *testing.T) {
	check(t, func(t *rapid.T) { checkReadsBack(t, drawManifest(t)) })
}

func TestKeyOrderLeavesTheHash(t *testing.T) {
	check(t, func(t *rapid.T) {
		m := drawManifest(t)
		shuffled := validated(t, &value{kind: mapping, entries: rapid.Permutation(m.root.entries).Draw(t, "order")})
		if shuffled.Hash() != m.Hash() {
			t.Fatalf("%s", shuffled.Encode(YAML))
		}
	})
}

func TestALinkHidesNoOtherChange(t *testing.T) {
	check(t, func(t *rapid.T) {
		m := drawManifest(t)
		linked := link(t, m, time.Unix(rapid.Int64Range(0, 1<<32).Draw(t, "time"), 0))
		if err := linked.Links(m); err != nil || linked.Lockable() != nil || (Chain{m, linked}).Check() != nil || !m.precedes(linked) {
			t.Fatalf("%v\n%s", err, linked.Encode(YAML))
		}
		args := linked.root.get("metric_args").with(drawText(t), drawValue(t, 0, true))
		changed := validated(t, linked.root.with("metric_args", args))
		if same := string(changed.JSON()) == string(linked.JSON()); same != (changed.Links(m) == nil) {
			t.Fatalf("%v\n%s", changed.Links(m), changed.Encode(YAML))
		}
	})
}
