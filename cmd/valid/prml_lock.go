package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"example.org/valid/internal/fault"
	"example.org/valid/prml"
)

func (c *cli) prmlHashCommand() *cobra.Command {
	return c.command(cobra.Command{
		Use:   "hash FILE",
		Short: "Validate a manifest, and print its hash",
		Args:  cobra.ExactArgs(1),
	}, c.onManifest(func(_ context.Context, _ string, m *prml.Manifest, a answer) ending {
		a["sha256"] = m.HexHash()
		return ending{status: "OK", text: m.HexHash() + "\n"}
	}))
}

func (c *cli) prmlLockCommand() *cobra.Command {
	var replace bool
	cmd := c.command(cobra.Command{
		Use:   "lock FILE",
		Short: "Record a manifest's hash beside it",
		Long: `Validate a manifest, and record its hash in a sidecar file beside it.

Locking again is harmless. If the sidecar holds another hash, it stays as it is
unless you give --replace.`,
		Args: cobra.ExactArgs(1),
	}, c.onManifest(func(_ context.Context, path string, m *prml.Manifest, a answer) ending {
		if err := c.writeLock(path, m, replace); err != nil {
			return badInput(err)
		}
		size, sidecar := len(m.Canonical()), prml.SidecarPath(path)
		a["sha256"], a["canonical_bytes"], a["sidecar"] = m.HexHash(), size, sidecar
		return ending{status: "LOCKED", text: fmt.Sprintf(
			"locked: %s\n  canonical bytes: %d\n  sha256:          %s\n  sidecar:         %s\n", path, size, m.HexHash(), sidecar)}
	}))
	cmd.Flags().BoolVar(&replace, "replace", false, "discard a different lock")
	return cmd
}

// writeLock writes the sidecar of the manifest at path. It discards a different
// lock only if replace is set, by a flag that must be named --replace.
func (c *cli) writeLock(path string, m *prml.Manifest, replace bool) error {
	if err := m.Lockable(); err != nil {
		return fault.Invalid.Errorf("%s: %w", path, err)
	}
	sidecar := prml.SidecarPath(path)
	recorded, err := prml.ReadLock(path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return fault.Invalid.Errorf("%w; make the sidecar readable, or move it away", err)
	case recorded == m.HexHash():
		return nil
	case recorded != "" && !replace:
		return fault.Invalid.Errorf("%s holds a different lock, %.64q.\n"+
			"To amend the claim, restore %s, and lock a copy that has your change, a later created_at, and that hash as prior_hash.\n"+
			"To discard a lock that nobody relies on, give --replace.", sidecar, recorded, path)
	}
	if err := m.WriteLock(path); err != nil {
		return fault.Invalid.Errorf("cannot write %s: %w", sidecar, err)
	}
	if recorded != "" {
		c.note("Replaced the lock %.64q.", recorded)
	}
	return nil
}
