package node

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
	"example.org/valid/internal/audit"
	"example.org/valid/p2p"
)

// An Identity is who a node is, and how to reach it and its network.
type Identity struct {
	Agent     chain.Agent     `json:"agent"`
	Addrs     []string        `json:"addrs"`
	Network   harmony.Network `json:"network"`
	NetworkID chain.Hash      `json:"network_id"`
	// DHTPrefix is the protocol prefix for a stock Kademlia client.
	DHTPrefix string `json:"dht_prefix"`
}

// NewIdentity describes an agent that listens on addrs.
func NewIdentity(agent chain.Agent, network harmony.Network, addrs []string) Identity {
	return Identity{agent, append([]string{}, addrs...), network, network.ID(), string(dht.Prefix(network.ID()))}
}

// Identity describes the node. Its most useful address comes first.
func (n *Node) Identity() Identity {
	return NewIdentity(n.agent, n.rules.Network, p2p.Format(peer.AddrInfo{ID: n.host.ID(), Addrs: p2p.Addrs(n.host)}))
}

// A Peer is a node that this one is connected to, or should be.
type Peer struct {
	Agent string `json:"agent"`
	Addr  string `json:"addr,omitempty"`
	// Dialable is false for a peer that only dials in. It is unset until known.
	Dialable *bool  `json:"dialable,omitempty"`
	Error    string `json:"error,omitempty"`
}

// Peers is the node's place in the network.
type Peers struct {
	// Ready says that the node has tried its peers.
	Ready     bool   `json:"ready"`
	Peers     []Peer `json:"peers"`
	Unreached []Peer `json:"unreached"`
}

// Peers lists the connected peers, and the configured ones that are not.
func (n *Node) Peers() Peers {
	peers := Peers{Ready: isClosed(n.ready), Peers: []Peer{}, Unreached: []Peer{}}
	for _, p := range n.dht.Peers() {
		if conns := n.host.Network().ConnsToPeer(p); len(conns) > 0 {
			entry := Peer{Agent: p.String(), Addr: conns[0].RemoteMultiaddr().String()}
			if dialable, known := n.dht.Dialable(p); known {
				entry.Dialable = &dialable
			}
			peers.Peers = append(peers.Peers, entry)
		}
	}
	for p, err := range n.dht.Unreached() {
		peers.Unreached = append(peers.Unreached, Peer{Agent: p.String(), Error: err.Error()})
	}
	byAgent := func(a, b Peer) int { return strings.Compare(a.Agent, b.Agent) }
	slices.SortFunc(peers.Peers, byAgent)
	slices.SortFunc(peers.Unreached, byAgent)
	return peers
}

// Status is what a node is doing.
type Status struct {
	Identity
	Condition
	Convenes    bool   `json:"convenes"`
	ChainLength uint64 `json:"chain_length"`
	// CaughtUp says that its chain, and each of its rounds, has been compared
	// with a peer's since it started.
	CaughtUp bool `json:"caught_up"`
	// VerdictsOwed counts the seats that it has still to commit for.
	VerdictsOwed int `json:"verdicts_owed"`
	// Rounds are those in which the node has a part to play, soonest deadline first.
	Rounds []Summary `json:"rounds"`
}

// Status describes the node from what it holds, without asking any peer.
func (n *Node) Status() (Status, error) {
	status := Status{Identity: n.Identity(), Condition: n.Condition(), Convenes: n.convene, CaughtUp: isClosed(n.recovered), Rounds: []Summary{}}
	status.ChainLength, _ = n.source.Head()
	followed, err := n.store.Followed()
	if err != nil {
		return status, err
	}
	for _, request := range followed {
		r := n.rounds.acquire(request)
		err := n.show(found{round: r}, func(_ found, result *harmony.Result) error {
			status.Rounds = append(status.Rounds, summarize(r, result))
			status.CaughtUp = status.CaughtUp && r.me.SyncedAt > 0
			if _, err := r.Join(n.agent, now()); err == nil && r.Standing(n.agent) == harmony.Seated {
				status.VerdictsOwed++
			}
			return nil
		})
		n.rounds.release(r)
		if err != nil {
			return status, err
		}
	}
	slices.SortStableFunc(status.Rounds, func(a, b Summary) int { return cmp.Compare(a.CommitBy, b.CommitBy) })
	return status, nil
}

// OwesVerdict reports whether the node holds a seat, and may still commit.
func (s Summary) OwesVerdict() bool {
	return s.Standing == harmony.Seated && (s.Phase == harmony.PhaseSeating || s.Phase == harmony.PhaseCommitting)
}

// Duty says what the node has still to do in a round.
func (s Summary) Duty() string {
	switch {
	case s.Phase.Ended():
		return "nothing is owed"
	case s.OwesVerdict():
		return fmt.Sprintf("seated: your verdict is due by %s", s.CommitBy)
	case s.Standing == harmony.Seated:
		return "seated, and it is too late for a verdict"
	case s.Standing == harmony.Committed:
		return "verdict sealed: keep this node up, and it reveals by itself"
	case s.Standing == harmony.Outside:
		return audit.Plural(s.FreeSeats, "seat") + " free"
	}
	return string(s.Standing)
}
