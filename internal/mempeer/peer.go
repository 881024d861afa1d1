// Package mempeer is a real peer on loopback that follows no rules: it keeps
// whatever it is sent, in memory, and publishes whatever it is told to.
package mempeer

import (
	"context"
	"errors"
	"log/slog"

	"github.com/libp2p/go-libp2p/core/host"
	ma "github.com/multiformats/go-multiaddr"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/p2p"
)

// A Peer is a host with a DHT and a Ledger.
type Peer struct {
	*dht.DHT
	Ledger *Ledger
	Host   host.Host
	Addr   string
}

// Start runs a peer until Stop, joined through seeds.
func Start(key chain.Key, network chain.Hash, ledger *Ledger, seeds ...string) (*Peer, error) {
	h, err := p2p.NewHost(p2p.Config{Key: key.Private()})
	if err != nil {
		return nil, err
	}
	p := &Peer{Ledger: ledger, Host: h}
	if err := p.join(network, seeds); err != nil {
		return nil, errors.Join(err, p.Stop())
	}
	return p, nil
}

func (p *Peer) join(network chain.Hash, seeds []string) (err error) {
	cfg := dht.Config{Host: p.Host, Network: network, Ledger: p.Ledger, Log: slog.New(slog.DiscardHandler)}
	for _, addr := range seeds {
		seed, err := p2p.ParsePeer(addr)
		if err != nil {
			return err
		}
		cfg.Seeds = append(cfg.Seeds, seed)
	}
	if p.DHT, err = dht.New(cfg); err != nil {
		return err
	}
	if err := p.Serve(); err != nil {
		return err
	}
	addr, err := p2p.Listen(p.Host, ma.StringCast("/ip4/127.0.0.1/tcp/0"))
	if err != nil {
		return err
	}
	p.Addr = addr.String() + "/p2p/" + p.Host.ID().String()
	p.Join()
	return nil
}

// Stop closes the DHT, and then the host.
func (p *Peer) Stop() (err error) {
	if p.DHT != nil {
		err = p.Close()
	}
	return errors.Join(err, p.Host.Close())
}

// Push publishes values under basis, and returns how many peers took the last.
func (p *Peer) Push(ctx context.Context, basis chain.Hash, values ...[]byte) (int, error) {
	outgoing := make([]dht.Outgoing, len(values))
	for i, value := range values {
		outgoing[i].Data = value
	}
	return p.Publish(dht.Push{Basis: basis, Values: outgoing}).Acks(ctx)
}
