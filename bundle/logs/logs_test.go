package logs

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.org/valid/bundle"
	"example.org/valid/bundle/internal/expect"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line, parsed later, can choose another
	m.Run()
}

// write makes a folder from pairs of name and content, and returns the first file.
func write(t testing.TB, pairs ...string) string {
	dir := t.TempDir()
	for i := 0; i < len(pairs); i += 2 {
		path := filepath.Join(dir, pairs[i])
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(pairs[i+1]), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, pairs[0])
}

func named() Options {
	return Options{Model: "m", Task: "t", Metrics: []bundle.Metric{{Key: "a", Value: 1}}, GeneratedAt: "now"}
}

// manyLines returns n samples of about 300 bytes.
func manyLines(n int) string {
	var lines strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, `{"output": "%s", "id": %d, "score": %v, "judge": {"ok": %t}}`+"\n",
			strings.Repeat(`a \"caf\u00e9\" in\n the town `, 7), i, 1/float64(i+3), i%4 == 0)
	}
	return lines.String()
}

func TestLayoutDoesNotChangeTheRoot(outer *testing.T) {
	rapid.Check(outer, func(t *rapid.T) {
		samples := rapid.SliceOfN(rapid.SampledFrom([]string{`{"b":1.0,"a":"]\\"}`, `"\u2028\""`, "\"\u2028\"", `null`, `-0.50`, `[[],{}]`}), 1, 9).Draw(t, "samples")
		end := rapid.SampledFrom([]string{"\n", "\r\n", "\n\n", " \r\n\t\r\n"}).Draw(t, "end")
		start := rapid.SampledFrom([]string{"", "\uFEFF", end}).Draw(t, "start")
		last := rapid.SampledFrom([]string{"", end}).Draw(t, "last")
		want := bundle.NewTree(bundle.V2)
		for _, sample := range samples {
			want.Add(expect.OK(bundle.V2.Leaf([]byte(sample)))(t))
		}
		array := "[" + strings.Join(samples, ","+end) + "]"
		for name, text := range map[string]string{"s.jsonl": strings.Join(samples, end), "s.json": array, "wrapped": `{"samples":` + array + `,"bundle":{}}`} {
			b := expect.OK(Build(outer.Context(), write(outer, name, start+text+last), named()))(t)
			expect.Equal(t, b.Root, want.Root())
		}
	})
}

func TestManyBatchesKeepTheirOrder(t *testing.T) {
	lines := manyLines(20_000) + `{"judge":{"ok":0},"long":"` + strings.Repeat("x", 5*batchBytes) + `"}` + "\n" + manyLines(3999)
	want := bundle.NewTree(bundle.V2)
	for line := range strings.Lines(lines) {
		want.Add(expect.OK(bundle.V2.Leaf([]byte(line)))(t))
	}
	path, o := write(t, "samples.txt", lines), named()
	o.Means = []bundle.Mean{{Key: "ok", Field: "judge.ok"}}
	var last [2]int64
	o.Progress = func(done, total int64) { last = [2]int64{done, total} }
	b := expect.OK(Build(t.Context(), path, o))(t)
	expect.Equal(t, b.Root, want.Root())
	expect.Equal(t, expect.OK(b.Metric("ok"))(t), 0.25)
	expect.Equal(t, last, [2]int64{int64(len(lines)), int64(len(lines))})

	challenge := expect.OK(b.NewChallenge(50))(t)
	response := expect.OK(Respond(t.Context(), b, challenge, path, true, Options{}))(t)
	expect.Equal(t, expect.OK(b.Check(challenge, response))(t).Level, bundle.Samples)
}

func TestCancelling(t *testing.T) {
	for _, path := range []string{
		write(t, "s.jsonl", manyLines(3000)),
		write(t, "log.json", inspectLog("[1]", inspectSampleOf("1", `"output":{}`))),
		write(t, "log.eval", evalZip(t, "header.json", inspectLog("[1]"), "samples/1_epoch_1.json", inspectSampleOf("1", `"output":{}`))),
	} {
		ctx, cancel := context.WithCancel(t.Context())
		o := named()
		o.Progress = func(int64, int64) { cancel() }
		_, err := Build(ctx, path, o)
		expect.Equal(t, err, context.Canceled)
	}
}

func TestBadSamples(t *testing.T) {
	o := named()
	o.Means = []bundle.Mean{{Key: "s", Field: "score"}}
	for _, c := range []struct{ name, text, want string }{
		{"s.jsonl", manyLines(3000) + "\n{\"score\":NaN}\n" + manyLines(3000) + "{", "s.jsonl: line 3002: NaN is not a finite number"},
		{"s.jsonl", `{"score":"C"}`, `line 1: the field "score" is`},
		{"s.jsonl", `{"score":1}` + "\n{}", `line 2: there is no field "score"`},
		{"s.jsonl", strings.Repeat("[", 5000), "nested too deeply"},
		{"s.jsonl", "\xff\xfe{\x00}\x00", "save the file as UTF-8"},
		{"s.jsonl", "[\n1]", "each line must hold one whole JSON value"},
		{"s.jsonl", "\n", "no samples"},
		{"s.json", "[\n{\"score\":1},\n{\n\"score\":}]", "s.json: line 4: "},
		{"s.json", "", "empty"},
		{"s.json", `{"score":1}`, "neither an Inspect log nor"},
	} {
		_, err := Build(t.Context(), write(t, c.name, c.text), o)
		expect.Error(t, err, c.want)
	}
}

func TestFolders(t *testing.T) {
	const results = `{"results":{"t":{"a":1}}}`
	build := func(pairs ...string) (*bundle.Bundle, error) {
		return Build(t.Context(), filepath.Dir(write(t, append([]string{"logs.json", `{"x":1}`}, pairs...)...)), named())
	}
	expect.Equal(t, expect.OK(build("out.jsonl", "1\n2\n3", ".hidden.jsonl", "1"))(t).Completed, 3)
	expect.Equal(t, expect.OK(build("m/results_7.json", results, "m/samples_t_7.jsonl", "{}\n{}"))(t).Completed, 2)
	_, err := build("m/results_7.json", results, "m/results_8.json", results)
	expect.Error(t, err, "holds 2 logs")
	_, err = build()
	expect.Error(t, err, "holds no")
}

func TestVerifyComparesWhatTheRootDoesNotCover(t *testing.T) {
	path := write(t, "log.json", inspectLog("[1]", inspectSampleOf("1", `"output":{}`)))
	b := expect.OK(Build(t.Context(), path, Options{Metrics: []bundle.Metric{{Key: "accuracy", Value: 0.9}, {Key: "cost", Value: 3}}}))(t)
	v := expect.OK(Verify(t.Context(), b, path, Options{}))(t)
	expect.Equal(t, v.Metrics, []MetricCheck{{"accuracy", 0.9, Logged, new(0.5)}, {"cost", 3, Unchecked, nil}})
	expect.Equal(t, v.Mismatches, []string{`the bundle reports "accuracy" as 0.9, and the logged value is 0.5`})

	// In the old tree a repeated tail keeps the root, so only the count shows it.
	o := named()
	o.FormatVersion = bundle.V12
	b = expect.OK(Build(t.Context(), write(t, "s.jsonl", "1\n2\n3"), o))(t)
	v = expect.OK(Verify(t.Context(), b, write(t, "s.jsonl", "1\n2\n3\n3"), Options{}))(t)
	expect.Equal(t, v.Mismatches, []string{"the bundle counts 3 samples, and the log has 4"})
}

// FuzzBuild demands that a log of any kind bears out its own bundle.
func FuzzBuild(f *testing.F) {
	sample := inspectSampleOf("1", `"output":{"completion":"x"},"scores":{"s":{"value":[1.0]}}`)
	f.Add(false, inspectLog("[1]", sample))
	f.Add(false, evalZip(f, "header.json", inspectLog("[1]"), "samples/1_epoch_1.json", sample))
	f.Add(false, lmResults)
	f.Add(false, manyLines(2))
	f.Add(true, evalYAML)
	f.Fuzz(func(t *testing.T, report bool, text string) {
		path := write(t, "log", text, "eval.yaml", text, "s.jsonl", "1")
		o := Options{Model: "m", Task: "t", Metrics: []bundle.Metric{{Key: "\x00given", Value: 1}}}
		if dir := filepath.Dir(path); report {
			path, o.Samples = filepath.Join(dir, "eval.yaml"), filepath.Join(dir, "s.jsonl")
		}
		if b, err := Build(t.Context(), path, o); err == nil {
			expect.Equal(t, expect.OK(Verify(t.Context(), b, path, o))(t).Mismatches, nil)
		}
	})
}

func BenchmarkBuild(b *testing.B) {
	const n = 2000
	var ids, samples, members []string
	for i := range n {
		id := fmt.Sprint(i)
		sample := inspectSampleOf(id, `"output":{"completion":"x"},"events":[`+strings.ReplaceAll(manyLines(30), "\n", ",")+"0]")
		ids, samples, members = append(ids, id), append(samples, sample), append(members, "samples/"+id+"_epoch_1.json", sample)
	}
	listed := "[" + strings.Join(ids, ",") + "]"
	for name, text := range map[string]string{
		"samples.jsonl": manyLines(50 * n),
		"inspect.json":  inspectLog(listed, samples...),
		"inspect.eval":  evalZip(b, append(members, "header.json", inspectLog(listed))...),
	} {
		b.Run(name, func(b *testing.B) {
			path, o := write(b, name, text), named()
			o.Progress = func(_, total int64) { b.SetBytes(total) }
			for b.Loop() {
				expect.OK(Build(b.Context(), path, o))(b)
			}
		})
	}
}
