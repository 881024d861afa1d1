// Package daemon runs a node from its directory: the lock, the store, the host,
// the node and its HTTP servers, started and stopped in order.
package daemon

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/libp2p/go-libp2p"
	"github.com/libp2p/go-libp2p/core/host"

	"example.org/valid/internal/node"
	"example.org/valid/internal/nodedir"
	"example.org/valid/internal/store"
	"example.org/valid/p2p"
)

// Options describe one run of a daemon.
type Options struct {
	Dir nodedir.Dir
	// Environment changes the remembered settings for this run alone.
	Environment func(*nodedir.Settings)
	// Configure changes them after that, and is called again for the copy that
	// is saved if the daemon starts.
	Configure func(*nodedir.Settings)
	// NoHTTP leaves the API and the gateway off for this run.
	NoHTTP bool
	// SignAnyway lets a restored node sign without an answer from its chain's holders.
	SignAnyway bool
	// Log takes the log. If it is nil, LogTo does, at the settings' level and in their format.
	Log   *slog.Logger
	LogTo io.Writer
	// Disk, if set, stands between the store and the file system, to inject faults.
	Disk vfs.FS
	// Wire, if set, stands in for the transports, to count or delay what they carry.
	Wire libp2p.Option
}

// A Daemon is a running node. Once its Store has Failed, all that is left is to close it.
type Daemon struct {
	Node  *node.Node
	Host  host.Host
	Store *store.Store
	Log   *slog.Logger
	// API and Gateway are URLs, or empty.
	API, Gateway string

	closers []func() error
}

// Start runs a node, making its key and store on first start. The node serves
// when Start returns, and tries its peers in the background.
func Start(o Options) (*Daemon, error) {
	d := &Daemon{Log: o.Log}
	if err := d.start(o); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func (d *Daemon) start(o Options) error {
	// A later release's directory is refused before even its lock is touched.
	if err := store.CheckFormat(o.Dir.Store()); err != nil {
		return err
	}
	lock, err := o.Dir.Lock()
	if err != nil {
		return err
	}
	d.onClose(lock.Release)
	cfg, err := configure(o)
	if err != nil {
		return err
	}
	if d.Log == nil {
		d.Log = cfg.logger(o.LogTo)
	}
	key, err := d.openState(o, cfg.Network)
	if err != nil {
		return err
	}
	restored, err := restoredFrom(o.Dir)
	if err != nil {
		return err
	}
	if d.Host, err = p2p.NewHost(p2p.Config{Key: key.Private(), Announce: cfg.announce, Allow: cfg.allow, Wire: o.Wire}); err != nil {
		return err
	}
	d.onClose(d.Host.Close)
	d.Node, err = node.New(node.Config{
		Key: key, Network: *cfg.Network, Relays: cfg.relays, Store: d.Store, Host: d.Host, Wire: o.Wire, Seeds: cfg.seeds, Convene: cfg.Convene, Log: d.Log,
		Restored: restored,
		Caps:     node.Caps{Total: uint64(cfg.MaxStorage), PerAuthor: uint64(cfg.MaxAuthorStorage)},
	})
	if err != nil {
		return store.Explain(err)
	}
	d.onClose(d.Node.Close)

	ports := &ports{earlier: cfg.Bound, bound: map[string]string{}, log: d.Log}
	if err := d.listen(cfg, ports); err != nil {
		return err
	}
	if o.NoHTTP {
		ports.keepUnused()
	} else if err := d.serveHTTP(o.Dir, cfg, ports); err != nil {
		return err
	}
	cfg.remembered.Bound = ports.bound
	if err := o.Dir.SaveSettings(cfg.remembered); err != nil {
		return err
	}
	if o.SignAnyway && restored != nil {
		d.Log.Warn("signing without an answer from the chain's holders, as --sign-anyway asks")
		if err := d.Node.EndProbation(); err != nil {
			return err
		}
	}
	d.Node.Start()
	return lock.Serve(d.API)
}

// UntilFailure returns a context that also ends when the store fails.
func (d *Daemon) UntilFailure(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		select {
		case <-d.Store.Failed():
			d.Log.Error("the store has failed", "error", d.Store.Failure())
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}

func (d *Daemon) onClose(closer func() error) { d.closers = append(d.closers, closer) }

// Close stops the daemon and frees its directory.
func (d *Daemon) Close() (err error) {
	for _, closer := range slices.Backward(d.closers) {
		err = errors.Join(err, closer())
	}
	d.closers = nil
	return err
}
