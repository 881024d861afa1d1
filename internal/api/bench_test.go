//go:build unix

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
	"slices"
	"strconv"
	"strings"
	"syscall"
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
// with a handler that serves one such answer's bytes. The first reading of each
// record, which goes to the store, is reported apart.
func BenchmarkGetRecord(b *testing.B) {
	n := newLab(b, 1).Nodes[0]
	paths := fillRecords(b, n.Daemon.Store, 100_000)
	_, answer := get(b, n.URL+paths[0])
	fixed := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(answer)
	}))
	defer fixed.Close()

	inTurns := func(ours, theirs *cost, paths []string) {
		ours.add(b, func() { hammer(b, n.URL, paths) })
		theirs.add(b, func() { hammer(b, fixed.URL, paths) })
	}
	var first, beside cost
	for burst := range slices.Chunk(paths, burstSize) { // their CIDs are in no order
		inTurns(&first, &beside, burst)
	}
	var ours, theirs cost
	burst := make([]string, burstSize)
	for b.Loop() {
		for i := range burst {
			burst[i] = paths[rand.N(len(paths))]
		}
		inTurns(&ours, &theirs, burst)
	}
	calls := float64(b.N * burstSize)
	b.ReportMetric(calls/ours.wall.Seconds(), "records/s")
	b.ReportMetric(calls/theirs.wall.Seconds(), "fixed/s")
	b.ReportMetric(theirs.wall.Seconds()/ours.wall.Seconds(), "ratio")
	b.ReportMetric(theirs.cpu.Seconds()/ours.cpu.Seconds(), "cpu-ratio")
	b.ReportMetric(beside.cpu.Seconds()/first.cpu.Seconds(), "first-cpu-ratio")
	b.ReportMetric(0, "ns/op")
}

// A cost includes the callers'. Its CPU time means more on a busy machine.
type cost struct{ wall, cpu time.Duration }

func (c *cost) add(b *testing.B, work func()) {
	cpuTime := func() time.Duration {
		var usage syscall.Rusage
		must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	started, used := time.Now(), cpuTime()
	work()
	c.wall, c.cpu = c.wall+time.Since(started), c.cpu+cpuTime()-used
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
	connections = 16
	burstSize   = 4000
)

// hammer makes a burst of calls. It spends less on each than http.Client, whose
// cost would hide the difference between the servers.
func hammer(b *testing.B, url string, paths []string) {
	host := strings.TrimPrefix(url, "http://")
	var callers errgroup.Group
	for share := range slices.Chunk(paths, len(paths)/connections) {
		callers.Go(func() error {
			conn, err := net.Dial("tcp", host)
			if err != nil {
				return err
			}
			defer func() { _ = conn.Close() }()
			answers := bufio.NewReader(conn)
			for _, path := range share {
				_, _ = io.WriteString(conn, "GET "+path+" HTTP/1.1\r\nHost: "+host+"\r\n\r\n") // the read fails too
				if err := skipAnswer(answers); err != nil {
					return err
				}
			}
			return nil
		})
	}
	must(b, callers.Wait())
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
