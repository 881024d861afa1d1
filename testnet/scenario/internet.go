package scenario

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"strings"

	"example.org/valid/harmony"
	"example.org/valid/internal/api"
)

// An internet is one router and the sites on it. Nothing links it to the
// machine's own network, and its addresses are those set aside for tests.
type internet struct {
	router *namespace
	sites  []*site
}

// A site is a machine, or several that share a network stack.
type site struct {
	*namespace
	// addr is where the rest of the internet sees it.
	addr netip.Addr
	api  *http.Transport
}

func newInternet(ctx context.Context) (*internet, error) {
	router, err := newNamespace(ctx)
	if err != nil {
		return nil, err
	}
	// Packets for a private address vanish, as on the real one.
	if err := errors.Join(router.forward(), router.ip(ctx, "route add blackhole default")); err != nil {
		return nil, errors.Join(err, router.handle.Close())
	}
	return &internet{router: router}, nil
}

// addPublic adds a site on a routed subnet of its own.
func (n *internet) addPublic(ctx context.Context) (*site, error) {
	return n.attach(ctx, n.router, netip.AddrFrom4([4]byte{198, 18, byte(len(n.sites)), 1}))
}

// addBehindNAT adds a site whose gateway masquerades, and lets in only replies.
func (n *internet) addBehindNAT(ctx context.Context) (*site, error) {
	gateway, err := n.addPublic(ctx)
	if err != nil {
		return nil, err
	}
	home, err := n.attach(ctx, gateway.namespace, netip.AddrFrom4([4]byte{192, 168, 1, 1}))
	if err != nil {
		return nil, err
	}
	home.addr = gateway.addr
	return home, errors.Join(gateway.forward(), gateway.filter(ctx, `table ip gateway {
		chain leaving { type nat hook postrouting priority srcnat; oifname "uplink" masquerade; }
		chain arriving { type filter hook prerouting priority filter; iifname "uplink" ct state != { established, related } drop; }
	}`))
}

// attach adds a site whose default route is upstream, at the address before its own.
func (n *internet) attach(ctx context.Context, upstream *namespace, via netip.Addr) (*site, error) {
	ns, err := newNamespace(ctx)
	if err != nil {
		return nil, err
	}
	s, link := &site{ns, via.Next(), ns.transport()}, fmt.Sprint("site", len(n.sites))
	n.sites = append(n.sites, s)
	err = upstream.ip(ctx,
		fmt.Sprintf("link add name %s type veth peer name uplink netns %s", link, ns.path()),
		fmt.Sprintf("address add %s/24 dev %s", via, link), "link set "+link+" up")
	if err != nil {
		return nil, err
	}
	// With one segment at a time, what is dropped is a packet rather than a train of them.
	return s, ns.ip(ctx, fmt.Sprintf("address add %s/24 dev uplink", s.addr), "link set uplink gso_max_segs 1 up", "route add default via "+via.String())
}

// partition cuts some sites off from the rest, without a word to either side.
func (n *internet) partition(ctx context.Context, side ...*site) error {
	var addrs []string
	for _, s := range side {
		addrs = append(addrs, s.addr.String())
	}
	return n.impair(ctx, fmt.Sprintf("ip saddr { %s } ip daddr != { %[1]s } drop; ip saddr != { %[1]s } ip daddr { %[1]s } drop;", strings.Join(addrs, ", ")))
}

// lose drops a share of the packets in each direction.
func (n *internet) lose(ctx context.Context, percent int) error {
	return n.impair(ctx, fmt.Sprintf("numgen random mod 100 < %d drop;", percent))
}

// heal ends a partition or loss.
func (n *internet) heal(ctx context.Context) error { return n.impair(ctx, "") }

func (n *internet) impair(ctx context.Context, rules string) error {
	return n.router.filter(ctx, "table ip faults { chain crossing { type filter hook forward priority filter; "+rules+" }; }")
}

// close lets go of the namespaces, and adds its failures to err.
func (n *internet) close(err *error) {
	for _, s := range n.sites {
		s.api.CloseIdleConnections()
		*err = errors.Join(*err, s.handle.Close())
	}
	*err = errors.Join(*err, n.router.handle.Close())
}

// run adds a daemon at the site to a fleet, and tells it only its network and
// its peers. The network has the default skew and grace, under which nodes poll
// rarely, and no beacon, which could not be reached.
func (s *site) run(ctx context.Context, f *fleet, name string, peers ...*process) (p *process, err error) {
	network := harmony.DefaultNetwork()
	network.Name, network.Beacon = "our-labs", nil
	definition, err := json.Marshal(network)
	if err != nil {
		return nil, err
	}
	flags := []string{"--network", string(definition)}
	for _, peer := range peers {
		flags = append(flags, "--peer", peer.addr)
	}
	err = s.inside(func() error {
		p, err = f.add(ctx, name, flags...)
		return err
	})
	if err != nil {
		return nil, err
	}
	client, err := p.open()
	if err != nil {
		return nil, err
	}
	client.HTTP = &http.Client{Transport: s.api}
	p.open = func() (*api.Client, error) { return client, nil }
	return p, nil
}
