package runner

import (
	"context"
	"crypto/sha256"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"example.org/valid/internal/fault"
)

func TestRepeatKeepsEdits(t *testing.T) {
	archive := zipOf(file("a", "theirs"))
	opts := served(t, archive, inTurn(t, content(archive)))
	first := wantFile(t, opts, "a", "theirs")
	check(os.WriteFile(filepath.Join(first.Path, "a"), []byte("mine"), 0o600))
	if second := wantFile(t, opts, "a", "mine"); first.Reused || !second.Reused {
		t.Errorf("got %+v, then %+v", first, second)
	}
	check(os.RemoveAll(first.Path))
	wantFile(t, opts, "a", "theirs")
}

func TestOtherFoldersAreLeftAlone(t *testing.T) {
	opts := local(t, payload)
	unrelated := opts
	unrelated.Into = filepath.Dir(opts.From)
	wantRefused(t, unrelated, fault.Invalid, "holds other files")
	unrelated.Into = opts.From
	_, err := Fetch(t.Context(), unrelated)
	wantError(t, err, fault.Invalid, "--into")

	wantFile(t, opts, "data.bin", string(payload))
	other := local(t, []byte("other"))
	other.Into = opts.Into
	_, err = Fetch(t.Context(), other)
	wantError(t, err, fault.Invalid, "not this request's deposit")
	wantFile(t, opts, "data.bin", string(payload))
}

func TestFromIsChecked(t *testing.T) {
	opts := local(t, payload)
	opts.Hash[0] ^= 1
	wantRefused(t, opts, fault.Tampered, opts.Hash.String())
	if _, err := os.Stat(opts.From); err != nil {
		t.Error(err)
	}
	opts.From = t.TempDir()
	wantRefused(t, opts, fault.Invalid, "not a file")
}

func TestHalfATreeIsNeverTaken(t *testing.T) {
	opts := local(t, tarOf(file("a", "x"), file("b", string(make([]byte, 4*copySize))), file("c", "last")))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	opts.Progress = func(stage Stage, done, _ int64) {
		if stage == Unpacking && done > 2*copySize {
			cancel()
		}
	}
	if _, err := Fetch(ctx, opts); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	// A killed process leaves this behind.
	check(os.MkdirAll(filepath.Join(opts.Into, stateName, "unpacking", "stale"), 0o700))
	deposit := wantFile(t, opts, "c", "last")
	if entries := must(os.ReadDir(deposit.Path)); deposit.Reused || len(entries) != 3 {
		t.Errorf("got %+v with %v", deposit, entries)
	}
}

func TestADepositIsOnDiskBeforeItIsInPlace(t *testing.T) {
	opts := local(t, tarOf(file("a", "x"), file("sub/b", "y"), symlink("link", "missing")))
	opts.flush = func(*os.File) error { return errors.New("the disk failed") }
	wantRefused(t, opts, fault.Unavailable, "the disk failed")

	var flushed sync.Map
	opts.flush = func(f *os.File) error {
		if _, err := os.Lstat(filepath.Join(opts.Into, "deposit")); err == nil {
			t.Errorf("the deposit is in place before %s is flushed", f.Name())
		}
		flushed.Store(must(filepath.Rel(filepath.Join(opts.Into, stateName, "unpacking"), f.Name())), true)
		return nil
	}
	wantFile(t, opts, "sub/b", "y")
	for _, name := range []string{".", "a", "sub", "sub/b"} {
		if _, ok := flushed.Load(name); !ok {
			t.Errorf("%s was not flushed", name)
		}
	}
}

func TestTwoFetchesTakeTurns(t *testing.T) {
	asked, waiting := make(chan struct{}), make(chan struct{})
	opts := served(t, payload, inTurn(t, func(w http.ResponseWriter, r *http.Request) {
		close(asked)
		<-waiting
		content(payload)(w, r)
	}))
	first := make(chan error)
	go func() {
		_, err := Fetch(t.Context(), opts)
		first <- err
	}()
	<-asked
	impatient, patient := opts, opts
	impatient.LockWait = time.Millisecond
	patient.Notice = func(string, ...any) { close(waiting) }
	wantRefused(t, impatient, fault.Unavailable, "still at work")
	if deposit := wantFile(t, patient, "data.bin", string(payload)); !deposit.Reused {
		t.Error("the second fetch unpacked again")
	}
	check(<-first)
}

func TestHashFile(t *testing.T) {
	path := local(t, payload).From
	var last [2]int64
	hash, err := HashFile(t.Context(), path, func(done, total int64) { last = [2]int64{done, total} })
	if n := int64(len(payload)); err != nil || hash != sha256.Sum256(payload) || last != [2]int64{n, n} {
		t.Errorf("got %s, %v, after %v", hash, err, last)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := HashFile(ctx, path, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
