package node

import (
	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/store"
)

// sign appends e to the node's chain and to the round. The rest of change is
// written in the same batch.
func (s *step) sign(e harmony.Entry, change store.Change) (*harmony.Action, error) {
	if err := s.checkNoneAstray(); err != nil {
		return nil, err
	}
	a, outgoing, err := s.node.append(e, s.Check, func(*harmony.Action) store.Change {
		change.Request = s.request
		return change
	})
	if err != nil {
		return nil, err
	}
	if change.Seal != nil {
		s.me.Sealed = change.Seal
	}
	err = s.Restore(a)
	s.queue(a, outgoing)
	return a, err
}

// queue adds one of the node's own actions to what the step sends.
func (s *step) queue(a *harmony.Action, outgoing dht.Outgoing) {
	switch body := a.Body.(type) {
	case *harmony.Seat:
		s.along = append(s.along, s.Get(body.Offer).Bytes)
	case *harmony.Reveal:
		outgoing.Grounds, outgoing.GroundsAt = []dht.Item{{Data: s.Get(body.Commitment).Bytes}}, harmony.AgentBasis(a.Author)
	}
	s.signed = append(s.signed, outgoing)
	for _, agent := range s.Audience(a.Kind) {
		s.audience = append(s.audience, peer.ID(agent.PeerID()))
	}
}

// resend queues an action that the node signed before, to learn who has it.
func (s *step) resend(a *harmony.Action) {
	s.queue(a, dht.Outgoing{Item: dht.Item{Data: a.Bytes}})
}

// append signs e, if check takes it, and writes it to the chain and the outbox.
func (n *Node) append(e harmony.Entry, check func(*harmony.Action) error, with func(*harmony.Action) store.Change) (*harmony.Action, dht.Outgoing, error) {
	if err := n.Barred(); err != nil {
		return nil, dht.Outgoing{}, err
	}
	var a *harmony.Action
	var outgoing []dht.Outgoing
	_, err := n.source.Append(now(), e.Kind(), harmony.Encode(e),
		func(signed *chain.Action) (err error) {
			if a, err = n.rules.Read(signed); err == nil {
				err = check(a)
			}
			return fault.Invalid.Wrap(err)
		},
		func(*chain.Action) (err error) {
			change := with(a)
			change.Follow = !a.Round.IsZero()
			change.Values = []store.Value{toPlace(a, a.Filings()...)}
			outgoing, err = n.store.Apply(change)
			return err
		})
	if err != nil {
		return nil, dht.Outgoing{}, err
	}
	n.remember(a)
	n.log.Info("signed", "kind", a.Kind, "request", a.Round, "cid", a.CID)
	return a, outgoing[0], nil
}
