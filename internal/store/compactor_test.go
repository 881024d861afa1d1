package store

import (
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

func TestCompactionsWaitForTheStartAndThenKeepUp(t *testing.T) {
	c, ended := newCompactor(), make(chan struct{}, 64)
	options := &pebble.Options{FS: vfs.NewMem(), Logger: pebbleLog{log: quiet}, EventListener: &pebble.EventListener{
		CompactionEnd: func(pebble.CompactionInfo) { ended <- struct{}{} },
	}}
	options.Experimental.CompactionScheduler = c
	db, err := pebble.Open("", options)
	must(t, err)
	defer func() { must(t, db.Close()) }()
	pileUp := func(tables int) {
		for range tables {
			must(t, db.Set([]byte("key"), nil, pebble.NoSync))
			must(t, db.Flush())
		}
	}
	pileUp(8)
	if n := db.Metrics().Compact.Count; n > 0 {
		t.Fatalf("%d compactions ran before the start", n)
	}
	c.start()
	<-ended
	pileUp(30) // which stalls for good at 12, unless they go on
}
