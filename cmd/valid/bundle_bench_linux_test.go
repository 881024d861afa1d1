package main

import (
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/klauspost/compress/zip"
	"github.com/klauspost/compress/zstd"
)

// prose returns about size bytes of words for a JSON string, escaped as Python does.
func prose(random *rand.Rand, size int) []byte {
	words := [...]string{
		"the", "answer", "follows", "from", "step", "since", "each", "term", "cancels", "we", "get", "value", "of", "sum", "is", "so",
		"that", "gives", "total", "and", "then", "divide", "by", "twelve", "check", "result", "first", "second", "it",
		`\"quoted\"`, `caf\u00e9`, `line.\n`,
	}
	var text []byte
	for len(text) < size {
		text = append(append(text, words[random.IntN(len(words))]...), ' ')
	}
	return text
}

// BenchmarkMillionSamples has samples of 300 bytes, with unsorted keys, escapes
// and floats of full precision.
func BenchmarkMillionSamples(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	samples := generate(b, "samples.jsonl", func(w io.Writer) {
		for i := range 1_000_000 {
			_, _ = fmt.Fprintf(w, `{"output": "%s", "id": %d, "score": %v, "input": "%s", "correct": %t, "meta": {"temperature": 1.0, "latency": %.3f}}`+"\n",
				prose(random, 110), i, random.Float64(), prose(random, 50), i%3 > 0, 10*random.Float64())
		}
	})
	bundle, challenge := samples+".bundle.json", samples+".challenge.json"
	build := []string{"valid", "bundle", "build", samples, "--model", "m", "--task", "t", "--metric", "accuracy=0.5"}
	b.Run("build", func(b *testing.B) { sideBySide(b, "sha256sum", []string{"sha256sum", samples}, build) })
	b.Run("respond", func(b *testing.B) {
		execute(b, append(build, "-o", bundle)...)
		execute(b, "valid", "bundle", "challenge", bundle, "-k", "20", "-o", challenge)
		sideBySide(b, "build", build, []string{"valid", "bundle", "respond", bundle, challenge, samples, "--disclose"})
	})
}

// An inspectRun is an Inspect log in which each sample has a transcript of so many events.
type inspectRun struct{ samples, events int }

// header lacks its closing brace.
func (r inspectRun) header() string {
	var ids strings.Builder
	for id := range r.samples {
		fmt.Fprint(&ids, ",", id)
	}
	return `{"status": "success", "eval": {"model": "m", "task": "t", "created": "2026-01-01T00:00:00Z", "dataset": {"sample_ids": [` + ids.String()[1:] +
		`]}}, "results": {"scores": [{"name": "match", "metrics": {"accuracy": {"value": 0.5}}}]}`
}

func (r inspectRun) each(visit func(id int, sample []byte)) {
	random := rand.New(rand.NewPCG(1, 1))
	var sample []byte
	for id := range r.samples {
		sample = fmt.Appendf(sample[:0], `{"id": %d, "epoch": 1, "output": {"completion": "%s"}, "scores": {"match": {"value": "C", "answer": "12"}}, "events": [`, id, prose(random, 100))
		for range r.events {
			sample = fmt.Appendf(sample, `{"event": "model", "working_start": %v, "message": {"role": "assistant", "content": "%s"}}, `, random.Float64(), prose(random, 400))
		}
		visit(id, append(sample, `{"event": "end"}]}`...))
	}
}

func (r inspectRun) asJSON(b *testing.B) string {
	return generate(b, "log.json", func(w io.Writer) {
		before := r.header() + `, "samples": [`
		r.each(func(_ int, sample []byte) {
			_, _ = fmt.Fprintf(w, "%s\n%s", before, sample)
			before = ","
		})
		_, _ = io.WriteString(w, "]}")
	})
}

func (r inspectRun) asEval(b *testing.B) string {
	return generate(b, "log.eval", func(w io.Writer) {
		archive := zip.NewWriter(w)
		packer, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest))
		check(b, err)
		add := func(name string, content []byte) {
			packed := packer.EncodeAll(content, nil)
			member, err := archive.CreateRaw(&zip.FileHeader{
				Name: name, Method: zstd.ZipMethodWinZip, CRC32: crc32.ChecksumIEEE(content),
				CompressedSize64: uint64(len(packed)), UncompressedSize64: uint64(len(content)),
			})
			check(b, err)
			_, err = member.Write(packed)
			check(b, err)
		}
		r.each(func(id int, sample []byte) { add(fmt.Sprintf("samples/%d_epoch_1.json", id), sample) })
		add("header.json", []byte(r.header()+"}"))
		check(b, archive.Close())
	})
}

// BenchmarkInspectLog has 1 GB of samples, few and long or many and short. Each
// form is set against sha256sum of the log as JSON.
func BenchmarkInspectLog(b *testing.B) {
	for _, run := range []inspectRun{{samples: 20_000, events: 100}, {samples: 500_000, events: 4}} {
		b.Run(fmt.Sprint("samples=", run.samples), func(b *testing.B) {
			plain := run.asJSON(b)
			build := func(b *testing.B, log string) {
				sideBySide(b, "sha256sum", []string{"sha256sum", plain}, []string{"valid", "bundle", "build", log})
			}
			b.Run("json", func(b *testing.B) { build(b, plain) })
			b.Run("eval", func(b *testing.B) { build(b, run.asEval(b)) })
		})
	}
}
