package api_test

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/valid/chain"
	"example.org/valid/chain/canon"
	"example.org/valid/harmony"
	"example.org/valid/internal/roundtest"
	"example.org/valid/internal/store"
)

// BenchmarkGetRecord asks a daemon for random records out of 100,000, in turns
// with a handler that serves one such answer's bytes.
func BenchmarkGetRecord(b *testing.B) {
	n := newLab(b, 1).Nodes[0]
	paths := fillRecords(b, n.Daemon.Store, 100_000)
	_, answer := get(b, n.URL+paths[0])
	fixed := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(answer)
	}))
	defer fixed.Close()

	var ours, theirs time.Duration
	for b.Loop() {
		ours += hammer(b, n.URL, paths)
		theirs += hammer(b, fixed.URL, paths)
	}
	calls := float64(b.N * connections * callsPerConnection)
	b.ReportMetric(calls/ours.Seconds(), "records/s")
	b.ReportMetric(calls/theirs.Seconds(), "fixed/s")
	b.ReportMetric(theirs.Seconds()/ours.Seconds(), "ratio")
	b.ReportMetric(0, "ns/op")
}

// fillRecords stores a real three-validator record under other keys and hashes,
// count times, and returns the path of each.
func fillRecords(b *testing.B, s *store.Store, count int) (paths []string) {
	script, _ := roundtest.Play(b, roundtest.Options{}, harmony.Reproduced, harmony.Reproduced, harmony.Reproduced)
	record := script.Round().Fullest(script.Now).Record
	for i := range count {
		unique := func(what ...any) [32]byte { return sha256.Sum256(fmt.Appendln(nil, i, what)) }
		record.Request, record.DataHash = unique("request"), unique("deposit")
		for seat := range record.Verdicts {
			agent := chain.Agent(unique("validator", seat))
			record.Participants[seat], record.Verdicts[seat].Validator = agent, agent
			record.Verdicts[seat].CommitmentHash = unique("commitment", seat)
		}
		data := canon.Marshal(record)
		_, err := s.Apply(store.Change{Request: record.Request, Values: []store.Value{{CID: chain.Sum(data), Data: data, IsRecord: true}}})
		must(b, err)
		paths = append(paths, "/record?hash="+chain.Sum(data).String())
	}
	must(b, s.Sync())
	return paths
}

const (
	connections        = 16
	callsPerConnection = 250
)

// hammer times a burst of calls. It spends less on each than http.Client, whose
// cost would hide the difference between the servers.
func hammer(b *testing.B, url string, paths []string) time.Duration {
	host := strings.TrimPrefix(url, "http://")
	started := time.Now()
	var callers errgroup.Group
	for range connections {
		callers.Go(func() error {
			conn, err := net.Dial("tcp", host)
			if err != nil {
				return err
			}
			defer func() { _ = conn.Close() }()
			answers := bufio.NewReader(conn)
			for range callsPerConnection {
				_, _ = io.WriteString(conn, "GET "+paths[rand.N(len(paths))]+" HTTP/1.1\r\nHost: "+host+"\r\n\r\n") // the read fails too
				if err := skipAnswer(answers); err != nil {
					return err
				}
			}
			return nil
		})
	}
	must(b, callers.Wait())
	return time.Since(started)
}

func skipAnswer(answers *bufio.Reader) error {
	if status, err := answers.ReadSlice('\n'); string(status) != "HTTP/1.1 200 OK\r\n" {
		return fmt.Errorf("got %q, %v", status, err) //nolint:errorlint // it may be nil
	}
	for length := 0; ; {
		line, err := answers.ReadSlice('\n')
		if err != nil {
			return err
		}
		if value, ok := bytes.CutPrefix(line, []byte("Content-Length: ")); ok {
			length, _ = strconv.Atoi(string(bytes.TrimSpace(value))) // a wrong length spoils the next status line
		} else if len(line) == len("\r\n") {
			_, err := answers.Discard(length)
			return err
		}
	}
}
