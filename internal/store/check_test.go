package store

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.org/valid/chain"
	"example.org/valid/chain/canon"
	"example.org/valid/dht"
	"example.org/valid/harmony"
	"example.org/valid/internal/roundtest"
)

const secret = "a sealed remark"

// A sample is the store of a validator that has committed.
type sample struct {
	*Store
	t                   *testing.T
	dir                 string
	request, commitment *harmony.Action
	seal                harmony.Opening
}

func newSample(t *testing.T) sample {
	script := roundtest.New(t, 1, roundtest.Options{})
	validator := script.SeatAll()[0]
	s := sample{t: t, dir: t.TempDir(), request: script.Request}
	s.seal = validator.Seal(harmony.Attestation{Outcome: harmony.Reproduced, Notes: harmony.Notes{Details: secret}})
	validator.CommitTo(s.seal)
	s.commitment = script.Actions[len(script.Actions)-1]
	change := Change{Request: s.request.CID, Seal: &s.seal, Follow: true, Submission: chain.Hash{1}}
	for _, a := range script.Actions {
		change.Values = append(change.Values, Value{CID: a.CID, Data: a.Bytes, Author: a.Author, Filings: a.Filings(), Card: CardOf(a, ""), Outgoing: true})
	}
	var err error
	s.Store, err = Open(s.dir, quiet)
	must(t, err)
	_, err = s.Apply(change)
	must(t, err)
	return s
}

func (s sample) set(key, value []byte) { must(s.t, s.db.Set(key, value, nil)) }
func (s sample) drop(key []byte)       { must(s.t, s.db.Delete(key, nil)) }

func TestCheckNamesEachKindOfDamage(t *testing.T) {
	for want, damage := range map[string]func(sample){
		"":                          func(sample) {},
		"do not match its CID":      func(s sample) { s.set(key(valueKey, s.request.CID[:]), s.commitment.Bytes) },
		"the value is missing":      func(s sample) { s.drop(key(valueKey, s.request.CID[:])) },
		"not listed under its CID":  func(s sample) { s.drop(slotKey(dht.Slot{Position: dht.Position{CID: s.request.CID}})) },
		"missing from this node's":  func(s sample) { s.drop(under(harmony.AgentBasis(s.commitment.Author), number(1), s.commitment.CID[:])) },
		"does not belong there":     func(s sample) { s.set(under(basis, number(0), s.request.CID[:]), append(number(1), basis[:]...)) },
		"what it sealed is missing": func(s sample) { s.drop(key(sealKey, s.request.CID[:])) },
		"not in the catalogue":      func(s sample) { s.drop(CardOf(s.request, "").key()) },
		"the catalogue's entry":     func(s sample) { s.set(CardOf(s.request, harmony.Reproduced).key(), nil) },
		"an outbox entry":           func(s sample) { s.set(key(outboxKey, number(1)), []byte("short")) },
		"among the records":         func(s sample) { s.set(key(recordKey, s.request.CID[:], s.commitment.CID[:]), nil) },
		"the followed round":        func(s sample) { s.set(key(followKey, s.commitment.CID[:]), nil) },
		"is wrong: its values":      func(s sample) { s.set(key(usageKey, s.request.Author[:]), number(1)) },
		"is missing, and its":       func(s sample) { s.drop(key(usageKey, s.request.Author[:])) },
		"the size counter says 7":   func(s sample) { s.set(key(ticketKey), slices.Concat(number(s.ticket), number(7))) },
		"of no known kind":          func(s sample) { s.set(key(filingKey, []byte("short")), nil) },
		"the signature does not match": func(s sample) {
			forged := bytes.Clone(s.request.Bytes)
			forged[len(forged)-40] ^= 1
			apply(s.t, s.Store, Value{CID: chain.Sum(forged), Data: forged})
		},
		"opens no commitment": func(s sample) {
			s.seal.Nonce = make([]byte, harmony.NonceSize)
			s.set(key(sealKey, s.request.CID[:]), canon.Marshal(&s.seal))
		},
	} {
		t.Run(want, func(t *testing.T) {
			s := newSample(t)
			defer func() { must(t, s.Close()) }()
			damage(s)
			report, err := s.Check(t.Context(), roundtest.Network, s.commitment.Author)
			must(t, err)
			found := strings.Join(report.Damage, "\n")
			if !strings.Contains(found, want) || (report.Err() == nil) != (want == "") || strings.Contains(found, secret) {
				t.Errorf("found %q", found)
			}
			if want == "" && (report.Values != 4 || report.Seals != 1 || report.Chain.Length != 2 || *report.Chain.Head != s.commitment.CID) {
				t.Errorf("got %+v", report)
			}
		})
	}
}

func TestCheckNamesADamagedFile(t *testing.T) {
	for name, damage := range map[string]func(path string, data []byte) error{
		"a flipped bit": func(path string, data []byte) error { data[100] ^= 1; return os.WriteFile(path, data, 0o600) },
		"cut short":     func(path string, data []byte) error { return os.Truncate(path, int64(len(data)/2)) },
		"gone":          func(path string, _ []byte) error { return os.Remove(path) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSample(t)
			must(t, s.db.Flush())
			must(t, s.Close())
			tables, _ := filepath.Glob(filepath.Join(s.dir, "*.sst"))
			data, err := os.ReadFile(tables[0])
			must(t, err)
			must(t, damage(tables[0], data))
			report, err := Check(t.Context(), s.dir, roundtest.Network, s.commitment.Author)
			must(t, err)
			if table := strings.TrimSuffix(filepath.Base(tables[0]), ".sst"); report.Err() == nil || !strings.Contains(report.Err().Error(), table) {
				t.Errorf("found %q", report.Damage)
			}
		})
	}
}
