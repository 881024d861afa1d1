// Package node is the daemon's core. It wires the store and the DHT together,
// and carries out what harmony says to do next.
package node

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/libp2p/go-libp2p"
	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
	"example.org/valid/internal/beacon"
	"example.org/valid/internal/store"
	"example.org/valid/p2p"
)

const (
	// An action reaches a node by several paths, and is parsed once. Of a large
	// one, or a record, only that it passed is remembered.
	parsedKept    = 2048
	maxParsedSize = 4 << 10
	checkedKept   = 2048
	announcedKept = 1024
	maxBeaconRest = 30 * time.Second
	// renewal is how often a watch is renewed, and the longest that a retry waits.
	renewal = dht.WatchTTL / 3
	maxPoll = time.Hour
)

// Config holds a node's parts. The caller closes Store and Host after the node.
type Config struct {
	Key     chain.Key
	Network harmony.Network
	// Relays serve the network's beacon.
	Relays []string
	Store  *store.Store
	Host   host.Host
	// Wire is the one that Host was made with, if any.
	Wire  libp2p.Option
	Seeds []peer.AddrInfo
	// Convene lets the node seat validators for researchers who name it.
	Convene bool
	// Caps default to DefaultTotalCap and DefaultAuthorCap.
	Caps Caps
	Log  *slog.Logger
	// Restored is set for a node that must hear from its chain's holders before it signs.
	Restored *Restored
}

// A Node is one agent on one network.
type Node struct {
	agent   chain.Agent
	rules   *harmony.Rules
	source  *chain.Source
	store   *store.Store
	host    host.Host
	dht     *dht.DHT
	beacon  *beacon.Client
	convene bool
	caps    Caps
	log     *slog.Logger
	// poll is how often a followed round is synced with all its holders, in case a push was lost.
	poll time.Duration

	rounds            *rounds
	parsed, announced *lru.Cache[chain.CID, *harmony.Action]
	checked           *lru.Cache[chain.CID, struct{}]
	feeds             feeds
	convened          convened
	submitting        sync.Mutex
	// lastBatch is when a peer last published here, in Unix milliseconds.
	lastBatch atomic.Int64

	// startLength is how long the chain was on disk at the start.
	startLength uint64
	probation   probation
	// ready is closed once the node has tried its peers, and recovered once it
	// has compared its chain with theirs.
	ready, recovered chan struct{}

	ctx     context.Context
	cancel  context.CancelFunc
	closing sync.RWMutex
	running sync.WaitGroup
}

// New returns a node that answers peers. It dials none and signs nothing until
// Start.
func New(cfg Config) (*Node, error) {
	rules, err := harmony.NewRules(cfg.Network)
	if err != nil {
		return nil, err
	}
	n := &Node{
		agent: cfg.Key.Agent(), rules: rules, source: chain.NewSource(cfg.Key, rules.ID()),
		store: cfg.Store, host: cfg.Host, convene: cfg.Convene, caps: cfg.Caps.orDefault(), log: cmp.Or(cfg.Log, slog.Default()),
		poll:   min(max(cfg.Network.Grace.Duration(), time.Second), maxPoll),
		rounds: newRounds(), ready: make(chan struct{}), recovered: make(chan struct{}),
	}
	n.beacon = &beacon.Client{Beacon: cfg.Network.Beacon, Relays: cfg.Relays, Rest: min(n.poll/2, maxBeaconRest)}
	n.parsed, _ = lru.New[chain.CID, *harmony.Action](parsedKept)
	n.checked, _ = lru.New[chain.CID, struct{}](checkedKept)
	n.announced, _ = lru.New[chain.CID, *harmony.Action](announcedKept)
	if err := n.loadHead(); err != nil {
		return nil, err
	}
	n.beginProbation(cfg.Restored)
	remembered, err := n.rememberedPeers()
	if err != nil {
		return nil, err
	}
	n.dht, err = dht.New(dht.Config{
		Host: cfg.Host, Wire: cfg.Wire, Network: rules.ID(), Ledger: ledger{n},
		Seeds: cfg.Seeds, Remembered: remembered, Log: n.log,
	})
	if err != nil {
		return nil, err
	}
	n.ctx, n.cancel = context.WithCancel(context.Background())
	if err := n.dht.Serve(); err != nil {
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

func (n *Node) rememberedPeers() ([]peer.AddrInfo, error) {
	addrs, err := n.store.Peers()
	var peers []peer.AddrInfo
	for _, addr := range addrs {
		info, err := p2p.ParsePeer(addr)
		if last := len(peers) - 1; err == nil && last >= 0 && peers[last].ID == info.ID {
			peers[last].Addrs = append(peers[last].Addrs, info.Addrs...)
		} else if err == nil {
			peers = append(peers, info)
		}
	}
	return peers, err
}

// Close stops the node. Calls to its methods must have returned.
func (n *Node) Close() error {
	n.closing.Lock()
	n.cancel()
	n.closing.Unlock()
	err := n.dht.Close()
	n.running.Wait()
	return err
}

// Agent returns who the node is.
func (n *Node) Agent() chain.Agent { return n.agent }

// spawn runs work in the background, unless the node is closing.
func (n *Node) spawn(work func()) bool {
	n.closing.RLock()
	defer n.closing.RUnlock()
	if n.ctx.Err() != nil {
		return false
	}
	n.running.Go(work)
	return true
}

func now() chain.Time { return chain.At(time.Now()) }
