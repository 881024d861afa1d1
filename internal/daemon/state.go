package daemon

import (
	"cmp"
	"errors"
	"io/fs"

	"github.com/cockroachdb/pebble/v2/vfs"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/node"
	"example.org/valid/internal/nodedir"
	"example.org/valid/internal/store"
)

// openState makes the key last, so that a key always has its store and network.
func (d *Daemon) openState(o Options, network *harmony.Network) (key chain.Key, err error) {
	dir := o.Dir
	mended, err := dir.MakePrivate()
	if err = cmp.Or(err, dir.CheckInstalled()); err != nil {
		return key, err
	}
	key, err = dir.Key()
	isNew := errors.Is(err, fs.ErrNotExist)
	if err != nil && !isNew {
		return key, err
	}
	if !isNew && len(mended) > 0 {
		d.Log.Warn("other users had access to the node's files, and now have none", "paths", mended[:min(len(mended), 8)])
	}
	if !isNew && !store.Exists(dir.Store()) {
		return key, fault.Invalid.Errorf("%s has a key but no store, and starting its chain afresh would fork it: "+
			"`valid restore` a backup into a new --dir, or `valid key export` here and `valid key import` there", dir)
	}
	if d.Store, err = store.OpenOn(cmp.Or(o.Disk, vfs.Default), dir.Store(), d.Log); err != nil {
		return key, err
	}
	d.onClose(d.Store.Close)
	if !isNew {
		return key, nil
	}
	if !d.Store.IsEmpty() {
		return key, fault.Invalid.Errorf("%s has a store but no key: put key.pem back, or `valid restore` a backup into a new --dir", dir)
	}
	settings, err := dir.Settings()
	if settings.Network = network; err == nil {
		err = dir.SaveSettings(settings)
	}
	if err != nil {
		return key, err
	}
	key = chain.NewKey()
	return key, dir.SaveKey(key)
}

func restoredFrom(dir nodedir.Dir) (*node.Restored, error) {
	mark, err := dir.Restored()
	if mark == nil {
		return nil, err
	}
	return &node.Restored{Length: mark.Length, Peers: mark.Peers, Clear: dir.ClearRestored}, nil
}
