package testnet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/moby/sys/atomicwriter"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/nodedir"
)

// MaxProcesses bounds a testnet of daemon processes.
const MaxProcesses = 256

// Processes is a network of daemon processes. One that dies is not restarted.
type Processes struct {
	Nodes []Process `json:"nodes"`
	// Beacon is the URL of the local beacon.
	Beacon string `json:"beacon"`

	beacon   *Beacon
	listing  string
	stop     context.CancelFunc
	children []*Child
}

// Up starts a local beacon, and n daemons of the valid binary exe, in root/node0 and so on, each
// logging to daemon.log in its directory. Once all are ready it writes
// root/network.json, and then root/testnet.json. A root that was used before
// keeps its network, keys and rounds. The daemons run until Close or ctx ends.
func Up(ctx context.Context, exe, root string, n int) (*Processes, error) {
	if n < 1 || n > MaxProcesses {
		return nil, fault.Invalid.Errorf("a testnet takes 1 to %d nodes, not %d", MaxProcesses, n)
	}
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	network, seed, err := networkIn(root)
	if err != nil {
		return nil, err
	}
	p := &Processes{listing: filepath.Join(root, "testnet.json"), beacon: StartBeacon(seed)}
	network.Beacon, p.Beacon = p.beacon.Info, p.beacon.Info.Relays[0]
	ctx, p.stop = context.WithCancel(ctx)
	err = os.RemoveAll(p.listing)
	for i := 0; i < n && err == nil; i++ {
		err = p.start(ctx, exe, filepath.Join(root, fmt.Sprint("node", i)), network)
	}
	if err == nil {
		err = writeJSON(filepath.Join(root, "network.json"), network)
	}
	if err == nil {
		err = writeJSON(p.listing, p)
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// networkIn returns root's network without its beacon, and the beacon's seed.
func networkIn(root string) (network harmony.Network, seed chain.Hash, err error) {
	first := nodedir.Dir(filepath.Join(root, "node0"))
	if _, err := first.Daemon(); err == nil {
		return network, seed, fault.Invalid.Errorf("a testnet is already running in %s: stop it, or choose another --root", root)
	}
	settings, err := first.Settings()
	if err != nil {
		return network, seed, err
	}
	seedFile := filepath.Join(root, "beacon.key")
	if settings.Network == nil {
		seed = newBeaconSeed()
		err = cmp.Or(os.MkdirAll(root, 0o700), atomicwriter.WriteFile(seedFile, []byte(seed.String()), 0o600))
		return NewNetwork(), seed, fault.Invalid.Wrap(err)
	}
	text, err := os.ReadFile(seedFile)
	if err == nil {
		seed, err = chain.ParseHash(string(text))
	}
	if err != nil {
		err = fault.Invalid.Errorf("the testnet's beacon cannot be started again (%w): choose another --root", err)
	}
	return *settings.Network, seed, err
}

func (p *Processes) start(ctx context.Context, exe, dir string, network harmony.Network) error {
	flags, err := LoopbackFlags(network)
	if err != nil {
		return err
	}
	if len(p.Nodes) > 0 {
		flags = append(flags, "--peer", p.Nodes[0].Addr)
	}
	child, err := StartChild(ctx, exe, dir, append(flags, "--open-submissions")...)
	if err != nil {
		return err
	}
	p.children = append(p.children, child)
	process, err := child.Ready()
	if err == nil {
		p.Nodes = append(p.Nodes, process)
	}
	return err
}

// LoopbackFlags put a daemon on a network, and keep it to this machine.
func LoopbackFlags(network harmony.Network) ([]string, error) {
	definition, err := json.Marshal(network)
	return []string{"--network", string(definition), "--listen", loopbackTCP}, err
}

// Close stops the daemons, and removes testnet.json. Their directories stay.
func (p *Processes) Close() error {
	p.stop()
	for _, child := range p.children {
		_ = child.Stop() // the user may have killed it
	}
	p.beacon.Close()
	return os.RemoveAll(p.listing)
}

func writeJSON(path string, v any) error {
	data, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return err
	}
	return atomicwriter.WriteFile(path, append(data, '\n'), 0o644)
}
