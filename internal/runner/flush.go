package runner

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// parallelFlushes lets the file system put many small files in one commit.
const parallelFlushes = 64

// flushTree calls flush on every file and folder in root.
func flushTree(ctx context.Context, root *os.Root, flush func(*os.File) error) error {
	flushing, ctx := errgroup.WithContext(ctx)
	flushing.SetLimit(parallelFlushes)
	start := func(file *os.File) {
		flushing.Go(func() error { return errors.Join(flush(file), file.Close()) })
	}
	// fs.WalkDir would refuse a name that is not UTF-8.
	var walk func(name string) error
	walk = func(name string) error {
		dir, err := root.Open(name)
		if err != nil {
			return err
		}
		entries, err := dir.ReadDir(-1)
		if err != nil || runtime.GOOS == "windows" { // which cannot flush a folder
			err = errors.Join(err, dir.Close())
		} else {
			start(dir)
		}
		for i := 0; i < len(entries) && err == nil && ctx.Err() == nil; i++ {
			path := filepath.Join(name, entries[i].Name())
			switch kind := entries[i].Type(); {
			case kind.IsDir():
				err = walk(path)
			case kind.IsRegular():
				var file *os.File
				if file, err = root.OpenFile(path, os.O_WRONLY, 0); err == nil {
					start(file)
				}
			}
		}
		return err
	}
	err := walk(".")
	stopped := ctx.Err() // before Wait, which always ends ctx
	return cmp.Or(flushing.Wait(), err, stopped)
}
