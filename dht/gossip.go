package dht

import (
	"context"
	"time"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	pubsubpb "github.com/libp2p/go-libp2p-pubsub/pb"
	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
)

const meshTime = 1200 * time.Millisecond

func (d *DHT) startGossip() error {
	// Every node gets each announcement once for each link of the mesh, and one
	// that is lost is still listed. So the mesh is thin. With a link fewer, it
	// often falls apart in a network of a dozen nodes.
	mesh := pubsub.DefaultGossipSubParams()
	mesh.D, mesh.Dlo, mesh.Dhi, mesh.Dscore, mesh.Dout = 3, 2, 4, 1, 0
	mesh.Dlazy, mesh.GossipFactor, mesh.HistoryGossip = 1, 0, 1
	// Announcements are signed actions, so gossip need not sign them again.
	gossip, err := pubsub.NewGossipSub(d.ctx, d.host,
		pubsub.WithMessageSignaturePolicy(pubsub.StrictNoSign),
		pubsub.WithNoAuthor(),
		pubsub.WithMessageIdFn(func(m *pubsubpb.Message) string {
			c := chain.Sum(m.GetData())
			return string(c[:])
		}),
		pubsub.WithMaxMessageSize(2*chain.MaxActionSize),
		pubsub.WithGossipSubParams(mesh),
	)
	if err != nil {
		return err
	}
	name := string(d.protocol) + "/announce"
	err = gossip.RegisterTopicValidator(name, func(_ context.Context, from peer.ID, m *pubsub.Message) (taken bool) {
		// What is dropped here is still found under its discipline.
		if d.meters.of(from).announcements.Allow() {
			d.unlessClosing(func() { taken = d.ledger.Announced(m.GetData()) == nil })
		}
		return taken
	}, pubsub.WithValidatorInline(true))
	if err != nil {
		return err
	}
	if d.topic, err = gossip.Join(name); err != nil {
		return err
	}
	// The validator has taken each message already, so relaying is enough.
	_, err = d.topic.Relay()
	return err
}

// Announce tells every node that is up of a value. It is best effort, and does
// not block.
func (d *DHT) Announce(data []byte) {
	d.spawn(func() {
		// A peer joins the mesh at the next heartbeat after it is met.
		if !d.dawdle(soon) || !d.pause(time.Until(time.UnixMilli(d.lastMet.Load()).Add(meshTime)), nil) {
			return
		}
		if err := d.topic.Publish(d.ctx, data); err != nil {
			d.log.Debug("cannot announce", "error", err)
		}
	})
}
