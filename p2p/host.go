// Package p2p makes the libp2p host that a node runs, and carries calls between
// hosts over streams that stay open.
//
// A host contacts nobody by itself: it has no bootstrap peers, mDNS, relays or
// port mapping.
package p2p

import (
	"errors"
	"fmt"
	"slices"

	"github.com/libp2p/go-libp2p"
	"github.com/libp2p/go-libp2p/core/crypto"
	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/p2p/protocol/identify"
	quic "github.com/libp2p/go-libp2p/p2p/transport/quic"
	"github.com/libp2p/go-libp2p/p2p/transport/tcp"
	"github.com/libp2p/go-libp2p/p2p/transport/websocket"
	ma "github.com/multiformats/go-multiaddr"
	manet "github.com/multiformats/go-multiaddr/net"
)

// Config describes a host. The zero value gives one with a throwaway key.
type Config struct {
	// Key is an Ed25519 private key as crypto/ed25519 holds it.
	Key []byte
	// Announce replaces the addresses that the host tells its peers.
	Announce []ma.Multiaddr
	// Allow, if not empty, has the only peers that the host talks to.
	Allow []peer.ID
	// Wire, if set, stands in for the host's transports, as on a simulated network.
	Wire libp2p.Option
}

// Transports are those of a host with no Wire.
var Transports = libp2p.ChainOptions(
	// With SO_REUSEPORT two nodes could bind one port and share its callers.
	libp2p.Transport(tcp.NewTCPTransport, tcp.DisableReuseport()),
	libp2p.Transport(quic.NewTransport),
	libp2p.Transport(websocket.New),
)

// NewHost returns a host that speaks TCP, QUIC and WebSocket. It only dials out
// until Listen is called.
func NewHost(cfg Config) (host.Host, error) {
	if cfg.Wire == nil {
		cfg.Wire = Transports
	}
	options := []libp2p.Option{libp2p.UserAgent("valid"), libp2p.NoListenAddrs, cfg.Wire, libp2p.DisableRelay(), libp2p.DisableMetrics()}
	if cfg.Key != nil {
		key, err := crypto.UnmarshalEd25519PrivateKey(cfg.Key)
		if err != nil {
			return nil, err
		}
		options = append(options, libp2p.Identity(key))
	}
	if len(cfg.Announce) > 0 {
		options = append(options, libp2p.AddrsFactory(func([]ma.Multiaddr) []ma.Multiaddr { return cfg.Announce }))
	}
	if len(cfg.Allow) > 0 {
		options = append(options, libp2p.ConnectionGater(allowList(cfg.Allow)))
	}
	limited, err := limits()
	if err != nil {
		return nil, err
	}
	h, err := libp2p.New(append(options, limited...)...)
	if err != nil {
		return nil, err
	}
	return hangsUpFirst{h.(identifier)}, nil
}

type identifier interface {
	host.Host
	IDService() identify.IDService
}

// hangsUpFirst closes its connections before the rest. libp2p's own Close stops
// reading identify's events while peers can still cause them, and after 16 it
// waits for ever.
type hangsUpFirst struct{ identifier }

func (h hangsUpFirst) Close() error { return errors.Join(h.Network().Close(), h.identifier.Close()) }

// Listen makes h listen on addr, and returns the address with the port that it
// got. Calls for one host must not overlap.
func Listen(h host.Host, addr ma.Multiaddr) (ma.Multiaddr, error) {
	before := h.Network().ListenAddresses()
	if err := h.Network().Listen(addr); err != nil {
		return nil, err
	}
	for _, bound := range h.Network().ListenAddresses() {
		if !slices.ContainsFunc(before, bound.Equal) {
			return bound, nil
		}
	}
	return addr, nil
}

// Addrs returns the addresses that h tells its peers, those that the most
// peers can use first: public, then private, then loopback, and TCP before the rest.
func Addrs(h host.Host) []ma.Multiaddr {
	rank := func(addr ma.Multiaddr) (rank int) {
		switch {
		case manet.IsIPLoopback(addr):
			rank = 4
		case !manet.IsPublicAddr(addr):
			rank = 2
		}
		if _, last := ma.SplitLast(addr); last.Code() != ma.P_TCP {
			rank++
		}
		return rank
	}
	return slices.SortedStableFunc(slices.Values(h.Addrs()), func(a, b ma.Multiaddr) int { return rank(a) - rank(b) })
}

// ParsePeer reads a multiaddress that ends in a peer ID.
func ParsePeer(s string) (peer.AddrInfo, error) {
	info, err := peer.AddrInfoFromString(s)
	if err != nil || len(info.Addrs) == 0 {
		return peer.AddrInfo{}, fmt.Errorf("%.200q is not a peer's address: it looks like /ip4/192.0.2.7/tcp/4001/p2p/12D3KooW…, as `valid id` prints", s)
	}
	return *info, nil
}

// Format returns a peer's addresses in the form that ParsePeer reads.
func Format(info peer.AddrInfo) []string {
	addrs := make([]string, len(info.Addrs))
	for i, addr := range info.Addrs {
		addrs[i] = addr.String() + "/p2p/" + info.ID.String()
	}
	return addrs
}
