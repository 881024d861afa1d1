package dht

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
	"example.org/valid/p2p"
)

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
	protocols, err := h.Peerstore().GetProtocols(info.ID)
	if err != nil {
		return nil, err
	}
	for _, id := range protocols {
		if strings.HasPrefix(string(id), "/valid/") && strings.HasSuffix(string(id), protocolSuffix) {
			return p2p.NewClient(ctx, h, id, maxAnswerSize).Call(ctx, info.ID, opResolve, target[:], askTimeout)
		}
	}
	return nil, errors.New("it is not a valid node")
}
