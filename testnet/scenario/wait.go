package scenario

import (
	"context"
	"fmt"
	"time"
)

const (
	// patience bounds any one wait on a network that ought to be working.
	patience   = 2 * time.Minute
	retryEvery = 50 * time.Millisecond
)

// pause waits for d, and reports whether ctx outlasted it.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// eventually calls try until it succeeds, or returns its last error once patience runs out.
func eventually(ctx context.Context, try func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		err := try(ctx)
		if err == nil {
			return nil
		}
		if !pause(ctx, retryEvery) {
			return fmt.Errorf("gave up: %w", err)
		}
	}
}
