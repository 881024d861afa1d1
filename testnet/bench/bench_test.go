package bench

import (
	"io"
	"testing"
	"time"
)

func TestBothSystemsPlayRounds(t *testing.T) {
	const rtt = 4 * time.Millisecond
	result, err := Run(t.Context(), Options{Nodes: 5, RTT: rtt, Each: 20 * time.Millisecond})
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range []Figures{result.Valid, *result.Baseline} {
		// No round can take less than three trips there and back.
		if f.P50 < 3*rtt.Seconds()*1000 || f.P99 < f.P50 || f.Rate <= 0 || f.Messages < 8 || f.Bytes < 8*valueSize {
			t.Errorf("these figures cannot be those of rounds: %+v", f)
		}
	}
}

func TestNodesStartWithTheirStoredRounds(t *testing.T) {
	o, d := Options{Nodes: 2, Stored: 20, Progress: io.Discard}, &daemons{root: t.TempDir()}
	err := d.launch(t.Context(), o, newWire(o))
	defer func() { _ = d.close() }()
	if err != nil {
		t.Fatal(err)
	}
	for i := range o.Nodes {
		if stored := d.node(i).Condition().StoredBytes; stored < 20*10_000 {
			t.Errorf("node %d has %d bytes", i, stored)
		}
	}
}
