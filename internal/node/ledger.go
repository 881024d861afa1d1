package node

import (
	"context"
	"errors"

	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
	"example.org/valid/p2p"
)

// ledger is the node as the DHT sees it. It gives out no value before that is on disk.
type ledger struct{ node *Node }

func (l ledger) Hold(from peer.ID, items []dht.Item) ([]dht.Receipt, error) {
	return l.node.hold(from, items)
}

func (l ledger) Get(c chain.CID) ([]byte, error) { return l.node.store.GetDurable(c) }

func (l ledger) Scan(basis chain.Hash, from dht.Position, visit func(dht.Position) bool) error {
	return l.node.store.ScanPublic(basis, from, visit)
}

func (l ledger) Walk(from dht.Cursor, visit func(dht.Point, dht.Slot) bool) error {
	return l.node.store.Walk(from, visit)
}

func (l ledger) NextTicket() uint64 { return l.node.store.NextTicket() }

func (l ledger) Lacks(slots ...dht.Slot) ([]int, error) { return l.node.store.Lacks(slots...) }

func (l ledger) Outbox(after uint64, limit int) ([]dht.Outgoing, error) {
	outgoing, err := l.node.store.Outbox(after, limit)
	return outgoing, errors.Join(err, l.node.store.Sync())
}

func (l ledger) Placed(ticket uint64) error { return l.node.store.Placed(ticket) }

func (l ledger) Resolve(ctx context.Context, target chain.CID) ([]byte, error) {
	return l.node.Proof(ctx, target)
}

// Announced keeps a request in memory only: its holders keep it for good.
func (l ledger) Announced(data []byte) error {
	a, err := l.node.parse(data)
	if err != nil {
		return err
	}
	if request, ok := a.Body.(*harmony.Request); !ok || request.CommitBy < now() {
		return errors.New("only open requests are announced")
	}
	l.node.announced.Add(a.CID, a)
	l.node.feeds.changed(a.CID)
	return nil
}

func (l ledger) Remember(peers []peer.AddrInfo) error {
	var addrs []string
	for _, info := range peers {
		addrs = append(addrs, p2p.Format(info)...)
	}
	return l.node.store.SetPeers(addrs)
}
