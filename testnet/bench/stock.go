package bench

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"

	"example.org/valid/chain"
	"example.org/valid/internal/nodedir"
	"example.org/valid/testnet/internal/archive"
)

// stock gives every node to come a key, and the same store of old rounds.
func (d *daemons) stock(ctx context.Context, o Options) error {
	source := nodedir.Dir(filepath.Join(d.root, "archive"))
	if _, err := archive.Fill(ctx, source, d.cluster.Network, o.Stored, rand.New(rand.NewPCG(1, 1)), o.Progress); err != nil {
		return err
	}
	files, err := os.ReadDir(source.Store())
	for i := 0; i < o.Nodes && err == nil; i++ {
		dir := d.cluster.Dir(i)
		err = errors.Join(os.MkdirAll(dir.Store(), 0o700), dir.SaveKey(chain.NewKey()))
		for _, file := range files {
			err = errors.Join(err, share(file, source.Store(), dir.Store()))
		}
	}
	return err
}

// share links a table, which never changes, and copies any other file.
func share(file fs.DirEntry, from, to string) error {
	from, to = filepath.Join(from, file.Name()), filepath.Join(to, file.Name())
	if filepath.Ext(from) == ".sst" {
		return os.Link(from, to)
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, data, 0o600)
}
