package main

import (
	"context"
	"errors"
	"io/fs"

	"github.com/spf13/cobra"

	"example.org/valid/chain"
	"example.org/valid/internal/api"
	"example.org/valid/internal/fault"
	"example.org/valid/prml"
)

// lockedManifest reads a manifest that must match the lock beside it.
func (c *cli) lockedManifest(path string) (*prml.Manifest, error) {
	m, err := c.readManifest(path)
	if err != nil {
		return nil, err
	}
	lock, err := prml.ReadLock(path)
	switch hash := chain.Hash(m.Hash()); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fault.Unavailable.Errorf("%s is not locked: run `valid prml lock %[1]s`", path)
	case err != nil:
		return nil, fault.Invalid.Wrap(err)
	case lock != hash.String():
		return nil, fault.Tampered.Errorf("%s has changed since it was locked: its hash is %s, and %s has %.64q. Restore it, or write an amendment",
			path, hash, prml.SidecarPath(path), lock)
	}
	return m, nil
}

func (c *cli) registerCommand() *cobra.Command {
	return c.command(cobra.Command{
		Use:   "register MANIFEST",
		Short: "Publish a claim on your chain, before the run",
		Long: `Publish a manifest and its lock on this node's chain, for good. Do it before the
run. A later request with the same --claim carries the registration.

A manifest with no lock is locked first. Repeating the command is harmless.`,
		Args: cobra.ExactArgs(1),
	}, c.withNode(func(ctx context.Context, client *api.Client, args []string) error {
		path := args[0]
		var m *prml.Manifest
		if _, err := prml.ReadLock(path); errors.Is(err, fs.ErrNotExist) {
			if m, err = c.readManifest(path); err == nil {
				err = c.writeLock(path, m, false)
			}
			if err != nil {
				return err
			}
		} else if m, err = c.lockedManifest(path); err != nil {
			return err
		}
		registered, err := client.Register(ctx, m)
		if err != nil {
			return err
		}
		if registered.Repeated {
			c.note("This lock was registered before, at %s.", registered.Time)
		} else if registered.Acknowledged > 0 {
			c.note("Registered %s, and acknowledged by %s.", m.Bar(), plural(registered.Acknowledged, "peer"))
		}
		c.notes(registered.Notices)
		return c.result(registered, func(p *page) { p.line("%s", registered.Registration) })
	}))
}
