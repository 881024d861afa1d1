package bench

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// A system is a network that can play rounds.
type system interface {
	start(context.Context, Options, *wire) error
	// play runs a round among some nodes, the researcher first. It returns how
	// long the researcher's node took to hold the record.
	play(ctx context.Context, cast []int) (time.Duration, error)
	// settle returns once every copy has been placed.
	settle(context.Context) error
	// upkeep returns what has been sent so far that no round caused.
	upkeep() traffic
	close() error
}

// Figures are one system's.
type Figures struct {
	// P50 and P99 are of Timed rounds that ran one at a time. Messages and Bytes
	// are what all nodes together sent during the median one, with every copy,
	// but for upkeep.
	P50      float64 `json:"p50_ms"`
	P99      float64 `json:"p99_ms"`
	Timed    int     `json:"rounds_timed"`
	Messages float64 `json:"messages_per_round"`
	Bytes    float64 `json:"bytes_per_round"`
	// Upkeep is the messages that a node sent each second meanwhile, to watch
	// its neighbours and compare stores with them.
	Upkeep float64 `json:"upkeep_messages_per_node_s"`
	// Rate is the best that was reached, with InFlight rounds at once. The clock
	// runs until their last copy is placed.
	Rate     float64 `json:"rounds_per_s"`
	InFlight int     `json:"in_flight"`
}

const (
	maxInFlight = 256
	// rest lets a round's first copies go at their own pace, before the others are hurried.
	rest = 80 * time.Millisecond
)

func measure(ctx context.Context, o Options, s system, w *wire) (f Figures, err error) {
	// Warming up opens the streams, and fills the tables of both systems.
	if _, err := o.rate(ctx, s, 4); err != nil {
		return f, err
	}
	forRounds := func() traffic { return w.sent.total().less(s.upkeep()) }
	began, upkeep := time.Now(), s.upkeep()
	var times []time.Duration
	var messages, bytes []float64
	for len(times) == 0 || time.Since(began) < o.Each {
		before := forRounds()
		took, err := s.play(ctx, o.cast())
		if err == nil {
			time.Sleep(rest + 2*o.RTT)
			err = s.settle(ctx)
		}
		if err != nil {
			return f, err
		}
		sent := forRounds().less(before)
		times, messages, bytes = append(times, took), append(messages, sent.messages), append(bytes, sent.bytes)
	}
	f = Figures{
		P50: rounded(percentile(times, 50).Seconds() * 1000), P99: rounded(percentile(times, 99).Seconds() * 1000), Timed: len(times),
		Messages: math.Round(percentile(messages, 50)), Bytes: math.Round(percentile(bytes, 50)),
		Upkeep: rounded(s.upkeep().less(upkeep).messages / time.Since(began).Seconds() / float64(o.Nodes)),
	}
	o.say("  one at a time: %.1f ms, and %.0f messages", f.P50, f.Messages)

	for inFlight := 4; inFlight <= maxInFlight; inFlight *= 2 {
		rate, err := o.rate(ctx, s, inFlight)
		if err != nil {
			return f, err
		}
		o.say("  %d at a time: %.1f rounds a second", inFlight, rate)
		climbing := rate > 1.2*f.Rate
		if rate > f.Rate {
			f.Rate, f.InFlight = rounded(rate), inFlight
		}
		// More at once would not fit in the time, and is not likely to help.
		if !climbing && rate*o.Each.Seconds() < float64(2*inFlight) {
			break
		}
	}
	return f, nil
}

// rate keeps so many rounds going, and returns how many ended each second.
func (o Options) rate(ctx context.Context, s system, inFlight int) (float64, error) {
	var played atomic.Int64
	players, playing := errgroup.WithContext(ctx)
	started := time.Now()
	for range inFlight {
		players.Go(func() (err error) {
			for err == nil && time.Since(started) < o.Each {
				_, err = s.play(playing, o.cast())
				played.Add(1)
			}
			return err
		})
	}
	err := players.Wait()
	if err == nil {
		err = s.settle(ctx)
	}
	return float64(played.Load()) / time.Since(started).Seconds(), err
}

// cast draws a researcher and its validators.
func (o Options) cast() []int { return rand.Perm(o.Cast)[:1+seats] }

func rounded(x float64) float64 { return math.Round(x*10) / 10 }

func percentile[T cmp.Ordered](values []T, p int) T {
	slices.Sort(values)
	return values[len(values)*p/100]
}
