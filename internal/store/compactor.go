package store

import (
	"sync"

	"github.com/cockroachdb/pebble/v2"
)

// A compactor schedules Pebble's compactions, one at a time, from when it is
// started. With Pebble's own scheduler, Open waits seconds for any that is due.
type compactor struct {
	db              pebble.DBForCompaction
	due, done, stop chan struct{}
	running         sync.WaitGroup
}

func newCompactor() *compactor {
	return &compactor{due: make(chan struct{}, 1), done: make(chan struct{}, 1), stop: make(chan struct{})}
}

func (c *compactor) start() {
	c.running.Go(func() {
		for c.await(c.due) {
			for c.begin() {
				if !c.await(c.done) {
					return
				}
			}
		}
	})
}

func (c *compactor) begin() bool {
	waiting, _ := c.db.GetWaitingCompaction()
	return waiting && c.db.Schedule(c)
}

func (c *compactor) await(event <-chan struct{}) bool {
	select {
	case <-event:
		return true
	case <-c.stop:
		return false
	}
}

// These make it a pebble.CompactionScheduler.

func (c *compactor) Register(_ int, db pebble.DBForCompaction) { c.db = db }
func (*compactor) UpdateGetAllowedWithoutPermission()          {}

func (c *compactor) Unregister() {
	close(c.stop)
	c.running.Wait()
}

func (c *compactor) TrySchedule() (bool, pebble.CompactionGrantHandle) {
	select {
	case c.due <- struct{}{}:
	default:
	}
	return false, nil
}

// These make it a pebble.CompactionGrantHandle.

func (c *compactor) Done()                                           { c.done <- struct{}{} }
func (*compactor) Started()                                          {}
func (*compactor) MeasureCPU(pebble.CompactionGoroutineKind)         {}
func (*compactor) CumulativeStats(pebble.CompactionGrantHandleStats) {}
