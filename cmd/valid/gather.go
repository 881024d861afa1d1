package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"
	"time"

	"example.org/valid/chain"
	"example.org/valid/internal/api"
	"example.org/valid/internal/audit"
	"example.org/valid/internal/fault"
)

// gather reports on a proof file, a record's URL or a CID, from the peers named
// or else, for a CID, this node.
func (c *cli) gather(ctx context.Context, target string, peers []string) (*audit.Report, error) {
	target = strings.TrimPrefix(target, audit.URNPrefix)
	var sources []audit.Source
	for _, peer := range peers {
		source, err := audit.Peer(strings.TrimSpace(peer))
		if err != nil {
			return nil, err
		}
		sources = append(sources, source)
	}
	if audit.IsURL(target) {
		hash, source, err := audit.RecordURL(target)
		if err != nil {
			return nil, err
		}
		target, sources = hash, append(sources, source)
	} else if _, err := chain.ParseCID(strings.TrimSpace(target)); err != nil {
		return verifyFile(ctx, target, sources)
	}

	cid, err := api.ParseTarget(target)
	if err != nil {
		return nil, err
	}
	if len(sources) == 0 {
		client, err := api.Open(c.dir())
		if err != nil {
			return nil, errors.Join(errors.New("there is nobody to ask: name any node with --peer"), err)
		}
		sources = []audit.Source{{Name: "this node", Proof: client.Proof}}
	}
	return audit.Ask(ctx, cid, sources)
}

// verifyFile verifies a proof file, and adds to it what any sources hold.
func verifyFile(ctx context.Context, path string, sources []audit.Source) (*audit.Report, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		_, notCID := api.ParseTarget(path)
		return nil, fault.Invalid.Errorf("there is no such file, and %w", notCID)
	}
	if err != nil {
		return nil, fault.Invalid.Wrap(err)
	}
	defer func() { _ = file.Close() }()
	proof, err := audit.ReadProof(file)
	if err != nil {
		return nil, fault.Invalid.Wrap(err)
	}
	report, err := audit.File(proof, chain.At(time.Now()))
	if err != nil || len(sources) == 0 {
		return report, err
	}
	target := report.Request
	if report.Record != nil {
		target = *report.Record
	}
	onDisk := audit.Source{Name: path, Proof: func(context.Context, chain.CID) ([]byte, error) { return proof, nil }}
	return audit.Ask(ctx, target, append(sources, onDisk))
}
