package harmony_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/oasisprotocol/curve25519-voi/primitives/ed25519"

	"example.org/valid/harmony"
	"example.org/valid/internal/roundtest"
)

func eachSize(b *testing.B, run func(*testing.B, *roundtest.Script)) {
	for _, seats := range []int{3, 64} {
		b.Run(fmt.Sprint("seats=", seats), func(b *testing.B) {
			s, _ := roundtest.Play(b, roundtest.Options{Network: roundtest.TimeLocked()}, votes(seats, R)...)
			run(b, s)
		})
	}
}

// BenchmarkVerify takes turns with the bare Ed25519 checks of the same actions,
// on one core. It compares the fastest turns, which other work disturbs least.
func BenchmarkVerify(b *testing.B) {
	rule := &ed25519.Options{Verify: &ed25519.VerifyOptions{CofactorlessVerify: true}}
	eachSize(b, func(b *testing.B, s *roundtest.Script) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
		file := s.Proof().Encode()
		messages := make([][]byte, len(s.Actions))
		for i, a := range s.Actions {
			messages[i] = append([]byte("valid/action/1\x00"), a.Bytes[:len(a.Bytes)-2-ed25519.SignatureSize]...)
		}
		whole, bare := time.Hour, time.Hour
		for b.Loop() {
			started := time.Now()
			_, err := harmony.Verify(file, late)
			must(b, err)
			verified := time.Now()
			for i, a := range s.Actions {
				if !ed25519.VerifyWithOptions(a.Author[:], messages[i], a.Bytes[len(a.Bytes)-ed25519.SignatureSize:], rule) {
					b.Fatal("a signature does not match")
				}
			}
			whole, bare = min(whole, verified.Sub(started)), min(bare, time.Since(verified))
		}
		b.ReportMetric(float64(whole), "ns/op")
		b.ReportMetric(float64(whole)/float64(bare), "x-signatures")
	})
}

// BenchmarkFollow is a node's work on a whole round apart from signatures: it
// decodes and files each action as it comes, and asks what to do next.
func BenchmarkFollow(b *testing.B) {
	eachSize(b, func(b *testing.B, s *roundtest.Script) {
		actors := []harmony.Actor{{Agent: agent("researcher")}, {Agent: agent("v0")}}
		for b.Loop() {
			round, err := s.Rules.NewRound(s.Request)
			must(b, err)
			for _, signed := range s.Actions {
				a, err := s.Rules.Decode(signed.Bytes)
				must(b, err)
				round.Add(a)
				a.Filings()
				round.Results(s.Now)
				for _, me := range actors {
					round.Next(me, s.Now)
					round.Due(me, s.Now)
				}
			}
			if round.Phase(s.Now) != harmony.PhaseComplete {
				b.Fatal("the round has no record")
			}
		}
	})
}
