// Package archive fills a store with years of rounds.
package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/nodedir"
	"example.org/valid/internal/roundtest"
	"example.org/valid/internal/store"
)

const (
	seats       = 3
	researchers = 10_000
	validators  = 1000
	// RoundBytes is the disk that a round may need, with room for compactions.
	RoundBytes = 40 << 10
)

// Fill puts n complete rounds in a stopped node's store, each filed in
// every place, as by a node that is the holder of everything. It returns their records.
func Fill(ctx context.Context, dir nodedir.Dir, network harmony.Network, n int, random *rand.Rand, progress io.Writer) (records []chain.CID, err error) {
	db, err := store.Open(dir.Store(), slog.New(slog.NewTextHandler(progress, nil)))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, db.Sync(), db.Close()) }()

	group, ctx := errgroup.WithContext(ctx)
	signed := make(chan store.Change, 64)
	var failure scriptFailure
	group.Go(func() error {
		defer close(signed)
		a := archivist{script: roundtest.Empty(&failure, roundtest.Options{Network: network}), random: random}
		for i := 0; i < n && ctx.Err() == nil; i++ {
			change, record := a.nextRound()
			records = append(records, record)
			select {
			case signed <- change:
			case <-ctx.Done():
			}
		}
		return ctx.Err()
	})
	group.Go(func() error {
		stored := 0
		for change := range signed {
			if _, err := db.Apply(change); err != nil {
				return err
			}
			if stored++; stored%10_000 == 0 {
				// The store keeps a note of each value until it is synced.
				if err := db.Sync(); err != nil {
					return err
				}
				_, _ = fmt.Fprintf(progress, "%d of %d rounds stored\n", stored, n)
			}
		}
		return nil
	})
	err = group.Wait()
	// Years of rounds in two minutes leave a backlog that no real node has.
	for calm := 0; err == nil && calm < 3; calm++ {
		if time.Sleep(100 * time.Millisecond); db.Compacting() {
			calm = -1
		}
	}
	return records, errors.Join(err, failure.err)
}

// A scriptFailure ends a script's goroutine as a test would, and keeps the reason.
type scriptFailure struct{ err error }

func (*scriptFailure) Helper() {}

func (f *scriptFailure) Fatalf(format string, args ...any) {
	f.err = fmt.Errorf(format, args...)
	runtime.Goexit()
}

// An archivist signs one round after another, on chains that run through them all.
type archivist struct {
	script *roundtest.Script
	random *rand.Rand
	// escrow is in every commitment: locking is slow, and a revealed verdict's is never opened.
	escrow []byte
}

func (a *archivist) nextRound() (change store.Change, record chain.CID) {
	s := a.script
	researcher := fmt.Sprint("researcher", a.random.IntN(researchers))
	s.Actions, s.Terms = nil, harmony.Request{
		DataHash: chain.Hash(chain.Sum(fmt.Append(nil, a.random.Uint64()))), URL: "https://example.org/deposit.zip", Validators: seats,
		Tier: harmony.Basic, Discipline: harmony.MachineLearning, CommitBy: s.Now.Add(time.Hour), RevealBy: s.Now.Add(24 * time.Hour),
	}
	s.Request = s.Sign(researcher, &s.Terms)
	outcomes, first := harmony.Outcomes(), a.random.IntN(validators)
	panel := make([]*roundtest.Validator, seats)
	for i := range panel {
		panel[i] = s.Offer(fmt.Sprint("validator", (first+i)%validators))
		panel[i].Grant = s.Sign(researcher, &harmony.Seat{Request: s.Request.CID, Index: i, Offer: panel[i].Offer.CID})
		a.commit(panel[i], outcomes[a.random.IntN(len(outcomes))])
	}
	for _, v := range panel {
		v.Close(panel...).Reveal(v)
	}
	result := s.Round().Fullest(s.Now)
	change = store.Change{Request: s.Request.CID, Values: []store.Value{{CID: result.CID, Data: result.Bytes, IsRecord: true, Card: store.CardOf(s.Request, result.Record.Outcome)}}}
	for _, action := range s.Actions {
		change.Values = append(change.Values, store.Value{CID: action.CID, Data: action.Bytes, Author: action.Author, Filings: action.Filings(), Card: store.CardOf(action, "")})
	}
	return change, result.CID
}

func (a *archivist) commit(v *roundtest.Validator, outcome harmony.Outcome) {
	if a.escrow == nil {
		a.escrow = v.Commit(outcome).Commitment.Body.(*harmony.Commitment).Escrow
		return
	}
	v.Opening = v.Seal(harmony.Attestation{Outcome: outcome})
	v.Commitment = a.script.Sign(v.Name, &harmony.Commitment{Request: a.script.Request.CID, Grant: v.Grant.CID, Hash: v.Opening.Hash(), Escrow: a.escrow})
}
