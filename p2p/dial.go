package p2p

import (
	"context"

	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/peerstore"
	"github.com/libp2p/go-libp2p/p2p/net/swarm"
)

// Dial connects a host from NewHost to a peer, however lately a dial failed:
// libp2p's backoff outlasts a quick restart. Its own way round that,
// WithForceDirectDial, panics if the host closes meanwhile.
func Dial(ctx context.Context, h host.Host, info peer.AddrInfo) (network.Conn, error) {
	h.Peerstore().AddAddrs(info.ID, info.Addrs, peerstore.TempAddrTTL)
	h.Network().(*swarm.Swarm).Backoff().Clear(info.ID)
	return h.Network().DialPeer(ctx, info.ID)
}

// Meet is Dial, and returns once the peer has listed its protocols or hung up.
func Meet(ctx context.Context, h host.Host, info peer.AddrInfo) error {
	conn, err := Dial(ctx, h, info)
	if err != nil {
		return err
	}
	select {
	case <-h.(identifier).IDService().IdentifyWait(conn):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
