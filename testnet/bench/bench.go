// Package bench times three-validator rounds on real nodes in one process, and
// beside them the textbook round on stock go-libp2p-kad-dht.
package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"example.org/valid/internal/fault"
)

const (
	seats = 3
	// MaxNodes is about what one process can join together.
	MaxNodes = 500
)

// Options describe one run.
type Options struct {
	Nodes int
	// Cast is how many of the nodes take turns as researchers and validators.
	// The rest only hold and relay. Zero means all.
	Cast int
	// RTT, if set, puts the nodes on a simulated network with that round trip.
	RTT time.Duration
	// Stored is how many rounds each node holds beforehand. If it is set, the
	// baseline is nodes that hold none.
	Stored int
	// Each is how long each measurement lasts.
	Each time.Duration
	// NoBaseline leaves the baseline out.
	NoBaseline bool
	// Progress, if set, is told what is being done.
	Progress io.Writer
}

// A Result has both systems' figures from one run.
type Result struct {
	Nodes     int      `json:"nodes"`
	Transport string   `json:"transport"`
	Valid     Figures  `json:"valid"`
	Baseline  *Figures `json:"baseline,omitempty"`
}

// Run measures one system and then the other, each on a network of its own.
func Run(ctx context.Context, o Options) (result Result, err error) {
	o.Cast, o.Progress = cmp.Or(o.Cast, o.Nodes), cmp.Or(o.Progress, io.Discard)
	switch {
	case o.Nodes <= seats || o.Nodes > MaxNodes:
		return result, fault.Invalid.Errorf("--nodes takes %d to %d, not %d", seats+1, MaxNodes, o.Nodes)
	case o.Cast <= seats || o.Cast > o.Nodes:
		return result, fault.Invalid.Errorf("--cast takes %d to the number of nodes, not %d", seats+1, o.Cast)
	case o.Each <= 0 || o.RTT < 0 || o.Stored < 0:
		return result, fault.Invalid.Errorf("--each must be above zero, and --rtt and --stored not below it")
	}
	root, err := os.MkdirTemp("", "valid-bench-")
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(root)) }()

	run := func(name string, s system, o Options) (Figures, error) {
		w := newWire(o)
		defer debug.FreeOSMemory()
		defer w.close()
		result.Nodes, result.Transport = o.Nodes, w.name
		o.say("Starting %d nodes of %s, on %s.", o.Nodes, name, w.name)
		var figures Figures
		err := s.start(ctx, o, w)
		if err == nil {
			figures, err = measure(ctx, o, s, w)
		}
		return figures, errors.Join(err, s.close())
	}
	if result.Valid, err = run("valid", &daemons{root: root}, o); err != nil || o.NoBaseline {
		return result, err
	}
	var other system = &textbook{}
	if o.Stored > 0 {
		other, o.Stored = &daemons{root: filepath.Join(root, "empty")}, 0
	}
	baseline, err := run("the baseline", other, o)
	result.Baseline = &baseline
	return result, err
}

func (o Options) say(format string, args ...any) {
	_, _ = fmt.Fprintf(o.Progress, format+"\n", args...)
}
