package store

import (
	"errors"
	"fmt"
	"sync"
	"syscall"
)

// Pebble cannot go on after a failed write: it panics, at times with its locks
// held, or retries for ever. So it is never told. The first failure halts the
// store: Pebble's goroutines stop where they next touch the disk, which leaves
// the files as a crash would, and the store's callers get the error.

// ErrFailed means that the store has stopped, and takes no more writes.
var ErrFailed = errors.New("the store has stopped")

// A halt is a store's first failure.
type halt struct {
	dir  string
	once sync.Once
	// err is set before done is closed.
	err  error
	done chan struct{}
}

func (h *halt) fail(cause error) {
	h.once.Do(func() {
		next := "check the disk that holds %s, run `valid chain verify`"
		if errors.Is(cause, syscall.ENOSPC) || errors.Is(cause, syscall.EDQUOT) {
			next = "free some space on the disk that holds %s"
		}
		h.err = fmt.Errorf("%w (%w). Nothing more is signed or acknowledged: "+next+", and start the daemon again", ErrFailed, cause, h.dir)
		close(h.done)
	})
}

func (h *halt) failure() error {
	select {
	case <-h.done:
		return h.err
	default:
		return nil
	}
}

// park halts the store, and never returns to Pebble.
func (h *halt) park(cause error) {
	h.fail(cause)
	select {}
}

// run calls into Pebble, and returns when that does or the store halts.
func (h *halt) run(call func() error) error {
	if err := h.failure(); err != nil {
		return err
	}
	result := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				h.fail(fmt.Errorf("%v", cause))
			}
		}()
		result <- call()
	}()
	select {
	case err := <-result:
		return err
	case <-h.done:
		return h.err
	}
}

// Failure returns why the store has stopped, or nil. It wraps ErrFailed.
func (s *Store) Failure() error { return s.halt.failure() }

// Failed is closed once the store has stopped.
func (s *Store) Failed() <-chan struct{} { return s.halt.done }
