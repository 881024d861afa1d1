package testnet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/moby/sys/atomicwriter"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/nodedir"
)

// MaxProcesses bounds a testnet of daemon processes.
const MaxProcesses = 256

// stopTimeout is how long a daemon gets to stop before it is killed.
const stopTimeout = 10 * time.Second

// A Process is one daemon of a testnet, as testnet.json lists it.
type Process struct {
	Dir   string      `json:"dir"`
	Agent chain.Agent `json:"agent"`
	Addr  string      `json:"addr"`
	API   string      `json:"api"`
	PID   int         `json:"pid"`
}

// Processes is a network of daemon processes. One that dies is not restarted.
type Processes struct {
	Nodes []Process `json:"nodes"`
	// Beacon is the URL of the local beacon.
	Beacon string `json:"beacon"`

	beacon  *Beacon
	listing string
	stop    context.CancelFunc
	running sync.WaitGroup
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
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fault.Invalid.Wrap(err)
	}
	log, err := os.OpenFile(filepath.Join(dir, "daemon.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	definition, err := json.Marshal(network)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, exe, "daemon", "--json", "--dir", dir,
		"--network", string(definition), "--listen", loopbackTCP, "--open-submissions")
	if len(p.Nodes) > 0 {
		cmd.Args = append(cmd.Args, "--peer", p.Nodes[0].Addr)
	}
	cmd.Stderr, cmd.WaitDelay, cmd.SysProcAttr = log, stopTimeout, diesWithParent()
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}

	// The daemon prints one JSON value, when it is ready or has failed.
	var ready struct {
		Agent chain.Agent
		Addrs []string
		API   string
	}
	err = json.NewDecoder(stdout).Decode(&ready)
	p.running.Go(func() { _ = cmd.Wait() })
	if err != nil || len(ready.Addrs) == 0 {
		return fmt.Errorf("the daemon in %s did not start: see %s", dir, log.Name())
	}
	p.Nodes = append(p.Nodes, Process{dir, ready.Agent, ready.Addrs[0], ready.API, cmd.Process.Pid})
	return nil
}

// Close stops the daemons, and removes testnet.json. Their directories stay.
func (p *Processes) Close() error {
	p.stop()
	p.running.Wait()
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
