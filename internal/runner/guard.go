package runner

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"syscall"

	"code.dny.dev/ssrf"

	"example.org/valid/internal/fault"
)

// checkPublic refuses an address that is not on the public internet.
func checkPublic(target netip.AddrPort) error {
	addr := target.Addr().Unmap()
	// An IPv6-only network reaches every IPv4 host under this prefix.
	if ssrf.IPv6NAT64Prefix.Contains(addr) {
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	if ssrf.New().SafeAddr(addr) != nil {
		return fault.Invalid.Errorf("the deposit's URL leads to %s, which is not a public address: if you trust it, add --allow-private", addr)
	}
	return nil
}

// A guard is a transport that keeps requests away from the validator's own network.
type guard struct {
	permit func(netip.AddrPort) error
	proxy  func(*http.Request) (*url.URL, error)
	lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
	// The proxy is the validator's own choice, and is usually private, so the
	// connections to it are kept apart from those that are checked.
	direct, proxied *http.Transport
}

func newGuard(permit func(netip.AddrPort) error, proxy func(*http.Request) (*url.URL, error)) *guard {
	g := &guard{permit: permit, proxy: proxy, lookup: net.DefaultResolver.LookupNetIP, direct: newTransport(nil), proxied: newTransport(proxy)}
	dialer := net.Dialer{Control: func(_, resolved string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(resolved)
		if err != nil {
			return err
		}
		return permit(target)
	}}
	g.direct.DialContext = dialer.DialContext
	return g
}

func (g *guard) RoundTrip(req *http.Request) (*http.Response, error) {
	proxy, err := g.proxy(req)
	if err != nil {
		return nil, err
	}
	if proxy == nil {
		return g.direct.RoundTrip(req)
	}
	if err := g.checkProxied(req.Context(), req.URL); err != nil {
		return nil, err
	}
	return g.proxied.RoundTrip(req)
}

// checkProxied judges a target that the proxy will resolve, perhaps otherwise
// than we do. Under https, a private host that it reaches by a stranger's name
// has no certificate for that name, and is sent no request.
func (g *guard) checkProxied(ctx context.Context, target *url.URL) error {
	if addr, err := netip.ParseAddr(target.Hostname()); err == nil {
		return g.permit(netip.AddrPortFrom(addr, 0))
	}
	if target.Scheme != "https" {
		return fault.Invalid.Errorf("through a proxy, there is no telling whether plain http to %q leads to a private address: if you trust it, add --allow-private", target.Host)
	}
	addrs, _ := g.lookup(ctx, "ip", target.Hostname()) // behind many proxies, no outside name resolves
	for _, addr := range addrs {
		if err := g.permit(netip.AddrPortFrom(addr, 0)); err != nil {
			return err
		}
	}
	return nil
}
