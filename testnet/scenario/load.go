package scenario

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// A load keeps rounds running among members, each with a researcher and
// validators drawn at random.
type load struct {
	members []member
	seats   int
	// inFlight bounds how many rounds run at once.
	inFlight int
	// every is the least time between two rounds' starts. Zero is full speed.
	every  time.Duration
	random *rand.Rand
}

// during keeps the load up while work runs, and then lets the rounds in flight
// end. It returns the rounds that ended, even if another, or work, failed.
func (l load) during(ctx context.Context, work func(context.Context) error) ([]*round, error) {
	group, ctx := errgroup.WithContext(ctx)
	working, done := context.WithCancel(ctx)
	defer done()
	group.Go(func() error {
		defer done()
		return work(ctx)
	})
	return l.drive(ctx, group, func(started int) bool { return started == 0 || pause(working, l.every) })
}

// play runs n rounds.
func (l load) play(ctx context.Context, n int) ([]*round, error) {
	group, ctx := errgroup.WithContext(ctx)
	return l.drive(ctx, group, func(started int) bool { return started < n && pause(ctx, l.every) })
}

func (l load) drive(ctx context.Context, group *errgroup.Group, more func(started int) bool) (ended []*round, err error) {
	var mu sync.Mutex
	places := make(chan struct{}, l.inFlight)
	for started := 0; ; started++ {
		places <- struct{}{}
		if !more(started) {
			break
		}
		r := l.draw()
		group.Go(func() error {
			defer func() { <-places }()
			if err := r.play(ctx); err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			ended = append(ended, r)
			return nil
		})
	}
	err = group.Wait()
	return ended, err
}

func (l load) draw() *round {
	var cast []member
	for _, i := range l.random.Perm(len(l.members))[:1+l.seats] {
		cast = append(cast, l.members[i])
	}
	return newRound(l.random.IntN(len(outcomes)*len(outcomes)), cast[0], cast[1:]...)
}
