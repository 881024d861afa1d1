package daemon

import (
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/url"
	"slices"

	"github.com/libp2p/go-libp2p/core/peer"
	ma "github.com/multiformats/go-multiaddr"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/harmony/escrow"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/nodedir"
	"example.org/valid/p2p"
)

const defaultAPI = "127.0.0.1:0"

var defaultListen = []string{"/ip4/0.0.0.0/tcp/0", "/ip4/0.0.0.0/udp/0/quic-v1"}

// quicknetRelays are not saved with a node's settings, so that a release can change them.
var quicknetRelays = []string{"https://api.drand.sh", "https://api2.drand.sh", "https://api3.drand.sh", "https://drand.cloudflare.com"}

// config is a node's settings, checked and with defaults filled in.
type config struct {
	nodedir.Settings
	// remembered is Settings without the environment and the defaults.
	remembered nodedir.Settings
	relays     []string
	announce   []ma.Multiaddr
	seeds      []peer.AddrInfo
	allow      []peer.ID
}

func configure(o Options) (cfg config, err error) {
	if cfg.Settings, err = o.Dir.Settings(); err != nil {
		return cfg, err
	}
	was := cfg.Network
	cfg.remembered = cfg.Settings
	if o.Environment != nil {
		o.Environment(&cfg.Settings)
	}
	if o.Configure != nil {
		o.Configure(&cfg.Settings)
		o.Configure(&cfg.remembered)
	}
	if cfg.Network == nil {
		cfg.Network = new(harmony.DefaultNetwork())
	}
	// The network is for good, wherever it came from.
	cfg.remembered.Network = cfg.Network
	if len(cfg.Listen) == 0 {
		cfg.Listen = defaultListen
	}
	if cfg.API == "" {
		cfg.API = defaultAPI
	}
	if was != nil && was.ID() != cfg.Network.ID() {
		return cfg, fault.Invalid.Errorf("%s is a node of the network %q (%.8s), not of %q (%.8s): a node never changes network, so use another --dir",
			o.Dir, was.Name, was.ID(), cfg.Network.Name, cfg.Network.ID())
	}
	return cfg, fault.Invalid.Wrap(cfg.parse())
}

func (c *config) parse() (err error) {
	if err := c.Network.Check(); err != nil {
		return fmt.Errorf("%s: %w", nodedir.Names("network"), err)
	}
	if err := c.parseBeacon(); err != nil {
		return err
	}
	if _, err = parseMultiaddrs("listen", c.Listen); err != nil {
		return err
	}
	if c.announce, err = parseMultiaddrs("announce", c.Announce); err != nil {
		return err
	}
	for _, addr := range c.Peers {
		seed, err := p2p.ParsePeer(addr)
		if err != nil {
			return fmt.Errorf("%s: %w", nodedir.Names("peer"), err)
		}
		c.seeds = append(c.seeds, seed)
	}
	for _, name := range c.Allow {
		agent, err := chain.ParseAgent(name)
		if err != nil {
			return fmt.Errorf("%s: %w", nodedir.Names("allow"), err)
		}
		c.allow = append(c.allow, peer.ID(agent.PeerID()))
	}
	for _, seed := range c.seeds {
		if len(c.allow) > 0 && !slices.Contains(c.allow, seed.ID) {
			return fmt.Errorf("--peer names %s, which --allow does not: add it there, or leave the peer out", seed.ID)
		}
	}
	for flag, addr := range map[string]string{"api": c.API, "gateway": c.Gateway} {
		if _, _, err := net.SplitHostPort(addr); addr != "" && err != nil {
			return fmt.Errorf("%s: %.100q is not HOST:PORT, such as 127.0.0.1:8080", nodedir.Names(flag), addr)
		}
	}
	return nil
}

func (c *config) parseBeacon() error {
	beacon := c.Network.Beacon
	switch {
	case beacon == nil && len(c.Relays) > 0:
		return fmt.Errorf("%s: this node's network has no beacon", nodedir.Names("beacon"))
	case beacon == nil:
		return nil
	case len(c.Relays) > 0:
		c.relays = c.Relays
	case len(beacon.Relays) == 0 && beacon.Chain == harmony.Quicknet().Chain:
		c.relays = quicknetRelays
	default:
		c.relays = beacon.Relays
	}
	for _, relay := range c.relays {
		if u, err := url.Parse(relay); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return fmt.Errorf("%s: the relay %.100q is not a URL, such as https://api.drand.sh", nodedir.Names("beacon"), relay)
		}
	}
	return escrow.CheckKey(beacon.PublicKey)
}

func (c *config) logger(w io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: slog.Level(c.LogLevel)}
	if c.LogFormat == nodedir.LogJSON {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}

func parseMultiaddrs(flag string, texts []string) ([]ma.Multiaddr, error) {
	addrs := make([]ma.Multiaddr, len(texts))
	for i, text := range texts {
		addr, err := ma.NewMultiaddr(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %.100q is not a multiaddress, such as /ip4/0.0.0.0/tcp/4001", nodedir.Names(flag), text)
		}
		addrs[i], _ = peer.SplitAddr(addr)
	}
	return addrs, nil
}
