package p2p

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	ma "github.com/multiformats/go-multiaddr"
)

const (
	testProtocol = "/test/1"
	tcpLoopback  = "/ip4/127.0.0.1/tcp/0"

	opEcho Op = iota
	opRefuse
	opHang
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func handle(ctx context.Context, _ peer.ID, op Op, body []byte) ([]byte, error) {
	switch op {
	case opRefuse:
		return nil, errors.New("no\nthanks")
	case opHang:
		<-ctx.Done()
	}
	return body, nil
}

// pair returns a client, and the host of a server that it is connected to.
func pair(t *testing.T, listen string) (*Client, host.Host) {
	t.Helper()
	hosts := [2]host.Host{newHost(t, Config{}), newHost(t, Config{})}
	t.Cleanup(Serve(hosts[1], testProtocol, handle).Close)
	addr, err := Listen(hosts[1], ma.StringCast(listen))
	must(t, err)
	must(t, hosts[0].Connect(t.Context(), peer.AddrInfo{ID: hosts[1].ID(), Addrs: []ma.Multiaddr{addr}}))
	return NewClient(t.Context(), hosts[0], testProtocol, MaxRequestSize/2), hosts[1]
}

func streams(c *Client, p peer.ID) (open []network.Stream) {
	for _, conn := range c.host.Network().ConnsToPeer(p) {
		for _, stream := range conn.GetStreams() {
			if stream.Protocol() == testProtocol {
				open = append(open, stream)
			}
		}
	}
	return open
}

func TestManyCallsShareOneStreamOnEachTransport(t *testing.T) {
	for _, listen := range []string{tcpLoopback, "/ip4/127.0.0.1/udp/0/quic-v1", tcpLoopback + "/ws"} {
		client, server := pair(t, listen)
		var calling sync.WaitGroup
		for i := range 100 {
			calling.Go(func() {
				sent := bytes.Repeat([]byte{byte(i)}, i*i*10)
				if got, err := client.Call(t.Context(), server.ID(), opEcho, sent, time.Minute); err != nil || !bytes.Equal(got, sent) {
					t.Errorf("%s: call %d got %d bytes, %v", listen, i, len(got), err)
				}
			})
		}
		calling.Wait()
		if n := len(streams(client, server.ID())); n != 1 {
			t.Errorf("%s: %d streams", listen, n)
		}
	}
}

func TestARefusalCarriesItsReasonOnOneLine(t *testing.T) {
	client, server := pair(t, tcpLoopback)
	_, err := client.Call(t.Context(), server.ID(), opRefuse, nil, time.Minute)
	if !errors.Is(err, Refusal("no\nthanks")) || strings.Contains(err.Error(), "\n") {
		t.Errorf("got %v", err)
	}
}

func TestABrokenStreamIsReplaced(t *testing.T) {
	client, server := pair(t, tcpLoopback)
	for range 3 {
		_, err := client.Call(t.Context(), server.ID(), opEcho, nil, time.Minute)
		must(t, err)
		must(t, streams(client, server.ID())[0].Reset())
	}
}

func TestASilentPeerLosesItsConnection(t *testing.T) {
	client, server := pair(t, tcpLoopback)
	_, err := client.Call(t.Context(), server.ID(), opEcho, nil, time.Minute)
	must(t, err)
	link := client.linkTo(server.ID(), time.Minute)
	if _, err := client.Call(t.Context(), server.ID(), opHang, nil, 10*time.Millisecond); !errors.Is(err, errNoAnswer) {
		t.Fatalf("got %v", err)
	}
	<-link.broken
}

func TestAnOversizedFrameIsRefusedUnread(t *testing.T) {
	client, server := pair(t, tcpLoopback)
	stream, err := client.host.NewStream(t.Context(), server.ID(), testProtocol)
	must(t, err)
	_, err = stream.Write([]byte{0xff, 0xff, 0xff, 0xff, 0, 0, 0, 1, byte(opEcho)})
	must(t, err)
	reply, err := io.ReadAll(stream)
	if err != nil || !bytes.Contains(reply, []byte("over the limit of 1048576")) {
		t.Errorf("got %q, %v", reply, err)
	}
}

func TestAnOversizedReplyIsRefused(t *testing.T) {
	client, server := pair(t, tcpLoopback)
	if _, err := client.Call(t.Context(), server.ID(), opEcho, make([]byte, MaxRequestSize), time.Minute); !strings.Contains(fmt.Sprint(err), "over the limit") {
		t.Errorf("got %v", err)
	}
}

func TestEndingAClientFreesAStuckWrite(t *testing.T) {
	client, server := pair(t, tcpLoopback)
	deaf := make(chan struct{})
	server.SetStreamHandler(testProtocol, func(stream network.Stream) {
		_, _ = readHeader(stream)
		close(deaf)
	})
	ctx, end := context.WithCancel(t.Context())
	go func() {
		<-deaf
		end()
	}()
	_, err := NewClient(ctx, client.host, testProtocol, 0).Call(ctx, server.ID(), opEcho, make([]byte, MaxRequestSize), time.Hour)
	if err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestAClaimedSizeAllocatesNothing(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := readBody(strings.NewReader("short"), 16<<20, func(size int) []byte { return make([]byte, size) })
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, io.ErrUnexpectedEOF) || allocated > 2<<20 {
		t.Errorf("got %v, after allocating %d bytes", err, allocated)
	}
}

func TestTwoHostsCannotShareAPort(t *testing.T) {
	client, server := pair(t, tcpLoopback)
	if _, err := Listen(client.host, server.Network().ListenAddresses()[0]); err == nil {
		t.Error("a second host bound the port")
	}
}
