package testnet_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"example.org/valid/internal/api"
)

// BenchmarkWideRound times a round with many seats, where package bench has
// three, from the submission until the researcher's node has the record. It goes
// through each node's HTTP API. ns/op also takes in the placing of every copy.
func BenchmarkWideRound(b *testing.B) {
	for _, seats := range []int{30, 64} {
		b.Run(fmt.Sprint("seats=", seats), func(b *testing.B) {
			l := newLab(b, 1+seats)
			sub := submission(seats)
			sub.Again = true
			var took []time.Duration
			for b.Loop() {
				started := time.Now()
				request := l.submit(l.Nodes[0], sub).Request
				var validating sync.WaitGroup
				for _, n := range l.Nodes[1:] {
					validating.Go(func() {
						if _, err := n.Commit(l.ctx, api.Commit{Request: request.String(), Outcome: string(R)}); err != nil {
							b.Error(err)
						}
					})
				}
				l.agreed(request, l.Nodes[0])
				took = append(took, time.Since(started))
				validating.Wait()
				l.settle()
			}
			slices.Sort(took)
			b.ReportMetric(took[len(took)/2].Seconds()*1000, "median-ms-to-record")
		})
	}
}
