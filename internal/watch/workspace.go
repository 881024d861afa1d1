package watch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/moby/sys/atomicwriter"

	"example.org/valid/chain"
	"example.org/valid/internal/fault"
)

// A workspace has a folder for the request in hand, and marks that outlive a
// crash to say which seats are the watcher's. It is named for its agent, so that
// nothing in it is another node's, or fetched by hand.
type workspace struct {
	path  string
	agent chain.Agent
	lock  *flock.Flock
}

func openWorkspace(into string, agent chain.Agent) (*workspace, error) {
	path, err := filepath.Abs(filepath.Join(into, "watch-"+agent.String()))
	if err == nil {
		err = os.MkdirAll(path, 0o700)
	}
	if err != nil {
		return nil, fault.Invalid.Errorf("%w: choose another folder with --into", err)
	}
	s := &workspace{path, agent, flock.New(filepath.Join(path, "lock"))}
	if locked, err := s.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w; choose another folder with --into", path, err)
	} else if !locked {
		return nil, fault.Invalid.Errorf("another `valid watch` works in %s: stop it first", path)
	}
	return s, nil
}

func (s *workspace) close() { _ = s.lock.Close() }

func (s *workspace) folder(request chain.CID) string { return filepath.Join(s.path, request.String()) }

// A mark is a file that says how far a request has come.
type mark string

const (
	// offered is set before an offer is made, which may bring a seat.
	offered mark = ".offered"
	// started is set once work has begun in a seat. It is never begun twice,
	// since it may be what brought the machine down.
	started mark = ".started"
)

func (s *workspace) set(request chain.CID, m mark) error {
	return atomicwriter.WriteFile(s.folder(request)+string(m), nil, 0o600)
}

func (s *workspace) has(request chain.CID, m mark) bool {
	_, err := os.Lstat(s.folder(request) + string(m))
	return !errors.Is(err, fs.ErrNotExist)
}

// requests lists those that have a folder or a mark.
func (s *workspace) requests() (requests []chain.CID, err error) {
	entries, err := os.ReadDir(s.path)
	for _, entry := range entries {
		name, _, _ := strings.Cut(entry.Name(), ".")
		if request, err := chain.ParseCID(name); err == nil {
			requests = append(requests, request)
		}
	}
	return slices.Compact(requests), err
}

// forget removes all trace of a request.
func (s *workspace) forget(request chain.CID) error {
	// The marks go first, so that a folder which will not go is settled only once.
	_ = os.Remove(s.folder(request) + string(offered))
	_ = os.Remove(s.folder(request) + string(started))
	return s.clear(request)
}

// clear removes a request's deposit and results.
func (s *workspace) clear(request chain.CID) error {
	// Build tools leave folders read-only. RemoveAll reports any that stay so.
	_ = filepath.WalkDir(s.folder(request), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	if err := os.RemoveAll(s.folder(request)); err != nil {
		return fmt.Errorf("no request is taken until you delete %s: %w", s.folder(request), err)
	}
	return nil
}

// keepFailure replaces the last failed run's output.
func (s *workspace) keepFailure(output []byte) (path string, err error) {
	path = filepath.Join(s.path, "last-failure.log")
	return path, os.WriteFile(path, output, 0o600)
}

const tailSize = 64 << 10

// A tail keeps the end of what is written to it.
type tail struct{ kept []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	t.kept = t.kept[max(0, len(t.kept)-tailSize):]
	return len(p), nil
}
