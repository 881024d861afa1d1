package web_test

import (
	"flag"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
	"example.org/valid/internal/roundtest"
	"example.org/valid/internal/store"
	"example.org/valid/internal/web"
)

var held = flag.Int("held", 1000, "how many earlier requests the node of BenchmarkPages holds")

// shelve fills the first node's catalogue with requests older than the press's.
func (l *lab) shelve(count int) (middle dht.Position) {
	s := roundtest.Empty(l.TB, roundtest.Options{Network: l.Network})
	for i := range count {
		s.Actions = nil
		s.Open(3, func(r *harmony.Request) { r.DataHash, r.RevealBy = deposit(fmt.Sprint(i)), r.CommitBy.Add(2*time.Hour) })
		a, card := s.Request, store.CardOf(s.Request, "")
		_, err := l.Nodes[0].Daemon.Store.Apply(store.Change{Values: []store.Value{
			{CID: a.CID, Data: a.Bytes, Author: a.Author, Filings: []harmony.Filing{a.RoundFiling()}, Card: card},
		}})
		if l.must(err); i == count/2 {
			middle = card.At
		}
	}
	return middle
}

// BenchmarkPages times each page at a node with two peers, over loopback. A cold
// record is gathered from them and verified afresh.
func BenchmarkPages(b *testing.B) {
	for _, seats := range []int{3, harmony.MaxValidators} {
		b.Run(fmt.Sprint("seats=", seats), func(b *testing.B) {
			l := newLab(b, 3)
			p := l.press()
			var request chain.CID
			if seats == harmony.MaxValidators {
				request = p.crowd()
			} else {
				request = p.study("small", 0.861, 0.783, 0.85)
			}
			n := l.Nodes[0]
			// A repair that is still under way would hand the whole catalogue to the peers.
			for !n.Daemon.Node.Condition().Replicated {
				l.must(l.Settle(l.ctx))
			}
			middle := l.shelve(*held)
			site := web.New(n.Daemon.Node, n.Token, slog.Default())
			server := httptest.NewServer(site.Owner(http.NotFoundHandler()))
			defer server.Close()
			n.URL = server.URL
			owner, home := l.enter(n)

			hash := "?hash=" + request.String()
			for _, c := range []struct {
				name, path string
				cold       bool
			}{
				{"record-cold", "record" + hash, true},
				{"record", "record" + hash, false},
				{"badge", "badge" + hash, false},
				{"rounds", "", false},
				{"rounds-deep", fmt.Sprintf("?cursor=%d.%s", middle.Rank, middle.CID), false},
				{"rounds-reproduced", "?outcome=Reproduced", false},
				{"agent", "agent?agent=" + roundtest.Key("colleague0").Agent().String(), false},
				{"peers", "peers", false},
				{"due", "due", false},
				{"find", "find", false},
				{"publish", "publish", false},
			} {
				b.Run(c.name, func(b *testing.B) {
					size := len(l.send(owner, http.MethodGet, home+c.path, nil).is(http.StatusOK).body)
					for b.Loop() {
						if c.cold {
							site.Forget()
						}
						l.send(owner, http.MethodGet, home+c.path, nil).is(http.StatusOK)
					}
					b.ReportMetric(float64(size)/1000, "kB")
				})
			}
		})
	}
}
