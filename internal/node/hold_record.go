package node

import (
	"context"
	"errors"
	"fmt"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
	"example.org/valid/internal/store"
)

// maxRecordsPerRound bounds the superseded partial records that peers can make
// a holder keep.
const maxRecordsPerRound = 2 * harmony.MaxValidators

// confirmRecords keeps a record only if the node derives the same bytes itself.
func (b *batch) confirmRecords() error {
	for i, item := range b.items {
		if !harmony.IsRecord(item.Data) {
			continue
		}
		c := chain.Sum(item.Data)
		if b.node.checked.Contains(c) {
			continue // each participant places it
		}
		record, err := harmony.DecodeRecord(item.Data)
		if err != nil {
			b.receipts[i] = dht.Refuse(err)
			continue
		}
		r := b.node.rounds.acquire(record.Request)
		early, err := b.confirmRecord(i, r, c)
		if early && err == nil {
			if err = b.await(func(ctx context.Context) { r.awaitRecord(ctx, c) }); err == nil {
				_, err = b.confirmRecord(i, r, c)
			}
		}
		if b.node.rounds.release(r); err != nil {
			return err
		}
		if b.receipts[i].Refused == "" {
			b.node.checked.Add(c, struct{}{})
		}
	}
	return nil
}

// confirmRecord sets the receipt of the i-th item, which is the record c of r. It
// reports whether what the record lacks may be on its way.
func (b *batch) confirmRecord(i int, r *round, c chain.CID) (early bool, err error) {
	err = b.write(r, func(s *step) error {
		if b.receipts[i] = (dht.Receipt{}); s.records[c] {
			return nil
		}
		result, reason := s.confirm(b.items[i].Data)
		if reason != nil {
			b.receipts[i] = refusal(reason, r.request)
			early = !errors.Is(reason, harmony.ErrPremature) && b.expects(s)
			return nil
		}
		if result.Record.Status == harmony.PhasePartial && !s.records[result.CID] && len(s.records) >= maxRecordsPerRound {
			b.receipts[i] = dht.Refuse(fmt.Errorf("partial record: %w", harmony.ErrNoRoom))
			return nil
		}
		_, err := s.apply(store.Change{Values: s.recordValues(result, false)})
		return err
	})
	return early, err
}

func (r *round) confirm(record []byte) (*harmony.Result, error) {
	if r.Round == nil {
		return nil, errUnknownRound
	}
	return r.Confirm(record, now())
}
