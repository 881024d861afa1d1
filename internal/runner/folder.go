package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"example.org/valid/chain"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/nodedir"
)

const (
	stateName   = ".fetch"
	lockPolling = 100 * time.Millisecond
)

// A folder is the place of one fetch, locked against others.
type folder struct {
	path string
	hash chain.Hash
	lock *flock.Flock
}

func (f *folder) deposit() string          { return filepath.Join(f.path, "deposit") }
func (f *folder) state(name string) string { return filepath.Join(f.path, stateName, name) }
func (f *folder) download() string         { return f.state(f.hash.String()) }

// receipt holds the hash of what was unpacked.
func (f *folder) receipt() string { return f.state("unpacked") }

func claimFolder(ctx context.Context, opts Options) (*folder, error) {
	path, err := filepath.Abs(opts.Into)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fault.Invalid.Errorf("%w: choose another folder with --into", err)
	}
	if len(entries) > 0 && !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == stateName }) {
		return nil, fault.Invalid.Errorf("%s holds other files: choose a new or empty folder with --into", path)
	}
	// Validators share machines, and a deposit may be gated.
	if err := os.MkdirAll(filepath.Join(path, stateName), 0o700); err != nil {
		return nil, fault.Invalid.Errorf("%w: choose another folder with --into", err)
	}
	f := &folder{path: path, hash: opts.Hash}
	f.lock = flock.New(f.state("lock"))
	return f, f.acquire(ctx, opts)
}

func (f *folder) acquire(ctx context.Context, opts Options) error {
	locked, err := f.lock.TryLock()
	if err == nil && !locked {
		opts.Notice("Waiting for another fetch into %s.", f.path)
		if opts.LockWait > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, opts.LockWait)
			defer cancel()
		}
		_, err = f.lock.TryLockContext(ctx, lockPolling)
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("another fetch into %s is still at work: repeat the command when it is done", f.path)
	case err != nil:
		return fmt.Errorf("cannot lock %s: %w; choose another folder with --into", f.path, err)
	}
	return nil
}

func (f *folder) release() { _ = f.lock.Close() }

// holdsDeposit reports whether the deposit is unpacked here. Anything else in
// its place is an error.
func (f *folder) holdsDeposit() (bool, error) {
	if _, err := os.Lstat(f.deposit()); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	unpacked, err := os.ReadFile(f.receipt())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if string(unpacked) != f.hash.String() {
		return false, fault.Invalid.Errorf("%s is not this request's deposit: choose another folder with --into", f.deposit())
	}
	return true, nil
}

// fill lets write build the deposit's tree aside, and then moves it into place.
func (f *folder) fill(write func(*os.Root) error) error {
	aside := f.state("unpacking")
	if err := errors.Join(os.RemoveAll(f.receipt()), os.RemoveAll(aside), os.Mkdir(aside, 0o755)); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(aside) }()
	root, err := os.OpenRoot(aside)
	if err != nil {
		return err
	}
	if err := errors.Join(write(root), root.Close()); err != nil {
		return err
	}
	// The receipt comes first, so that no crash leaves a whole tree without one.
	err = nodedir.WriteFile(f.receipt(), func(w io.Writer) error {
		_, err := io.WriteString(w, f.hash.String())
		return err
	})
	if err != nil {
		return err
	}
	if err := os.Rename(aside, f.deposit()); err != nil {
		return errors.Join(err, os.Remove(f.receipt()))
	}
	return nil
}
