package main

import (
	"crypto/sha256"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/nodedir"
	"example.org/valid/internal/roundtest"
	"example.org/valid/internal/store"
	"example.org/valid/testnet"
)

// A history is scripted rounds, to be put straight into nodes' stores.
type history struct {
	*roundtest.Script
	changes []store.Change
}

func newHistory(b *testing.B) *history {
	network := testnet.NewNetwork()
	network.Grace = harmony.SpanOf(30 * time.Minute) // so that no poll falls within a benchmark
	return &history{Script: roundtest.Empty(b, roundtest.Options{Network: network, Start: chain.At(time.Now().Add(-10 * time.Minute))})}
}

// add requests a round for a new deposit, and plays it to its end if it has outcomes.
func (h *history) add(seats int, outcomes ...harmony.Outcome) {
	h.Actions = nil
	h.Open(seats, func(r *harmony.Request) { r.DataHash = sha256.Sum256(fmt.Append(nil, len(h.changes))) })
	change := store.Change{Request: h.Request.CID, Follow: outcomes == nil}
	if outcomes != nil {
		panel := h.SeatAll()
		roundtest.Finish(panel, outcomes...)
		change.Seal = &panel[0].Opening
		result := h.Round().Fullest(h.Now)
		change.Values = []store.Value{{CID: result.CID, Data: result.Bytes, IsRecord: true, Card: store.CardOf(h.Request, result.Record.Outcome)}}
	}
	for _, a := range h.Actions {
		change.Values = append(change.Values, store.Value{CID: a.CID, Data: a.Bytes, Author: a.Author, Filings: a.Filings(), Card: store.CardOf(a, "")})
	}
	h.changes = append(h.changes, change)
}

// serve starts two nodes that hold the whole history: one with the named key,
// and a bystander.
func (h *history) serve(b *testing.B, name string) (cluster *testnet.Cluster, owner, bystander *testnet.Node) {
	cluster = &testnet.Cluster{Root: b.TempDir(), Network: h.Rules.Network}
	b.Cleanup(func() { check(b, cluster.Close()) })
	for i, key := range []string{name, "bystander"} {
		dir := nodedir.Dir(filepath.Join(cluster.Root, fmt.Sprint("node", i)))
		check(b, os.Mkdir(string(dir), 0o700))
		check(b, dir.SaveKey(roundtest.Key(key)))
		db, err := store.Open(dir.Store(), slog.New(slog.DiscardHandler))
		check(b, err)
		for _, change := range h.changes {
			if change.Follow = change.Follow && key == "researcher"; key != "v0" {
				change.Seal = nil
			}
			_, err := db.Apply(change)
			check(b, err)
		}
		check(b, db.Sync())
		check(b, db.Close())
	}
	check(b, cluster.Grow(b.Context(), 2))
	check(b, cluster.Settle(b.Context()))
	return cluster, cluster.Nodes[0], cluster.Nodes[1]
}

// timeStart times a daemon from its start until it has compared its chain with its peer's.
func timeStart(b *testing.B, cluster *testnet.Cluster, n *testnet.Node) {
	b.Run("daemon start", func(b *testing.B) {
		for b.Loop() {
			b.StopTimer()
			check(b, n.Stop())
			b.StartTimer()
			check(b, n.Start(b.Context(), nil))
		}
	})
	check(b, cluster.Settle(b.Context()))
}

// timeNewcomer times a command on a node that has just joined with an empty store.
func timeNewcomer(b *testing.B, cluster *testnet.Cluster, name string, args ...string) {
	b.Run(name+" on a new node", func(b *testing.B) {
		var ours cost
		for b.Loop() {
			n, err := cluster.Add(b.Context(), nil)
			check(b, err)
			_, took := execute(b, slices.Concat([]string{"valid", "--dir", string(n.Dir), "--timeout", "5m"}, args)...)
			ours.best(took)
			check(b, n.Stop())
		}
		ours.report(b)
	})
}

func Benchmark64Seats(b *testing.B) {
	h := newHistory(b)
	for range 100 {
		h.add(64, slices.Repeat([]harmony.Outcome{harmony.Reproduced}, 64)...)
	}
	cluster, _, bystander := h.serve(b, "researcher")
	at, request := "--dir="+string(bystander.Dir), h.Request.CID.String()
	alone := filepath.Join(b.TempDir(), "round.proof")
	check(b, os.WriteFile(alone, h.Proof().Encode(), 0o600))
	timeCommand(b, "round", "complete", "round", request, at)
	timeCommand(b, "verify FILE", "64 of 64", "verify", alone)
	timeCommand(b, "verify among 100 such rounds", "64 of 64", "verify", request, at)
	timeCommand(b, "agent of 100 such rounds", `"verdicts": 100`, "agent", roundtest.Key("v0").String(), at, "--json")
	timeNewcomer(b, cluster, "round", "round", request)
}

func BenchmarkChainOf100000(b *testing.B) {
	h := newHistory(b)
	for range 100_000 / 4 { // an offer, a commitment, a close and a reveal
		h.add(1, harmony.Reproduced)
	}
	cluster, validator, bystander := h.serve(b, "v0")
	at, agent := "--dir="+string(bystander.Dir), validator.Agent.String()
	timeCommand(b, "chain show", "\n99999 ", "chain", "show", agent, at)
	timeCommand(b, "chain verify", "sound", "chain", "verify", agent, at)
	timeCommand(b, "chain verify of its own store", "The store is sound", "chain", "verify", "--dir", string(validator.Dir))
	timeCommand(b, "agent", `"verdicts": 100`, "agent", agent, at, "--json")
	timeStart(b, cluster, validator)
	timeNewcomer(b, cluster, "agent", "agent", agent)
}

func Benchmark10000OpenRequests(b *testing.B) {
	h := newHistory(b)
	for range 10_000 {
		h.add(3)
	}
	cluster, researcher, bystander := h.serve(b, "researcher")
	at, last := "--dir="+string(bystander.Dir), h.Request.CID.String()
	timeCommand(b, "requests", "3 seats free", "requests", at)
	timeCommand(b, "requests, all", last, "requests", "--limit", "10000", at)
	timeCommand(b, "status of their researcher", last, "status", "--json", "--dir", string(researcher.Dir))
	timeStart(b, cluster, researcher)
	timeNewcomer(b, cluster, "requests", "requests")
}

func BenchmarkResearcherOf1000Rounds(b *testing.B) {
	h := newHistory(b)
	for range 1000 {
		h.add(3, harmony.Reproduced, harmony.Reproduced, harmony.Reproduced)
	}
	cluster, _, bystander := h.serve(b, "researcher")
	request, saved := h.Request.CID.String(), filepath.Join(b.TempDir(), "round.proof")
	b.Run("GET proof", func(b *testing.B) {
		for b.Loop() {
			proof, err := bystander.Proof(b.Context(), h.Request.CID)
			check(b, err)
			check(b, os.WriteFile(saved, proof, 0o600))
		}
	})
	timeCommand(b, "verify", "3 of 3", "verify", request, "--dir", string(bystander.Dir))
	timeCommand(b, "verify FILE", "3 of 3", "verify", saved)
	timeNewcomer(b, cluster, "verify", "verify", request)
}
