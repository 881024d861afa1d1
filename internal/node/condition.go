package node

import (
	"errors"
	"fmt"
	"time"

	"example.org/valid/dht"
)

const clockCheckInterval = 10 * time.Second

// A Condition is how a node is doing. It is cheap to read.
type Condition struct {
	// Ready says that the node has tried its peers.
	Ready bool `json:"ready"`
	Peers int  `json:"peers"`
	// Reachable says whether a peer can dial the node. It is null until one has tried.
	Reachable *bool `json:"reachable"`
	// Outbox counts the node's actions and records whose copies are not all placed.
	Outbox int `json:"outbox"`
	// Replicated says that it has peers, an empty outbox, and nothing to hand on.
	Replicated bool `json:"replicated"`
	// ClockAheadMS is by how much its clock leads most of its neighbours'.
	ClockAheadMS int64  `json:"clock_ahead_ms"`
	StoredBytes  uint64 `json:"stored_bytes"`
	MaxBytes     uint64 `json:"max_bytes"`
	// Problems are what an operator should mend. A healthy node has none.
	Problems []string `json:"problems"`
}

// Condition asks no peer.
func (n *Node) Condition() Condition {
	c := Condition{
		Ready: isClosed(n.ready), Peers: len(n.dht.Peers()), ClockAheadMS: n.dht.ClockAhead().Milliseconds(),
		StoredBytes: n.store.Size(), MaxBytes: n.caps.Total, Problems: []string{},
	}
	if reachable, known := n.dht.Reachable(); known {
		c.Reachable = &reachable
	}
	var outboxErr, alone, waiting error
	c.Outbox, outboxErr = n.store.OutboxSize()
	c.Replicated = c.Peers > 0 && c.Outbox == 0 && n.dht.Repaired()
	if c.Peers == 0 && n.dht.ExpectsPeers() {
		alone = errors.New("no peer is in reach: `valid peers` says why")
	}
	if waiting = n.Barred(); waiting == nil && !n.maySign() {
		waiting = errors.New("the node has not yet compared its chain with its peers', so it signs nothing")
	}
	for _, problem := range []error{outboxErr, alone, waiting, n.checkClock(), n.nearlyFull()} {
		if problem != nil {
			c.Problems = append(c.Problems, problem.Error())
		}
	}
	return c
}

// Stats count what the node has done for its peers.
func (n *Node) Stats() dht.Stats { return n.dht.Stats() }

// checkClock warns at half the skew, since another node may be as far off the other way.
func (n *Node) checkClock() error {
	ahead, direction := n.dht.ClockAhead(), "ahead of"
	if ahead < 0 {
		ahead, direction = -ahead, "behind"
	}
	if skew := n.rules.Skew.Duration(); ahead > skew/2 {
		return fmt.Errorf("this machine's clock is %s %s most peers', and the network allows %s: set it by NTP", ahead.Round(time.Millisecond), direction, skew)
	}
	return nil
}

// keepWarning logs once when the clock goes wrong or the store fills.
func (n *Node) keepWarning() {
	checks := []func() error{n.checkClock, n.nearlyFull}
	warned := make([]bool, len(checks))
	for {
		select {
		case <-time.After(clockCheckInterval):
		case <-n.ctx.Done():
			return
		}
		for i, check := range checks {
			err := check()
			if err != nil && !warned[i] {
				n.log.Warn(err.Error())
			}
			warned[i] = err != nil
		}
	}
}

// Holds reports whether the node has its copy of a slot.
func (n *Node) Holds(slot dht.Slot) (bool, error) {
	lacks, err := n.store.Lacks(slot)
	return len(lacks) == 0, err
}
