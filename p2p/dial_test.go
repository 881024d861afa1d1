package p2p

import (
	"errors"
	"testing"

	"github.com/libp2p/go-libp2p"
	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/p2p/net/swarm"
	ma "github.com/multiformats/go-multiaddr"
)

func newHost(t *testing.T, cfg Config) host.Host {
	t.Helper()
	h, err := NewHost(cfg)
	must(t, err)
	t.Cleanup(func() { _ = h.Close() })
	return h
}

func listening(t *testing.T) peer.AddrInfo {
	t.Helper()
	h := newHost(t, Config{})
	addr, err := Listen(h, ma.StringCast(tcpLoopback))
	must(t, err)
	return peer.AddrInfo{ID: h.ID(), Addrs: []ma.Multiaddr{addr}}
}

func TestMeetIgnoresAFailedDial(t *testing.T) {
	h, other := newHost(t, Config{}), listening(t)
	h.Network().(*swarm.Swarm).Backoff().AddBackoff(other.ID, other.Addrs[0])
	if err := h.Connect(t.Context(), other); !errors.Is(err, swarm.ErrDialBackoff) {
		t.Fatalf("a plain dial gave %v, want it backed off", err)
	}
	must(t, Meet(t.Context(), h, other))
	if protocols, _ := h.Peerstore().GetProtocols(other.ID); len(protocols) == 0 {
		t.Error("Meet returned before the peer had listed its protocols")
	}
}

// interrupter runs a function when a dial has chosen its address.
type interrupter struct {
	allowList
	interrupt func()
}

func (i interrupter) InterceptAddrDial(peer.ID, ma.Multiaddr) bool {
	i.interrupt()
	return true
}

func TestAHostMayCloseDuringADial(t *testing.T) {
	var h host.Host
	other := listening(t)
	closer := interrupter{allowList{other.ID}, func() { _ = h.Close() }}
	h = newHost(t, Config{Wire: libp2p.ChainOptions(Transports, libp2p.ConnectionGater(closer))})
	if _, err := Dial(t.Context(), h, other); !errors.Is(err, swarm.ErrSwarmClosed) {
		t.Errorf("the dial gave %v, want that the host is closed", err)
	}
}
