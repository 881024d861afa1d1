package scenario

import (
	"errors"
	"net"
	"net/netip"
	"testing"
)

func TestNATHidesItsSiteBehindTheGateway(t *testing.T) {
	inet, err := newInternet(t.Context())
	if errors.Is(err, ErrCannotRun) {
		t.Skip(err)
	}
	must(t, err)
	t.Cleanup(func() {
		inet.close(&err)
		must(t, err)
	})
	lab, err := inet.addPublic(t.Context())
	must(t, err)
	home, err := inet.addBehindNAT(t.Context())
	must(t, err)

	var listener net.Listener
	must(t, lab.inside(func() (err error) {
		listener, err = net.Listen("tcp", netip.AddrPortFrom(lab.addr, 0).String())
		return err
	}))
	out, err := home.dial(t.Context(), "tcp", listener.Addr().String())
	must(t, err)
	in, err := listener.Accept()
	must(t, err)
	own, seen := out.LocalAddr().(*net.TCPAddr).AddrPort().Addr(), in.RemoteAddr().(*net.TCPAddr).AddrPort().Addr()
	if !own.IsPrivate() || seen.Unmap() != home.addr {
		t.Errorf("%s was seen as %s, want a private address seen as %s", own, seen, home.addr)
	}
	must(t, errors.Join(in.Close(), out.Close(), listener.Close()))
}
