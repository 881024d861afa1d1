// Package daemon runs a node from its directory: the lock, the store, the host,
// the node and its HTTP servers, started and stopped in order.
package daemon

import (
	"errors"
	"io/fs"
	"log/slog"
	"slices"

	"github.com/libp2p/go-libp2p/core/host"

	"example.org/valid/chain"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/node"
	"example.org/valid/internal/nodedir"
	"example.org/valid/internal/store"
	"example.org/valid/p2p"
)

// Options describe one run of a daemon.
type Options struct {
	Dir nodedir.Dir
	// Configure changes the remembered settings. They are saved if the daemon starts.
	Configure func(*nodedir.Settings)
	// NoHTTP leaves the API and the gateway off for this run.
	NoHTTP bool
	Log    *slog.Logger
}

// A Daemon is a running node.
type Daemon struct {
	Node *node.Node
	Host host.Host
	// API and Gateway are URLs, or empty.
	API, Gateway string

	log     *slog.Logger
	closers []func() error
}

// Start runs a node, making its key and store on first start. The node serves
// when Start returns, and tries its peers in the background.
func Start(o Options) (*Daemon, error) {
	d := &Daemon{log: o.Log}
	if err := d.start(o); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func (d *Daemon) start(o Options) error {
	lock, err := o.Dir.Lock()
	if err != nil {
		return err
	}
	d.onClose(lock.Release)
	cfg, err := configure(o)
	if err != nil {
		return err
	}
	key, db, err := d.openState(o.Dir, cfg.Settings)
	if err != nil {
		return err
	}
	if d.Host, err = p2p.NewHost(p2p.Config{Key: key.Private(), Announce: cfg.announce, Allow: cfg.allow}); err != nil {
		return err
	}
	d.onClose(d.Host.Close)
	d.Node, err = node.New(node.Config{
		Key: key, Network: *cfg.Network, Relays: cfg.relays, Store: db, Host: d.Host, Seeds: cfg.seeds, Convene: cfg.Convene, Log: o.Log,
		Caps: node.Caps{Total: cfg.MaxStorage, PerAuthor: cfg.MaxAuthorStorage},
	})
	if err != nil {
		return err
	}
	d.onClose(d.Node.Close)

	ports := &ports{earlier: cfg.Bound, bound: map[string]string{}, log: o.Log}
	if err := d.listen(cfg, ports); err != nil {
		return err
	}
	if o.NoHTTP {
		ports.keepUnused()
	} else if err := d.serveHTTP(o.Dir, cfg, ports); err != nil {
		return err
	}
	cfg.Bound = ports.bound
	if err := o.Dir.SaveSettings(cfg.Settings); err != nil {
		return err
	}
	d.Node.Start()
	return lock.Serve(d.API)
}

// openState makes the key last, so that a key always has its store and network.
func (d *Daemon) openState(dir nodedir.Dir, settings nodedir.Settings) (chain.Key, *store.Store, error) {
	key, err := dir.Key()
	isNew := errors.Is(err, fs.ErrNotExist)
	if err != nil && !isNew {
		return key, nil, err
	}
	if !isNew && !store.Exists(dir.Store()) {
		return key, nil, fault.Invalid.Errorf("%s has a key but no store, and starting its chain afresh would fork it: "+
			"restore %s from a backup, or make a new node in another --dir", dir, dir.Store())
	}
	db, err := store.Open(dir.Store(), d.log)
	if err != nil {
		return key, nil, fault.Invalid.Wrap(err)
	}
	d.onClose(db.Close)
	if isNew {
		if !db.IsEmpty() {
			return key, nil, fault.Invalid.Errorf("%s has a store but no key: restore key.pem from a backup, or make a new node in another --dir", dir)
		}
		if err := dir.SaveSettings(nodedir.Settings{Network: settings.Network}); err != nil {
			return key, nil, err
		}
		key, err = dir.CreateKey()
	}
	return key, db, err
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
