package node

import (
	"context"

	"example.org/valid/dht"
)

// Delivery says how far one of the node's own actions has got.
type Delivery struct {
	// Acknowledged counts the peers that have it on disk.
	Acknowledged int `json:"acknowledged"`
	// Notices are what the user should know or do next.
	Notices []string `json:"notices,omitempty"`
}

// publish is advance for a user's change. It also waits for peers to
// acknowledge whatever that signs or resends.
func (n *Node) publish(ctx context.Context, r *round, change func(*step) error) (Delivery, error) {
	s, err := n.advance(r, change)
	if err != nil {
		return Delivery{}, err
	}
	return delivered(ctx, s.publication), nil
}

func delivered(ctx context.Context, publication *dht.Publication) Delivery {
	if publication == nil {
		return Delivery{}
	}
	return deliveryOf(publication.Acks(ctx))
}

func deliveryOf(acks int, err error) Delivery {
	if acks > 0 {
		return Delivery{Acknowledged: acks}
	}
	return Delivery{Notices: []string{
		"No peer has acknowledged this yet (" + err.Error() + "). It is on this node's disk, " +
			"and goes out by itself once the daemon reaches a peer.",
	}}
}
