package scenario

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"

	"example.org/valid/harmony"
	"example.org/valid/internal/nodedir"
	"example.org/valid/testnet"
)

// A process is a node that runs as a daemon of the valid binary.
type process struct {
	member
	dir string
	// addr ends in /p2p/ID.
	addr  string
	child *testnet.Child
}

// A fleet is a scenario's processes.
type fleet struct {
	env       Env
	processes []*process
	// These are set by growOnNewNetwork.
	network harmony.Network
	beacon  *testnet.Beacon
}

// add starts a daemon, and waits until it is ready.
func (f *fleet) add(ctx context.Context, name string, flags ...string) (*process, error) {
	p := &process{dir: filepath.Join(f.env.Root, name)}
	var err error
	if p.child, err = testnet.StartChild(ctx, f.env.Exe, p.dir, flags...); err != nil {
		return nil, err
	}
	f.processes = append(f.processes, p)
	ready, err := p.child.Ready()
	p.member, p.addr = memberAt(nodedir.Dir(p.dir), ready.Agent), ready.Addr
	return p, err
}

// grow adds n daemons on loopback, which join through the first.
func (f *fleet) grow(ctx context.Context, network harmony.Network, n int) error {
	for range n {
		flags, err := testnet.LoopbackFlags(network)
		if err != nil {
			return err
		}
		if len(f.processes) > 0 {
			flags = append(flags, "--peer", f.processes[0].addr)
		}
		if _, err := f.add(ctx, fmt.Sprint("node", len(f.processes)), flags...); err != nil {
			return err
		}
	}
	return nil
}

// growOnNewNetwork is grow on a network of the fleet's own, with a local beacon.
func (f *fleet) growOnNewNetwork(ctx context.Context, n int) error {
	f.network, f.beacon = testnet.NewNetwork(), testnet.StartBeacon(randomHash())
	f.network.Beacon = f.beacon.Info
	return f.grow(ctx, f.network, n)
}

// restart runs a process that has ended again, from its directory alone. It
// does not wait for it to be ready.
func (f *fleet) restart(ctx context.Context, p *process) error {
	child, err := testnet.StartChild(ctx, f.env.Exe, p.dir)
	if err == nil {
		p.child = child
	}
	return err
}

func (f *fleet) members() []member {
	members := make([]member, len(f.processes))
	for i, p := range f.processes {
		members[i] = p.member
	}
	return members
}

// stop ends every daemon and any beacon, and adds to err the daemons that did not end cleanly.
func (f *fleet) stop(err *error) {
	errs := make([]error, len(f.processes))
	var stopping sync.WaitGroup
	for i, p := range f.processes {
		stopping.Go(func() { errs[i] = p.child.Stop() })
	}
	stopping.Wait()
	if f.beacon != nil {
		f.beacon.Close()
	}
	*err = errors.Join(*err, errors.Join(errs...))
}
