// Package dht decides who holds what, and moves it there.
//
// go-libp2p-kad-dht does the routing. A value is held by the K peers closest to
// its CID, from whom a stock Kademlia client gets it as "/valid/<cid>". Sets of
// values are held under a basis, by the K peers closest to that. One small
// stream protocol publishes, gets, lists and watches them, and hands them on
// as holders come and go.
//
// The package does not know what a value means. A Ledger supplies the rules and
// the storage.
package dht

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/libp2p/go-libp2p"
	kad "github.com/libp2p/go-libp2p-kad-dht"
	pubsub "github.com/libp2p/go-libp2p-pubsub"
	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"
	"golang.org/x/sync/singleflight"

	"example.org/valid/chain"
	"example.org/valid/p2p"
)

const (
	// K is how many peers hold each value and each basis.
	K = 8
	// Few is how many of them, the nearest, are on the path of a step that somebody waits on.
	Few = 3

	callTimeout = 10 * time.Second
)

// A Ledger is a node's rules and storage. Whatever it returns must already be
// on disk, since it goes to other peers.
type Ledger interface {
	// Hold validates items, stores the valid ones, and returns a receipt for
	// each once they are on disk. It must copy any of their bytes that it keeps.
	Hold(from peer.ID, items []Item) ([]Receipt, error)
	// Get returns a value, or nil if it is not held.
	Get(c chain.CID) ([]byte, error)
	// Scan calls visit with each position under basis, in order, from the given
	// one on, until it returns false.
	Scan(basis chain.Hash, from Position, visit func(Position) bool) error
	// Walk calls visit with each slot that is filled, in order, from the cursor
	// on, until it returns false.
	Walk(from Cursor, visit func(Point, Slot) bool) error
	// NextTicket returns the Cursor.Since that passes over the slots filled so far.
	NextTicket() uint64
	// Lacks returns the indexes of the slots that are not filled. It is quickest
	// if they are in order.
	Lacks(slots ...Slot) ([]int, error)
	// Resolve answers an auditor's question about target.
	Resolve(ctx context.Context, target chain.CID) ([]byte, error)
	// Announced takes a value from gossip. An error stops it spreading.
	Announced(data []byte) error

	// Outbox returns, oldest first, up to limit values that are still to be
	// placed, from after the given ticket.
	Outbox(after uint64, limit int) ([]Outgoing, error)
	// Placed takes a value out of the outbox.
	Placed(ticket uint64) error
	// Remember keeps the addresses of peers for the next start.
	Remember(peers []peer.AddrInfo) error
}

// Config describes a node's place in a network.
type Config struct {
	// Host is from p2p.NewHost.
	Host host.Host
	// Wire is the one that Host was made with, if any.
	Wire    libp2p.Option
	Network chain.Hash
	Ledger  Ledger
	// Seeds are the peers that the operator named. Remembered are those that
	// the Ledger was last told of.
	Seeds, Remembered []peer.AddrInfo
	Log               *slog.Logger
}

// A DHT is one node's part in the network.
type DHT struct {
	host     host.Host
	wire     libp2p.Option
	protocol protocol.ID
	ledger   Ledger
	log      *slog.Logger

	kad     *kad.IpfsDHT
	client  *p2p.Client
	servers []*p2p.Server
	topic   *pubsub.Topic

	atlas     atlas
	lookups   singleflight.Group
	roster    roster
	reach     reach
	couriers  couriers
	outbox    outbox
	watchers  watchers
	watches   watches
	repairer  repairer
	sightings sightings
	meters    meters
	counters  counters
	// lastMet is when a peer last connected, in Unix milliseconds.
	lastMet atomic.Int64

	ctx     context.Context
	cancel  context.CancelFunc
	closing sync.RWMutex
	running sync.WaitGroup
}

// Prefix returns the protocol prefix of a network's Kademlia.
func Prefix(network chain.Hash) protocol.ID {
	return protocol.ID(fmt.Sprintf("/valid/%x", network[:8]))
}

// New prepares a node's DHT. It holds nothing for peers until Serve, and dials
// nobody until Join.
func New(cfg Config) (*DHT, error) {
	id := Prefix(cfg.Network) + protocolSuffix
	d := &DHT{host: cfg.Host, wire: cfg.Wire, protocol: id, ledger: cfg.Ledger, log: cfg.Log}
	d.ctx, d.cancel = context.WithCancel(context.Background())
	d.client = p2p.NewClient(d.ctx, cfg.Host, id, maxReplySize)
	d.reach.init()
	d.couriers.init()
	d.roster.init(cfg.Seeds, cfg.Remembered)
	d.outbox.init()
	d.repairer.init()
	d.sightings.due = newSignal()

	var err error
	d.kad, err = kad.New(cfg.Host,
		kad.ProtocolPrefix(Prefix(cfg.Network)),
		kad.Mode(kad.ModeServer),
		kad.BucketSize(bucketSize),
		kad.Validator(Validator{}),
		kad.ValueDatastore(&values{dht: d}),
		kad.RoutingTableFilter(func(_ any, p peer.ID) bool { return !d.reach.isHidden(p) }),
		kad.MaxRecordAge(0),
		kad.DisableProviders(),
		kad.RoutingTablePersistence(0),
	)
	if err != nil {
		d.cancel()
		return nil, err
	}
	// Kademlia drops peers too, and finds them without any event of ours.
	table := d.kad.RoutingTable()
	added, removed := table.PeerAdded, table.PeerRemoved
	table.PeerAdded = func(p peer.ID) { added(p); d.atlas.enter(p); d.repairer.peerMet(p); d.reach.met.raise() }
	table.PeerRemoved = func(p peer.ID) { removed(p); d.atlas.leave(p, Point(d.kad.PeerKey())); d.repairer.peerLost() }
	return d, nil
}

// Serve begins to answer peers. Call it before the host listens, so that no
// peer meets the node without its protocols.
func (d *DHT) Serve() error {
	d.servers = []*p2p.Server{p2p.Serve(d.host, d.protocol, d.metered(d.answer)), p2p.Serve(d.host, askProtocol, d.metered(d.answerAuditor))}
	return errors.Join(d.startGossip(), d.trackPeers())
}

// Close stops all work. The Ledger is not called once it returns.
func (d *DHT) Close() error {
	d.closing.Lock()
	d.cancel()
	d.closing.Unlock()
	for _, server := range d.servers {
		server.Close()
	}
	d.running.Wait()
	return d.kad.Close()
}

// spawn runs work in the background, unless the DHT is closing.
func (d *DHT) spawn(work func()) bool {
	return d.unlessClosing(func() { d.running.Go(func() { p2p.GrowStack(); work() }) })
}

// unlessClosing runs work, and keeps Close waiting meanwhile. Kademlia and
// gossip call in from goroutines that outlive their own shutdown.
func (d *DHT) unlessClosing(work func()) bool {
	d.closing.RLock()
	defer d.closing.RUnlock()
	if d.ctx.Err() != nil {
		return false
	}
	work()
	return true
}

// pause waits for the time to pass or for wake, and reports whether the DHT is
// still running.
func (d *DHT) pause(wait time.Duration, wake signal) bool {
	select {
	case <-time.After(wait):
	case <-wake:
	case <-d.ctx.Done():
	}
	return d.ctx.Err() == nil
}

// A signal wakes one loop. Raising it many times wakes the loop once.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func (s signal) lower() {
	select {
	case <-s:
	default:
	}
}
