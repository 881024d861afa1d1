package p2p

import (
	"net/netip"
	"slices"
	"time"

	"github.com/libp2p/go-libp2p"
	"github.com/libp2p/go-libp2p/core/control"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	rcmgr "github.com/libp2p/go-libp2p/p2p/host/resource-manager"
	"github.com/libp2p/go-libp2p/p2p/net/connmgr"
	"github.com/libp2p/go-libp2p/x/rate"
	ma "github.com/multiformats/go-multiaddr"
)

// libp2p's own limits follow the machine's memory, and allow 8 connections from
// one address, which a department behind NAT exceeds. These are the same everywhere.
const (
	// Above trimAbove connections, the least useful are closed down to trimTo.
	trimTo, trimAbove = 256, 384
	maxConns          = 1024
	maxInboundConns   = 768
	maxHandshakes     = 256
	maxConnsPerPeer   = 8
	maxStreams        = 8192
	maxStreamsPerPeer = 128
	// maxBuffers bounds what streams may reserve, which is far more than they use.
	maxBuffers        = 1 << 30
	maxBuffersPerPeer = 64 << 20

	maxConnsPerAddress = 256
	// connsPerSecond is from one address, after a burst of maxConnsPerAddress.
	connsPerSecond = 20
	// An IPv6 site counts as one address.
	ipv6SiteBits = 56
)

func limits() ([]libp2p.Option, error) {
	streams := func(n rcmgr.LimitVal, memory rcmgr.LimitVal64) rcmgr.ResourceLimits {
		return rcmgr.ResourceLimits{Streams: n, StreamsInbound: n, StreamsOutbound: n, Memory: memory}
	}
	conns := func(l rcmgr.ResourceLimits, all, inbound rcmgr.LimitVal) rcmgr.ResourceLimits {
		l.Conns, l.ConnsInbound, l.ConnsOutbound, l.FD = all, inbound, all, all
		return l
	}
	shared, perPeer := streams(maxStreams, maxBuffers), streams(maxStreamsPerPeer, maxBuffersPerPeer)
	config := rcmgr.PartialLimitConfig{
		System:         conns(shared, maxConns, maxInboundConns),
		Transient:      conns(streams(maxStreams/8, maxBuffers/4), maxHandshakes, maxHandshakes),
		PeerDefault:    conns(perPeer, maxConnsPerPeer, maxConnsPerPeer),
		ServiceDefault: shared, ProtocolDefault: shared, ServicePeerDefault: perPeer, ProtocolPeerDefault: perPeer,
	}
	perAddress := rate.Limit{RPS: connsPerSecond, Burst: maxConnsPerAddress}
	resources, err := rcmgr.NewResourceManager(rcmgr.NewFixedLimiter(config.Build(rcmgr.DefaultLimits.Scale(0, 0))),
		rcmgr.WithMetricsDisabled(),
		rcmgr.WithLimitPerSubnet(
			[]rcmgr.ConnLimitPerSubnet{{PrefixLength: 32, ConnCount: maxConnsPerAddress}},
			[]rcmgr.ConnLimitPerSubnet{{PrefixLength: ipv6SiteBits, ConnCount: maxConnsPerAddress}}),
		rcmgr.WithConnRateLimiters(&rate.Limiter{
			NetworkPrefixLimits: []rate.PrefixLimit{{Prefix: netip.MustParsePrefix("127.0.0.0/8")}, {Prefix: netip.MustParsePrefix("::1/128")}},
			SubnetRateLimiter: rate.SubnetLimiter{
				IPv4SubnetLimits: []rate.SubnetLimit{{PrefixLength: 32, Limit: perAddress}},
				IPv6SubnetLimits: []rate.SubnetLimit{{PrefixLength: ipv6SiteBits, Limit: perAddress}},
				GracePeriod:      time.Minute,
			},
		}))
	if err != nil {
		return nil, err
	}
	trimmer, err := connmgr.NewConnManager(trimTo, trimAbove)
	return []libp2p.Option{libp2p.ResourceManager(resources), libp2p.ConnectionManager(trimmer)}, err
}

// An allowList closes a host to all other peers, in both directions.
type allowList []peer.ID

func (l allowList) InterceptPeerDial(p peer.ID) bool { return slices.Contains(l, p) }

func (l allowList) InterceptSecured(_ network.Direction, p peer.ID, _ network.ConnMultiaddrs) bool {
	return slices.Contains(l, p)
}

func (allowList) InterceptAddrDial(peer.ID, ma.Multiaddr) bool { return true }
func (allowList) InterceptAccept(network.ConnMultiaddrs) bool  { return true }

func (allowList) InterceptUpgraded(network.Conn) (bool, control.DisconnectReason) { return true, 0 }
