package mempeer

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
	"example.org/valid/dht"
)

// A Ledger is a dht.Ledger in memory, in which every value has rank 0.
type Ledger struct {
	// Judge, if set, gives each item's receipt.
	Judge func(*Ledger, dht.Item) dht.Receipt
	// Answer, if set, is what auditors are told.
	Answer func(target chain.CID) []byte

	mu        sync.Mutex
	values    map[chain.CID][]byte
	sets      map[chain.Hash]map[chain.CID]bool
	announced map[chain.CID]bool
	changed   chan struct{}
}

// update runs change with the ledger locked, and wakes those who wait.
func (l *Ledger) update(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.values == nil {
		l.values, l.sets, l.announced = map[chain.CID][]byte{}, map[chain.Hash]map[chain.CID]bool{}, map[chain.CID]bool{}
	}
	change()
	if l.changed != nil {
		close(l.changed)
		l.changed = nil
	}
}

// Put stores a value without judging it.
func (l *Ledger) Put(data []byte, bases ...chain.Hash) {
	l.update(func() {
		l.values[chain.Sum(data)] = data
		for _, basis := range bases {
			if l.sets[basis] == nil {
				l.sets[basis] = map[chain.CID]bool{}
			}
			l.sets[basis][chain.Sum(data)] = true
		}
	})
}

// Values returns everything that the ledger holds.
func (l *Ledger) Values() [][]byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Values(l.values))
}

// Await returns once the ledger holds c.
func (l *Ledger) Await(ctx context.Context, c chain.CID) error {
	return l.await(ctx, func() bool { return l.values[c] != nil })
}

// AwaitValues returns once done is content with what the ledger holds. done
// must not call the ledger, or keep the map.
func (l *Ledger) AwaitValues(ctx context.Context, done func(map[chain.CID][]byte) bool) error {
	return l.await(ctx, func() bool { return done(l.values) })
}

// AwaitAnnouncement returns once gossip has brought c.
func (l *Ledger) AwaitAnnouncement(ctx context.Context, c chain.CID) error {
	return l.await(ctx, func() bool { return l.announced[c] })
}

func (l *Ledger) await(ctx context.Context, done func() bool) error {
	for {
		l.mu.Lock()
		if l.changed == nil {
			l.changed = make(chan struct{})
		}
		finished, changed := done(), l.changed
		l.mu.Unlock()
		if finished {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Hold implements dht.Ledger.
func (l *Ledger) Hold(_ peer.ID, items []dht.Item) ([]dht.Receipt, error) {
	receipts := make([]dht.Receipt, len(items))
	for i, item := range items {
		if l.Judge != nil {
			receipts[i] = l.Judge(l, item)
		}
		if receipts[i].Refused == "" {
			l.Put(slices.Clone(item.Data), item.Bases...)
		}
	}
	return receipts, nil
}

// Get implements dht.Ledger.
func (l *Ledger) Get(c chain.CID) ([]byte, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.values[c], nil
}

// Scan implements dht.Ledger.
func (l *Ledger) Scan(basis chain.Hash, from dht.Position, visit func(dht.Position) bool) error {
	l.mu.Lock()
	set := slices.SortedFunc(maps.Keys(l.sets[basis]), chain.CID.Compare)
	l.mu.Unlock()
	for _, c := range set {
		if cmp.Or(cmp.Compare(0, from.Rank), c.Compare(from.CID)) >= 0 && !visit(dht.Position{CID: c}) {
			break
		}
	}
	return nil
}

// Resolve implements dht.Ledger.
func (l *Ledger) Resolve(_ context.Context, target chain.CID) ([]byte, error) {
	if l.Answer == nil {
		return nil, errors.New("this peer answers no auditor")
	}
	return l.Answer(target), nil
}

// Announced implements dht.Ledger.
func (l *Ledger) Announced(data []byte) error {
	l.update(func() { l.announced[chain.Sum(data)] = true })
	return nil
}

// Outbox implements dht.Ledger. It is always empty.
func (*Ledger) Outbox(uint64, int) ([]dht.Outgoing, error) { return nil, nil }

// Placed implements dht.Ledger.
func (*Ledger) Placed(uint64) error { return nil }

// Remember implements dht.Ledger.
func (*Ledger) Remember([]peer.AddrInfo) error { return nil }

// Walk implements dht.Ledger. It lists nothing, so the peer hands on only what it is told to.
func (*Ledger) Walk(dht.Cursor, func(dht.Point, dht.Slot) bool) error { return nil }

// NextTicket implements dht.Ledger.
func (*Ledger) NextTicket() uint64 { return 0 }

// Lacks implements dht.Ledger. It claims everything, so the peer gets only what is published to it.
func (*Ledger) Lacks(...dht.Slot) ([]int, error) { return nil, nil }
