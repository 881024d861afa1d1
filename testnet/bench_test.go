package testnet_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"example.org/valid/internal/api"
)

// BenchmarkRound times a round with open seating, through each node's HTTP API,
// from the submission until the researcher's node has the record. ns/op also
// takes in the placing of every copy.
func BenchmarkRound(b *testing.B) {
	for _, size := range []struct{ nodes, seats int }{{10, 3}, {30, 3}, {31, 30}, {65, 64}} {
		b.Run(fmt.Sprintf("nodes=%d/seats=%d", size.nodes, size.seats), func(b *testing.B) {
			l := newLab(b, size.nodes)
			sub := submission(size.seats)
			sub.Again = true
			var took []time.Duration
			for b.Loop() {
				started := time.Now()
				request := l.submit(l.Nodes[0], sub).Request
				var validating sync.WaitGroup
				for _, n := range l.Nodes[1 : 1+size.seats] {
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
