package nodedir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"

	"example.org/valid/internal/fault"
)

const (
	lockFile = "lock"
	// holderFile is apart from lockFile since Windows bars reading a locked file.
	holderFile = "lock.json"
)

// A Holder is the process that has a directory's lock.
type Holder struct {
	PID   int       `json:"pid"`
	Host  string    `json:"host"`
	Since time.Time `json:"since"`
	// API is the daemon's URL, once it serves.
	API string `json:"api,omitempty"`
}

func (h Holder) String() string {
	return fmt.Sprintf("process %d on %s, since %s", h.PID, h.Host, h.Since.Format(time.RFC3339))
}

// A Lock gives one process the use of a directory. The system frees it when the
// process dies, so it is never stale.
type Lock struct {
	dir    Dir
	file   *flock.Flock
	holder Holder
}

// Lock makes the directory if need be, and takes its lock.
func (d Dir) Lock() (*Lock, error) {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return nil, fault.Invalid.Errorf("cannot make the node's directory: %w", err)
	}
	if err := d.checkUnshared(); err != nil {
		return nil, err
	}
	// Daemon holds the lock for an instant to see whether anyone else does.
	ctx, cancel := context.WithTimeout(context.Background(), 250*time.Millisecond)
	defer cancel()
	l := &Lock{dir: d, file: flock.New(d.path(lockFile))}
	if _, err := l.file.TryLockContext(ctx, 10*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		if release, err := d.Pin(); err == nil {
			return nil, errors.Join(fmt.Errorf("%s is being backed up or checked: try again when that has ended", d), release())
		}
		return nil, d.lockedError()
	} else if err != nil {
		return nil, fmt.Errorf("locking %s: %w", d, err)
	}
	host, _ := os.Hostname()
	l.holder = Holder{PID: os.Getpid(), Host: host, Since: time.Now().UTC()}
	if err := l.Serve(""); err != nil {
		return nil, errors.Join(err, l.Release())
	}
	return l, nil
}

func (d Dir) lockedError() error {
	var holder Holder
	_ = d.readJSON(holderFile, &holder) // the refusal stands even without a name
	return fault.Invalid.Errorf("%s is locked by %s: stop that daemon, or choose another --dir", d, holder)
}

// Pin keeps a stopped node stopped until release, so that its files can be
// read. It writes nothing, so it works on a full disk.
func (d Dir) Pin() (release func() error, err error) {
	file := flock.New(d.path(lockFile))
	if free, err := file.TryRLock(); err != nil {
		return nil, fmt.Errorf("locking %s: %w", d, err)
	} else if !free {
		return nil, d.lockedError()
	}
	return file.Unlock, nil
}

// Serve tells commands where the holder's API is.
func (l *Lock) Serve(api string) error {
	l.holder.API = api
	return l.dir.writeJSON(holderFile, l.holder)
}

// Release frees the directory.
func (l *Lock) Release() error {
	return errors.Join(os.RemoveAll(l.dir.path(holderFile)), l.file.Unlock())
}

// ErrNoDaemon means that no daemon serves a directory.
var ErrNoDaemon = errors.New("no daemon is running")

// Daemon returns the URL of the daemon that serves the directory now. It never
// gives the address of a dead one, whose port another user may have taken to
// collect the token and the verdicts.
func (d Dir) Daemon() (string, error) {
	file := flock.New(d.path(lockFile), flock.SetFlag(os.O_RDONLY))
	free, err := file.TryRLock()
	if free || errors.Is(err, fs.ErrNotExist) {
		_ = file.Unlock()
		return "", fmt.Errorf("%w in %s: start one with `valid daemon --dir %[2]s`", ErrNoDaemon, d)
	}
	if err != nil {
		return "", err
	}
	var holder Holder
	if err := d.readJSON(holderFile, &holder); err != nil || holder.API == "" {
		return "", fmt.Errorf("%w in %s yet: it is starting, or was run with --once", ErrNoDaemon, d)
	}
	if host, _ := os.Hostname(); host != holder.Host {
		return "", fmt.Errorf("the daemon for %s is %s: run this command there", d, holder)
	}
	return holder.API, nil
}
