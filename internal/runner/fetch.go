// Package runner fetches a request's deposit, unpacks it, and runs a validator's
// command on it. The URL and the archive are a stranger's, and are treated so.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"example.org/valid/chain"
	"example.org/valid/internal/fault"
)

// The default limits, which are there to stop a bomb and not a large deposit.
const (
	DefaultMaxDownload = 200e9
	DefaultMaxUnpacked = 500e9
	DefaultMaxEntries  = 5_000_000
	defaultStall       = time.Minute
)

// A Stage is a part of a fetch that takes time.
type Stage string

// The stages.
const (
	Checking    Stage = "Checking"
	Downloading Stage = "Downloading"
	Unpacking   Stage = "Unpacking"
)

// Options say what to fetch, and how. Only URL, Hash and Into are required.
type Options struct {
	URL  string
	Hash chain.Hash
	// Into is the folder, which must be new, empty, or made by an earlier fetch.
	Into string
	// From is a file to use in place of a download.
	From string
	// Header is sent to the URL's own origin, and no other.
	Header       http.Header
	AllowPrivate bool
	// NoUnpack places the deposit as one file even if it is an archive.
	NoUnpack bool

	MaxDownload, MaxUnpacked int64
	MaxEntries               int
	// Stall is how long the server may stay silent.
	Stall time.Duration
	// LockWait is how long to wait for another fetch into the folder. Zero is no limit.
	LockWait time.Duration

	// Progress is told how many of a stage's bytes are done. A total of -1 is unknown.
	Progress func(stage Stage, done, total int64)
	// Notice is told of waits, retries and fresh starts.
	Notice func(format string, args ...any)

	// retryPause is the first pause after a try that brought nothing.
	retryPause time.Duration
	// These are (*os.File).Sync and time.AfterFunc, except in tests.
	flush     func(*os.File) error
	afterFunc func(time.Duration, func()) *time.Timer
}

// A Deposit is a checked deposit on disk.
type Deposit struct {
	// Folder is Options.Into, made absolute. Callers may keep their own files in it.
	Folder string `json:"folder"`
	// Path is the folder within it that holds the deposit's files.
	Path string `json:"path"`
	// Reused says that Path was there already, with any edits made since.
	Reused bool `json:"reused"`
}

// Fetch downloads a deposit, checks its hash, and unpacks it. It carries on from
// wherever an earlier call stopped. A file with another hash is fault.Tampered.
func Fetch(ctx context.Context, opts Options) (Deposit, error) {
	deposit, err := fetch(ctx, opts.withDefaults())
	if err != nil && ctx.Err() != nil {
		return Deposit{}, fault.Unavailable.Errorf("the fetch was interrupted (%w): repeat the command to carry on", ctx.Err())
	}
	return deposit, err
}

func fetch(ctx context.Context, opts Options) (Deposit, error) {
	var source *os.File
	var err error
	if opts.From != "" {
		if source, err = openChecked(ctx, opts); err != nil {
			return Deposit{}, err
		}
		defer func() { _ = source.Close() }()
	}
	dir, err := claimFolder(ctx, opts)
	if err != nil {
		return Deposit{}, err
	}
	defer dir.release()
	deposit := Deposit{Folder: dir.path, Path: dir.deposit()}
	if deposit.Reused, err = dir.holdsDeposit(); err != nil || deposit.Reused {
		return deposit, err
	}
	if source == nil {
		if source, err = download(ctx, newClient(opts), dir.download(), opts); err != nil {
			return Deposit{}, err
		}
		defer func() { _ = source.Close() }()
	}
	return deposit, dir.fill(func(root *os.Root) error {
		if err := unpack(ctx, source, root, opts); err != nil {
			return err
		}
		// A deposit in place is never checked again, so no power cut may leave it short.
		if err := flushTree(ctx, root, opts.flush); err != nil {
			return fmt.Errorf("the deposit cannot be written: %w. Make room, or choose another folder with --into", err)
		}
		return nil
	})
}

// openChecked opens opts.From if it has the hash. It stays open, so that the
// file that is unpacked is the one that was checked.
func openChecked(ctx context.Context, opts Options) (*os.File, error) {
	if info, err := os.Stat(opts.From); err == nil && !info.Mode().IsRegular() {
		return nil, fault.Invalid.Errorf("--from: %s is not a file: give the deposit as it was downloaded", opts.From)
	}
	file, err := os.Open(opts.From)
	if err != nil {
		return nil, fault.Invalid.Errorf("--from: %w", err)
	}
	digest, _, err := digestOf(ctx, file, opts.report(Checking))
	if err == nil && sum(digest) != opts.Hash {
		err = mismatch(opts.From, head(file), sum(digest), opts.Hash)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (o Options) withDefaults() Options {
	o.MaxDownload = cmp.Or(o.MaxDownload, DefaultMaxDownload)
	o.MaxUnpacked = cmp.Or(o.MaxUnpacked, DefaultMaxUnpacked)
	o.MaxEntries = cmp.Or(o.MaxEntries, DefaultMaxEntries)
	o.Stall = cmp.Or(o.Stall, defaultStall)
	o.retryPause = cmp.Or(o.retryPause, time.Second)
	if o.flush == nil {
		o.flush = (*os.File).Sync
	}
	if o.afterFunc == nil {
		o.afterFunc = time.AfterFunc
	}
	if o.Progress == nil {
		o.Progress = func(Stage, int64, int64) {}
	}
	if o.Notice == nil {
		o.Notice = func(string, ...any) {}
	}
	return o
}

func (o Options) report(stage Stage) func(done, total int64) {
	return func(done, total int64) { o.Progress(stage, done, total) }
}
