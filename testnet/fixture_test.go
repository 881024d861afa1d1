package testnet_test

import (
	"archive/zip"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/audit"
	"example.org/valid/internal/nodedir"
	"example.org/valid/internal/roundtest"
	"example.org/valid/testnet"
)

// Each file in testdata/stored is what one format left on disk: two validators'
// directories and a proof. Every later release must open them all, so none is
// ever replaced. A new format adds one:
//
//	go test ./testnet -run TestKeepAFixture -keep format-2
var keep = flag.String("keep", "", "the name of a new fixture to write")

// A kept is what a fixture's nodes had done.
type kept struct {
	// Record is of a finished round, with a claim and credentials.
	Record chain.CID
	// In Open, the first node has sealed FailedToReproduce and the second is seated.
	Open        chain.CID
	Agents      []chain.Agent
	ChainLength uint64
}

func TestWhatEarlierReleasesStoredStillOpens(t *testing.T) {
	files, _ := filepath.Glob("testdata/stored/*.zip")
	if len(files) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			l := newLabOn(t, harmony.Network{}, 0)
			archive, err := zip.OpenReader(file)
			l.must(err)
			defer func() { l.must(archive.Close()) }()
			l.must(os.CopyFS(l.Root, archive))
			var was kept
			l.must(json.Unmarshal(l.read("kept.json"), &was))

			report, err := audit.File(l.read("round.proof"), chain.At(time.Now()))
			l.must(err)
			if report.Record == nil || *report.Record != was.Record || report.Outcome != R || report.Claim == nil {
				t.Fatalf("the proof gives %+v", report)
			}

			settings, err := l.Dir(0).Settings()
			l.must(err)
			l.Network = *settings.Network
			// The peers that they remember are long gone, and others may have their ports.
			closed := func(s *nodedir.Settings) { s.Allow = []string{was.Agents[0].String(), was.Agents[1].String()} }
			sealed := l.add(func(s *nodedir.Settings) { closed(s); s.Peers = nil })
			status, err := sealed.Status(l.ctx)
			l.must(err)
			if sealed.Agent != was.Agents[0] || status.ChainLength != was.ChainLength {
				t.Fatalf("it is %s, with %d actions", sealed.Agent, status.ChainLength)
			}
			if record, err := sealed.Record(l.ctx, was.Record); err != nil || record.Outcome != R {
				t.Fatalf("its record is %+v, %v", record, err)
			}
			if checked, err := sealed.CheckStore(l.ctx); err != nil || len(checked.Damage) > 0 {
				t.Fatalf("its store has %+v, %v", checked, err)
			}
			if track, err := sealed.TrackRecord(l.ctx, sealed.Agent.String(), 10); err != nil || len(track.Credentials) != 1 {
				t.Fatalf("its credentials are %+v, %v", track, err)
			}

			seated := l.add(closed)
			l.commit(seated, was.Open, R)
			reveals := l.agreed(was.Open, sealed, seated).Reveals
			if !slices.ContainsFunc(reveals, func(v audit.Verdict) bool { return v.Validator == sealed.Agent && v.Outcome == F }) {
				t.Errorf("the sealed verdict is not among %+v", reveals)
			}
		})
	}
}

func (l *lab) read(name string) []byte {
	l.Helper()
	data, err := os.ReadFile(filepath.Join(l.Root, name))
	l.must(err)
	return data
}

func TestKeepAFixture(t *testing.T) {
	if *keep == "" {
		t.Skip("it writes a fixture only with -keep")
	}
	const century = "876000h"
	l := newLab(t, 4)
	validators, researcher, issuer := l.Nodes[:2], l.Nodes[2], l.Nodes[3]
	var was kept
	for i, v := range validators {
		issued, err := issuer.Issue(l.ctx, api.Issue{Subject: v.Agent.String(), Name: "Validator", Institution: []string{"North", "South"}[i], Kind: "automated", Expires: century})
		l.must(err)
		_, err = v.AddCredential(l.ctx, issued.Action)
		l.must(err)
		was.Agents = append(was.Agents, v.Agent)
	}
	sub := submission(2)
	sub.Claim, sub.Issuers, sub.Institution = roundtest.Claim(t, 0.5).Manifest, []string{issuer.Agent.String()}, "West"
	request := l.submit(researcher, sub).Request
	for _, v := range validators {
		l.commit(v, request, R)
	}
	was.Record = *l.agreed(request, l.Nodes...).Record
	l.settle()
	proof := l.audit(researcher, request).Proof.Encode()
	// A restart moves that round into a table, and leaves the next in the log.
	l.must(validators[0].Stop())
	l.must(validators[0].Start(l.ctx, nil))

	sub = submission(2)
	sub.CommitBy = century
	was.Open = l.submit(researcher, sub).Request
	l.join(validators[1], was.Open)
	l.commit(validators[0], was.Open, F)
	l.settle()
	status, err := validators[0].Status(l.ctx)
	l.must(err)
	was.ChainLength = status.ChainLength
	for _, n := range l.Nodes {
		l.must(n.Stop())
	}
	for _, n := range []*testnet.Node{researcher, issuer} {
		l.must(os.RemoveAll(string(n.Dir)))
	}
	facts, err := json.Marshal(was)
	l.must(err)
	l.must(os.WriteFile(filepath.Join(l.Root, "kept.json"), facts, 0o600))
	l.must(os.WriteFile(filepath.Join(l.Root, "round.proof"), proof, 0o600))

	file, err := os.OpenFile(filepath.Join("testdata", "stored", *keep+".zip"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	l.must(err)
	archive := zip.NewWriter(file)
	l.must(archive.AddFS(os.DirFS(l.Root)))
	l.must(archive.Close())
	l.must(file.Close())
}
