package node

import (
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
		err = b.write(record.Request, func(s *step) error {
			if s.records[c] {
				return nil
			}
			result, reason := s.confirm(item.Data)
			if reason != nil {
				b.receipts[i] = refusal(reason, record.Request)
				return nil
			}
			if result.Record.Status == harmony.PhasePartial && !s.records[result.CID] && len(s.records) >= maxRecordsPerRound {
				b.receipts[i] = dht.Refuse(fmt.Errorf("partial record: %w", harmony.ErrNoRoom))
				return nil
			}
			_, err := s.apply(store.Change{Values: s.recordValues(result, false)})
			return err
		})
		if err != nil {
			return err
		}
		if b.receipts[i].Refused == "" {
			b.node.checked.Add(c, struct{}{})
		}
	}
	return nil
}

func (r *round) confirm(record []byte) (*harmony.Result, error) {
	if r.Round == nil {
		return nil, errUnknownRound
	}
	return r.Confirm(record, now())
}
