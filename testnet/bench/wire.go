package bench

import (
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/libp2p/go-libp2p"
	"github.com/libp2p/go-libp2p/core/metrics"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"
	quic "github.com/libp2p/go-libp2p/p2p/transport/quic"
	"github.com/libp2p/go-libp2p/p2p/transport/quicreuse"
	"github.com/marcopolo/simnet"

	"example.org/valid/p2p"
)

const (
	listenTCP  = "/ip4/127.0.0.1/tcp/0"
	listenQUIC = "/ip4/127.0.0.1/udp/0/quic-v1"
	// More nodes than this would run one process out of descriptors on TCP.
	maxTCPNodes = 100
)

// A wire joins the hosts of one system, and counts what they send.
type wire struct {
	name, listen string
	option       libp2p.Option
	sent         tally
	close        func()
}

func newWire(o Options) *wire {
	w := &wire{name: "TCP", listen: listenTCP, option: p2p.Transports, close: func() {}}
	switch {
	case o.RTT > 0:
		w.name, w.listen = "QUIC on simnet", listenQUIC
		w.option, w.close = simulated(o.RTT)
	case o.Nodes > maxTCPNodes:
		w.name, w.listen = "QUIC", listenQUIC
	}
	w.option = libp2p.ChainOptions(w.option, libp2p.BandwidthReporter(&w.sent))
	return w
}

// simulated returns QUIC over a network in memory, with gigabit links.
func simulated(rtt time.Duration) (option libp2p.Option, stop func()) {
	network := &simnet.Simnet{LatencyFunc: simnet.StaticLatency(rtt / 2), Logger: slog.New(slog.DiscardHandler)}
	network.Start()
	link := simnet.LinkSettings{BitsPerSecond: 1e9}
	var mu sync.Mutex
	port := 1024
	open := func(string, *net.UDPAddr) (net.PacketConn, error) {
		mu.Lock()
		defer mu.Unlock()
		port++
		return network.NewEndpoint(&net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port}, simnet.NodeBiDiLinkSettings{Uplink: link, Downlink: link}), nil
	}
	return libp2p.ChainOptions(libp2p.Transport(quic.NewTransport), libp2p.QUICReuse(quicreuse.NewConnManager, quicreuse.OverrideListenUDP(open))), network.Close
}

// A tally counts each write to a stream, on any protocol, as a message. libp2p
// only reports to it, so the Reporter's other methods are left out.
type tally struct {
	metrics.Reporter
	messages, bytes atomic.Int64
}

type traffic struct{ messages, bytes float64 }

func (t traffic) less(part traffic) traffic {
	return traffic{t.messages - part.messages, t.bytes - part.bytes}
}

func (t *tally) total() traffic {
	return traffic{float64(t.messages.Load()), float64(t.bytes.Load())}
}

func (t *tally) LogSentMessageStream(size int64, _ protocol.ID, _ peer.ID) {
	t.messages.Add(1)
	t.bytes.Add(size)
}

func (*tally) LogSentMessage(int64)                             {}
func (*tally) LogRecvMessage(int64)                             {}
func (*tally) LogRecvMessageStream(int64, protocol.ID, peer.ID) {}
