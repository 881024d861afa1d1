package main

import (
	"context"

	"github.com/spf13/cobra"

	"example.org/valid/internal/backup"
)

// copied is the answer of the commands that copy a node out or in.
type copied struct {
	backup.Copy
	File      string `json:"file,omitempty"`
	Dir       string `json:"dir,omitempty"`
	Encrypted *bool  `json:"encrypted,omitempty"`
}

func (c *cli) backupCommand() *cobra.Command {
	var encrypt bool
	cmd := c.withPassphrase(cobra.Command{
		Use:   "backup FILE",
		Short: "Save this node, running or stopped, to one file",
		Long: `Save this node, running or stopped, to one file: its key, its settings and its
store, with any sealed verdicts. The file is encrypted if a passphrase is given.`,
	}, func(ctx context.Context, file string, p *passphraseSource) error {
		var passphrase *backup.Passphrase
		if encrypt = encrypt || p.isGiven(); encrypt {
			given, err := p.readNew(ctx)
			if err != nil {
				return err
			}
			passphrase = &given
		}
		ctx, cancel := c.boundedIfAsked(ctx)
		defer cancel()
		done := busy("Backing up")
		saved, err := backup.Write(ctx, c.dir(), file, passphrase)
		if done(); err != nil {
			return err
		}
		if !encrypt {
			c.note("The backup is not encrypted: whoever reads it has this node's key and its sealed verdicts. --encrypt asks for a passphrase.")
		}
		return c.result(copied{Copy: saved, File: file, Encrypted: &encrypt}, func(p *page) { p.line("Backed up %s to %s.", saved.Agent, file) })
	})
	cmd.Flags().BoolVar(&encrypt, "encrypt", false, "encrypt the backup, asking for a passphrase if none is given")
	return cmd
}

func (c *cli) restoreCommand() *cobra.Command {
	return c.withPassphrase(cobra.Command{
		Use:   "restore FILE",
		Short: "Check a backup, and make a node of it in a new --dir",
	}, func(ctx context.Context, file string, p *passphraseSource) error {
		restored, report, err := backup.Restore(ctx, file, c.dir(), p.asker(ctx))
		if err != nil {
			return err
		}
		return c.printInstalled(restored, "Restored", plural(int(report.Chain.Length), "action")+" of its chain")
	})
}

func (c *cli) keyCommand() *cobra.Command {
	return parent("key", "Export or import this node's key, under a passphrase",
		c.withPassphrase(cobra.Command{
			Use: "export FILE", Short: "Save the key, its network and its peers; no verdict goes with them",
		}, func(ctx context.Context, file string, p *passphraseSource) error {
			saved, err := backup.ExportKey(ctx, c.dir(), file, func() (backup.Passphrase, error) { return p.readNew(ctx) })
			if err != nil {
				return err
			}
			return c.result(copied{Copy: saved, File: file}, func(p *page) { p.line("Exported the key of %s to %s.", saved.Agent, file) })
		}),
		c.withPassphrase(cobra.Command{
			Use: "import FILE", Short: "Make a node of an exported key in a new --dir",
		}, func(ctx context.Context, file string, p *passphraseSource) error {
			imported, err := backup.ImportKey(file, c.dir(), p.asker(ctx))
			if err != nil {
				return err
			}
			return c.printInstalled(imported, "Imported", "an empty store")
		}),
	)
}

func (c *cli) printInstalled(node backup.Copy, verb, with string) error {
	defer c.note("Make sure that the original is stopped for good, then run `valid daemon --dir %s`. "+
		"It takes its chain back from its peers, and signs nothing until they have answered.", c.dir())
	return c.result(copied{Copy: node, Dir: string(c.dir())}, func(p *page) {
		p.line("%s %s into %s, on the network %q, with %s.", verb, node.Agent, c.dir(), node.Network, with)
	})
}
