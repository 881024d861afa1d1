package testnet

import (
	kbucket "github.com/libp2p/go-libp2p-kbucket"
	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
)

// SlotsOf returns every place where the round in a proof file is to be held.
func SlotsOf(file []byte) (slots []dht.Slot, err error) {
	proof, actions, err := parseActions(file)
	if err != nil {
		return nil, err
	}
	for _, a := range actions {
		slots = append(slots, dht.Slot{Position: dht.Position{CID: a.CID}})
		for _, f := range a.Filings() {
			slots = append(slots, slotOf(a, f))
		}
	}
	if proof.Record != nil {
		slots = append(slots, dht.Slot{Position: dht.Position{CID: chain.Sum(proof.Record)}})
	}
	return slots, nil
}

func slotOf(a *harmony.Action, f harmony.Filing) dht.Slot {
	return dht.Slot{Basis: f.Basis, Position: dht.Position{Rank: f.Rank, CID: a.CID}}
}

// Copies looks into the running nodes' stores. It returns how many of them fill
// a slot, and how many of the K that are closest to it do not.
func (c *Cluster) Copies(slot dht.Slot) (held, lacking int, err error) {
	holds := map[peer.ID]bool{}
	var peers []peer.ID
	for _, n := range c.Running() {
		id := n.Daemon.Host.ID()
		if holds[id], err = n.Daemon.Node.Holds(slot); err != nil {
			return 0, 0, err
		}
		if peers = append(peers, id); holds[id] {
			held++
		}
	}
	point := slot.Point()
	for _, id := range kbucket.SortClosestPeers(peers, point[:])[:min(dht.K, len(peers))] {
		if !holds[id] {
			lacking++
		}
	}
	return held, lacking, nil
}
