// Package backup copies a node out of its directory and into a new one: whole,
// as a backup, or by its key alone, as an export.
package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/nodedir"
	"example.org/valid/internal/store"
)

// A Store is a node's store, reached through its daemon or in its directory.
type Store interface {
	PackStore(ctx context.Context, w io.Writer) error
	CheckStore(ctx context.Context) (store.Report, error)
	KnownPeers(ctx context.Context) ([]string, error)
}

// WithStore calls use with the store of the node in dir, running or not. A
// stopped node cannot start meanwhile.
func WithStore(dir nodedir.Dir, use func(Store) error) error {
	client, err := api.Open(dir)
	if err == nil {
		return use(client)
	}
	if !errors.Is(err, nodedir.ErrNoDaemon) {
		return err
	}
	if err := store.CheckFormat(dir.Store()); err != nil {
		return err
	}
	who, err := identify(dir)
	if err != nil {
		return err
	}
	if !store.Exists(dir.Store()) {
		return fault.Tampered.Errorf("%s has a key but no store. %s", dir, store.Remedy)
	}
	release, err := dir.Pin()
	if err != nil {
		return err
	}
	return errors.Join(use(stopped{dir, who}), release())
}

// An identity is what a node is without its store.
type identity struct {
	key      chain.Key
	settings nodedir.Settings
}

func (who identity) network() harmony.Network { return *who.settings.Network }

func identify(dir nodedir.Dir) (who identity, err error) {
	if who.key, err = dir.Key(); errors.Is(err, fs.ErrNotExist) {
		return who, fault.Invalid.Errorf("%s holds no node: name one with --dir", dir)
	} else if err != nil {
		return who, err
	}
	if who.settings, err = dir.Settings(); err == nil && who.settings.Network == nil {
		who.settings.Network = new(harmony.DefaultNetwork())
	}
	return who, err
}

type stopped struct {
	dir nodedir.Dir
	identity
}

func (s stopped) PackStore(_ context.Context, w io.Writer) error { return store.Pack(w, s.dir.Store()) }

func (s stopped) CheckStore(ctx context.Context) (store.Report, error) {
	return store.Check(ctx, s.dir.Store(), s.network(), s.key.Agent())
}

func (s stopped) KnownPeers(context.Context) ([]string, error) {
	db, err := store.OpenReadOnly(s.dir.Store())
	if err != nil {
		return nil, err
	}
	peers, err := db.Peers()
	return peers, errors.Join(err, db.Close())
}

// A Copy says whose backup or export was written or read.
type Copy struct {
	Agent   chain.Agent `json:"agent"`
	Network string      `json:"network"`
}

func (who identity) describe() Copy { return Copy{who.key.Agent(), who.network().Name} }

// writeFile is nodedir.WriteFile, with the file's own errors said as such.
func writeFile(path string, fill func(io.Writer) error) error {
	err := nodedir.WriteFile(path, fill)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		err = fault.Invalid.Wrap(err)
	}
	if err != nil {
		return fmt.Errorf("%s was not written: %w", path, err)
	}
	return nil
}
