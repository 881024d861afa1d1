package testnet_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"example.org/valid/testnet"
)

// Each attack checks its own guard, and what the auditor sees.
func TestEveryAttackIsStopped(t *testing.T) {
	t.Parallel()
	// t.Parallel would let only as many wait at once as there are cores.
	var waiting sync.WaitGroup
	defer waiting.Wait()
	for _, attack := range testnet.Attacks() {
		play := func() {
			t.Run(attack.Name, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				if _, err := attack.Play(ctx, t.TempDir(), t.Output()); err != nil {
					t.Fatal(err)
				}
			})
		}
		if attack.Waits {
			waiting.Go(play)
		} else {
			play()
		}
	}
}

// cancelAt ends a context when the narration comes to a text.
type cancelAt struct {
	text   string
	cancel context.CancelFunc
}

func (c cancelAt) Write(line []byte) (int, error) {
	if strings.Contains(string(line), c.text) {
		c.cancel()
	}
	return len(line), nil
}

func TestAnAttackCutShortIsNotCalledStopped(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := testnet.Attacks()[0].Play(ctx, t.TempDir(), cancelAt{"the cheat seals", cancel})
	if !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), "was not shown to be stopped") {
		t.Errorf("got %v", err)
	}
}
