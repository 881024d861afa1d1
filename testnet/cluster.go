// Package testnet runs many real nodes on one machine, over loopback sockets
// and on real stores: inside one process for tests and the demo (Cluster), or
// as daemon processes (Up).
package testnet

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/libp2p/go-libp2p"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/daemon"
	"example.org/valid/internal/nodedir"
)

const loopbackTCP = "/ip4/127.0.0.1/tcp/0"

// NewNetwork returns a network of its own, with no beacon, a skew of one second
// and a grace of two.
func NewNetwork() harmony.Network {
	return harmony.Network{
		Name: "testnet-" + rand.Text()[:8],
		Skew: harmony.SpanOf(time.Second), Grace: harmony.SpanOf(2 * time.Second),
	}
}

// A Cluster is a network of daemons inside this process.
type Cluster struct {
	// Root holds the nodes' directories.
	Root    string
	Network harmony.Network
	// Beacon is the network's, if the cluster runs one.
	Beacon *Beacon
	// Log takes every node's log. By default it is discarded.
	Log *slog.Logger
	// Wire, if set, stands in for every node's transports.
	Wire  libp2p.Option
	Nodes []*Node
}

// NewCluster returns a cluster with no nodes yet, on a new network with a local beacon.
func NewCluster(root string) *Cluster {
	c := &Cluster{Root: root, Network: NewNetwork(), Beacon: StartBeacon(newBeaconSeed())}
	c.Network.Beacon = c.Beacon.Info
	return c
}

// A Node is one daemon of a Cluster, and a client of its API.
type Node struct {
	*api.Client
	Dir   nodedir.Dir
	Agent chain.Agent
	// Addr ends in /p2p/ID.
	Addr string
	// Daemon is nil while the node is stopped.
	Daemon *daemon.Daemon

	log  *slog.Logger
	wire libp2p.Option
}

// Dir returns the directory that the i-th node has, or will have.
func (c *Cluster) Dir(i int) nodedir.Dir {
	return nodedir.Dir(filepath.Join(c.Root, fmt.Sprint("node", i)))
}

// Grow adds n nodes.
func (c *Cluster) Grow(ctx context.Context, n int) error {
	for range n {
		if _, err := c.Add(ctx, nil); err != nil {
			return err
		}
	}
	return nil
}

// Add starts a node that joins through the first that is running, and waits until it is
// ready. configure, if not nil, may change its settings.
func (c *Cluster) Add(ctx context.Context, configure func(*nodedir.Settings)) (*Node, error) {
	dir := c.Dir(len(c.Nodes))
	n := &Node{
		Dir:  dir,
		log:  cmp.Or(c.Log, slog.New(slog.DiscardHandler)).With("node", filepath.Base(string(dir))),
		wire: c.Wire,
	}
	c.Nodes = append(c.Nodes, n)
	return n, n.Start(ctx, func(s *nodedir.Settings) {
		s.Network, s.Listen, s.OpenSubmissions = &c.Network, []string{loopbackTCP}, true
		if running := c.Running(); len(running) > 0 {
			s.Peers = []string{running[0].Addr}
		}
		if configure != nil {
			configure(s)
		}
	})
}

// Start starts a stopped node from its directory, and waits until it is ready.
func (n *Node) Start(ctx context.Context, configure func(*nodedir.Settings)) (err error) {
	if n.Daemon, err = daemon.Start(daemon.Options{Dir: n.Dir, Configure: configure, Log: n.log, Wire: n.wire}); err != nil {
		return err
	}
	identity := n.Daemon.Node.Identity()
	n.Agent, n.Addr = identity.Agent, identity.Addrs[0]
	if n.Client, err = api.Open(n.Dir); err != nil {
		return err
	}
	return n.Daemon.Node.Ready(ctx)
}

// Stop stops the node, if it is running.
func (n *Node) Stop() error {
	if n.Daemon == nil {
		return nil
	}
	defer func() { n.Daemon = nil }()
	return n.Daemon.Close()
}

// Running returns the nodes that are up.
func (c *Cluster) Running() []*Node {
	return slices.DeleteFunc(slices.Clone(c.Nodes), func(n *Node) bool { return n.Daemon == nil })
}

// Settle returns once every running node has done what is due in its rounds,
// and placed all its copies. It goes round again while any has some left, since
// what one node delivers can give work to one that had finished.
func (c *Cluster) Settle(ctx context.Context) error {
	running := c.Running()
	for {
		for _, n := range running {
			if err := cmp.Or(ctx.Err(), n.Daemon.Node.CatchUp(ctx)); err != nil {
				return err
			}
		}
		if !slices.ContainsFunc(running, func(n *Node) bool { return n.Daemon.Node.Condition().Outbox > 0 }) {
			return nil
		}
	}
}

// Close stops every node, and the beacon.
func (c *Cluster) Close() error {
	errs := make([]error, len(c.Nodes))
	var stopping sync.WaitGroup
	for i, n := range c.Nodes {
		stopping.Go(func() { errs[i] = n.Stop() })
	}
	stopping.Wait()
	if c.Beacon != nil {
		c.Beacon.Close()
	}
	return errors.Join(errs...)
}
