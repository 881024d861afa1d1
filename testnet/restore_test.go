package testnet_test

import (
	"errors"
	"log/slog"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"example.org/valid/internal/api"
	"example.org/valid/internal/backup"
	"example.org/valid/internal/daemon"
	"example.org/valid/internal/node"
	"example.org/valid/internal/nodedir"
	"example.org/valid/internal/store"
	"example.org/valid/testnet"
)

var passphrase = backup.Passphrase{Text: "correct horse", WorkFactor: 4}

// copyOf copies a running node, and returns what moves it to a new directory made from the copy.
func (l *lab) copyOf(n *testnet.Node, keyOnly bool) (restore func()) {
	l.Helper()
	root := l.TempDir()
	file, dir := filepath.Join(root, "copy"), nodedir.Dir(filepath.Join(root, "node"))
	ask := func() (string, error) { return passphrase.Text, nil }
	var err error
	if keyOnly {
		_, err = backup.ExportKey(l.ctx, n.Dir, file, func() (backup.Passphrase, error) { return passphrase, nil })
	} else {
		_, err = backup.Write(l.ctx, n.Dir, file, &passphrase)
	}
	l.must(err)
	return func() {
		l.must(n.Stop())
		if n.Dir = dir; keyOnly {
			_, err = backup.ImportKey(file, dir, ask)
		} else {
			_, _, err = backup.Restore(l.ctx, file, dir, ask)
		}
		l.must(err)
	}
}

// wantSound checks a node's store, and that its chain is whole and of this length.
func (l *lab) wantSound(n *testnet.Node, length uint64) {
	l.Helper()
	report, err := n.CheckStore(l.ctx)
	l.must(errors.Join(err, report.Err()))
	if own := report.Chain; own.Length != length || own.Fork+own.Gap != "" {
		l.Fatalf("the chain is %+v, want %d actions", own, length)
	}
}

func through(n *testnet.Node) func(*nodedir.Settings) {
	return func(s *nodedir.Settings) { s.Listen, s.Peers = []string{"/ip4/127.0.0.1/tcp/0"}, []string{n.Addr} }
}

func TestARestoredNodeWaitsForItsHoldersAndNotForANewcomer(t *testing.T) {
	for name, keyOnly := range map[string]bool{"from a backup": false, "from its key": true} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t, 3)
			researcher, validator, other := l.Nodes[0], l.Nodes[2], l.Nodes[1]
			l.submit(validator, submission(3))
			restore := l.copyOf(validator, keyOnly)
			request := l.submit(researcher, submission(2)).Request
			l.commit(validator, request, R)
			l.settle()
			restore()
			l.must(errors.Join(researcher.Stop(), other.Stop()))

			newcomer := l.add(func(s *nodedir.Settings) { s.Peers = nil })
			for range 2 {
				l.must(validator.Start(l.ctx, through(newcomer)))
				_, err := validator.Submit(l.ctx, submission(1))
				l.wantError(err, "0 of the 2 peers that the copy knew")
				l.must(validator.Stop())
			}
			l.must(researcher.Start(l.ctx, nil))
			l.must(validator.Start(l.ctx, through(researcher)))
			_, err := validator.Submit(l.ctx, submission(1))
			l.wantError(err, "1 of the 2 peers that the copy knew")

			// It needs no restart once the last of them is back.
			l.must(other.Start(l.ctx, through(validator)))
			for errors.Is(validator.Daemon.Node.Barred(), node.ErrRestored) {
				_, err := validator.Chain(l.ctx, "", "")
				l.must(err)
			}
			_, err = validator.Commit(l.ctx, api.Commit{Request: request.String(), Outcome: "Reproduced"})
			l.wantError(err, "a second commitment would be cheating")
			l.submit(validator, submission(1))
			l.wantSound(validator, 4)
			if status, err := validator.Status(l.ctx); err != nil || len(status.Rounds) != 3 {
				t.Errorf("its rounds are %+v, %v", status.Rounds, err)
			}
		})
	}
}

func TestAVerdictSealedBeforeTheBackupIsRevealedAfterTheRestore(t *testing.T) {
	l := newLab(t, 3)
	request := l.submit(l.Nodes[0], submission(2)).Request
	l.commit(l.Nodes[2], request, F)
	l.copyOf(l.Nodes[2], false)()
	l.commit(l.Nodes[1], request, F)
	l.must(l.Nodes[2].Start(l.ctx, nil))
	l.agreed(request, l.Nodes...)
	l.wantSound(l.Nodes[0], 3)
	l.wantSound(l.Nodes[2], 4)
}

func TestAFailedDiskSignsNothingMoreAndARestartDoesNotFork(t *testing.T) {
	for name, kind := range map[string]errorfs.OpKind{"lost": errorfs.OpFileWrite, "kept": errorfs.OpFileSyncData} {
		t.Run("the write is "+name, func(t *testing.T) {
			l := newLab(t, 2)
			validator := l.Nodes[1]
			request := l.submit(l.Nodes[0], submission(1)).Request
			l.join(validator, request)
			l.must(validator.Stop())

			fault := &errorfs.Toggle{Injector: errorfs.InjectorFunc(func(op errorfs.Op) error {
				if op.Kind == kind && strings.HasSuffix(op.Path, ".log") {
					return syscall.ENOSPC
				}
				return nil
			})}
			d, err := daemon.Start(daemon.Options{Dir: validator.Dir, Log: slog.New(slog.DiscardHandler), Disk: errorfs.Wrap(vfs.Default, fault)})
			l.must(err)
			l.must(d.Node.CatchUp(l.ctx))
			validator.Client, err = api.Open(validator.Dir)
			l.must(err)
			fault.On()
			_, err = validator.Commit(l.ctx, api.Commit{Request: request.String(), Outcome: "Reproduced"})
			l.wantError(err, "free some space")
			fault.Off()
			_, err = validator.Submit(l.ctx, submission(2))
			l.wantError(err, "free some space")
			if view, err := l.Nodes[0].Round(l.ctx, request); err != nil || len(view.Commitments) != 0 {
				t.Errorf("a peer sees %+v, %v", view.Commitments, err)
			}
			if err := d.Close(); !errors.Is(err, store.ErrFailed) {
				t.Errorf("it ended with %v", err)
			}

			l.must(validator.Start(l.ctx, nil))
			l.commit(validator, request, R)
			l.agreed(request, l.Nodes...)
			l.wantSound(validator, 4)
		})
	}
}
