package runner

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"example.org/valid/internal/fault"
)

func TestCheckPublic(t *testing.T) {
	for public, addrs := range map[bool]string{
		true: "8.8.8.8 100.128.0.1 172.32.0.1 2606:4700::1 ::ffff:8.8.8.8 64:ff9b::808:808",
		false: `0.0.0.0 127.0.0.1 127.9.9.9 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 198.18.0.1 224.0.0.1
			255.255.255.255 :: ::1 fe80::1%eth0 fd00::1 ff02::1 ::ffff:127.0.0.1 64:ff9b::a00:1 2002:7f00:1::`,
	} {
		for addr := range strings.FieldsSeq(addrs) {
			if err := checkPublic(netip.AddrPortFrom(netip.MustParseAddr(addr), 8443)); (err == nil) != public {
				t.Errorf("%s: got %v", addr, err)
			}
		}
	}
}

func TestLoopbackIsRefusedByDefault(t *testing.T) {
	opts := served(t, payload, func(http.ResponseWriter, *http.Request) { t.Error("the server was reached") })
	opts.AllowPrivate = false
	wantRefused(t, opts, fault.Invalid, "--allow-private")
}

// through downloads the payload by way of a guard.
func through(t *testing.T, g *guard, opts Options) error {
	file, err := download(t.Context(), &http.Client{Transport: g}, filepath.Join(t.TempDir(), "file"), opts.withDefaults())
	if err != nil {
		return err
	}
	return file.Close()
}

func TestGuardCoversRedirects(t *testing.T) {
	private := listen(t, func(http.ResponseWriter, *http.Request) { t.Error("the private server was reached") })
	opts := served(t, payload, inTurn(t, http.RedirectHandler(private, http.StatusFound).ServeHTTP))
	onlyFirst := func(target netip.AddrPort) error {
		if target.String() == must(url.Parse(opts.URL)).Host {
			return nil
		}
		return checkPublic(target)
	}
	wantError(t, through(t, newGuard(onlyFirst, http.ProxyURL(nil)), opts), fault.Invalid, "--allow-private")
}

func TestProxyIsTrustedAndTargetIsChecked(t *testing.T) {
	proxy := must(url.Parse(listen(t, inTurn(t, content(payload)))))
	opts := served(t, payload, func(http.ResponseWriter, *http.Request) { t.Error("the proxy was bypassed") })
	wantError(t, through(t, newGuard(checkPublic, http.ProxyURL(proxy)), opts), fault.Invalid, "--allow-private")

	allButProxy := func(target netip.AddrPort) error {
		if target.String() == proxy.Host {
			return checkPublic(target)
		}
		return nil
	}
	if err := through(t, newGuard(allButProxy, http.ProxyURL(proxy)), opts); err != nil {
		t.Error(err)
	}
}

func TestCheckProxied(t *testing.T) {
	g := guard{permit: checkPublic, lookup: func(_ context.Context, _, host string) ([]netip.Addr, error) {
		public, private := netip.MustParseAddr("8.8.8.8"), netip.MustParseAddr("10.0.0.1")
		if addrs, known := map[string][]netip.Addr{"public.test": {public}, "mixed.test": {public, private}}[host]; known {
			return addrs, nil
		}
		return nil, errors.New("no such host")
	}}
	for target, want := range map[string]bool{
		"https://public.test": true, "https://unknown.test": true, "http://8.8.8.8": true,
		"https://mixed.test": false, "http://public.test": false, "http://2130706433": false, "https://[fd00::1]": false,
	} {
		if err := g.checkProxied(t.Context(), must(url.Parse(target))); (err == nil) != want {
			t.Errorf("%s: got %v", target, err)
		}
	}
}
