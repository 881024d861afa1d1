package dht

import (
	"context"
	"errors"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"
	"github.com/multiformats/go-multistream"

	"example.org/valid/chain"
	"example.org/valid/p2p"
)

// askProtocol is the same on every network, since an auditor need not know a
// peer's. Its one call takes a CID's 32 bytes, and gives what Ledger.Resolve returns.
const askProtocol = "/valid/ask/1"

const opResolve p2p.Op = 1

const (
	// askTimeout leaves a peer time to fetch what it lacks.
	askTimeout    = 2 * time.Minute
	maxAnswerSize = 16 << 20
)

// Ask has a peer resolve target, on whatever network the peer is on. The caller
// needs no node and no key. The answer is the peer's word, and must be checked.
func Ask(ctx context.Context, info peer.AddrInfo, target chain.CID) ([]byte, error) {
	h, err := p2p.NewHost(p2p.Config{})
	if err != nil {
		return nil, err
	}
	defer func() { _ = h.Close() }()
	if err := h.Connect(ctx, info); err != nil {
		return nil, err
	}
	answer, err := p2p.NewClient(ctx, h, askProtocol, maxAnswerSize).Call(ctx, info.ID, opResolve, target[:], askTimeout)
	if errors.Is(err, multistream.ErrNotSupported[protocol.ID]{}) {
		return nil, errors.New("it is not a valid node")
	}
	return answer, err
}

func (d *DHT) answerAuditor(ctx context.Context, from peer.ID, op p2p.Op, body []byte) ([]byte, error) {
	if op != opResolve {
		return nil, unknownCall(op)
	}
	var target chain.CID
	if err := target.UnmarshalBinary(body); err != nil {
		return nil, err
	}
	if err := d.admit(ctx, from, resolveUnits); err != nil {
		return nil, err
	}
	return d.ledger.Resolve(ctx, target)
}
