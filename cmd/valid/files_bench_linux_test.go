package main

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"example.org/valid/prml"
	"example.org/valid/testnet"
)

// Benchmark10GBDeposit reads a sparse file, and needs 20 GB of disk to fetch it.
func Benchmark10GBDeposit(b *testing.B) {
	deposit := generate(b, "deposit.bin", func(w io.Writer) { _, _ = w.Write(bytes.Repeat([]byte("data"), 256)) })
	check(b, os.Truncate(deposit, 10e9))
	server := httptest.NewServer(http.FileServer(http.Dir(filepath.Dir(deposit))))
	defer server.Close()
	cluster := &testnet.Cluster{Root: b.TempDir(), Network: testnet.NewNetwork()}
	defer func() { check(b, cluster.Close()) }()
	check(b, cluster.Grow(b.Context(), 2))
	at := "--dir=" + string(cluster.Nodes[0].Dir)
	request := []string{"valid", "request", at, "--data", deposit, "--url", server.URL + "/deposit.bin", "--validators", "3"}

	b.Run("request", func(b *testing.B) { sideBySide(b, "sha256sum", []string{"sha256sum", deposit}, request) })
	b.Run("fetch", func(b *testing.B) {
		cid, _ := execute(b, request...)
		var ours cost
		for b.Loop() {
			into := b.TempDir()
			_, took := execute(b, "valid", "fetch", at, string(bytes.TrimSpace(cid)), "--into", into, "--allow-private")
			ours.best(took)
			check(b, os.RemoveAll(into))
		}
		ours.report(b)
		b.ReportMetric(ours.peakMiB, "peak-MiB")
	})
}

const benchManifest = `version: prml/0.1
claim_id: 01900000-0000-7000-8000-000000000000
created_at: "2026-01-01T00:00:00Z"
metric: accuracy
comparator: ">="
threshold: 0.8
seed: 42
dataset: {id: test, hash: 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08}
producer: {id: example.org}
`

// BenchmarkLargeManifests fills a manifest to half its limit in each way, and
// amends one 5,000 times within the same second.
func BenchmarkLargeManifests(b *testing.B) {
	for _, shape := range []struct{ name, start, line string }{
		{"keys", "metric_args:\n", "  key%d: 0.5\n"},
		{"list", "metric_args:\n  values:\n", "  - %d\n"},
		{"text", "metric_args:\n  text: >-\n", "    line %d of a long text\n"},
	} {
		manifest := generate(b, "claim.prml.yaml", func(w io.Writer) {
			size, _ := io.WriteString(w, benchManifest+shape.start)
			for i := 0; size < prml.MaxSize/2; i++ {
				n, _ := fmt.Fprintf(w, shape.line, i)
				size += n
			}
		})
		timeCommand(b, "hash 512 KiB of "+shape.name, "\n", "prml", "hash", manifest)
	}
	dir, args := b.TempDir(), []string{"prml", "chain"}
	for i, text := 0, benchManifest; i < 5000; i++ {
		m, err := prml.Parse([]byte(text), prml.YAML)
		check(b, err)
		args = append(args, filepath.Join(dir, m.HexHash()+".prml.yaml"))
		check(b, os.WriteFile(args[len(args)-1], []byte(text), 0o600))
		text = fmt.Sprintf("%sprior_hash: %q\n", benchManifest, m.HexHash())
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(args)-2, func(i, j int) { args[2+i], args[2+j] = args[2+j], args[2+i] })
	timeCommand(b, "chain of 5000", "OK: ", args...)
}
