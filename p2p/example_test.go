package p2p_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"
	ma "github.com/multiformats/go-multiaddr"

	"example.org/valid/p2p"
)

func Example() {
	check := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()

	server, err := p2p.NewHost(p2p.Config{})
	check(err)
	defer func() { check(server.Close()) }()
	addr, err := p2p.Listen(server, ma.StringCast("/ip4/127.0.0.1/tcp/0"))
	check(err)
	defer p2p.Serve(server, "/shout/1", func(_ context.Context, _ peer.ID, _ p2p.Op, body []byte) ([]byte, error) {
		return bytes.ToUpper(body), nil
	}).Close()

	caller, err := p2p.NewHost(p2p.Config{})
	check(err)
	defer func() { check(caller.Close()) }()
	check(caller.Connect(ctx, peer.AddrInfo{ID: server.ID(), Addrs: []ma.Multiaddr{addr}}))
	reply, err := p2p.NewClient(ctx, caller, "/shout/1", 1024).Call(ctx, server.ID(), 1, []byte("hello"), time.Minute)
	check(err)
	fmt.Printf("%s\n", reply)
	// Output: HELLO
}
