package dht

import "sync/atomic"

type counters struct {
	calls, throttled, taken, refused, offered, handed, upkeep, upkeepBytes atomic.Uint64
}

// Stats count what a node has done since it started.
type Stats struct {
	// Calls are those that it served, and Throttled those of them that had to wait.
	Calls, Throttled uint64
	// Taken and Refused are the items that peers published to it.
	Taken, Refused uint64
	// Offered are the slots that its repair has compared with a holder, and
	// Handed those that it then filled.
	Offered, Handed uint64
	// Upkeep are the pings and offers among the calls, which come with time and not
	// with what is published. UpkeepBytes are theirs and their replies'.
	Upkeep, UpkeepBytes uint64
}

// Stats returns the counts so far.
func (d *DHT) Stats() Stats {
	c := &d.counters
	return Stats{
		c.calls.Load(), c.throttled.Load(), c.taken.Load(), c.refused.Load(),
		c.offered.Load(), c.handed.Load(), c.upkeep.Load(), c.upkeepBytes.Load(),
	}
}
