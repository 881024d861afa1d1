package testnet_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/nodedir"
	"example.org/valid/internal/roundtest"
	"example.org/valid/testnet"
)

// repair has every node hand on its copies until none of these slots lacks a holder.
func (l *lab) repair(slots []dht.Slot) {
	l.Helper()
	lacking := func(slot dht.Slot) bool {
		_, lacking, err := l.Copies(slot)
		l.must(err)
		return lacking > 0
	}
	for slices.ContainsFunc(slots, lacking) {
		l.must(l.ctx.Err())
		for _, n := range l.Running() {
			_ = n.Daemon.Node.Repair(l.ctx) // it fails once for each peer that has gone
		}
	}
}

func TestARecordOutlivesEveryNodeThatSawItsRound(t *testing.T) {
	l := newLab(t, 10)
	view := l.play(R, R, F)
	l.settle()
	proof, err := l.Nodes[0].Proof(l.ctx, view.Request)
	l.must(err)
	slots, err := testnet.SlotsOf(proof)
	l.must(err)
	for _, leaving := range slices.Collect(slices.Chunk(slices.Clone(l.Nodes), 5)) {
		for _, n := range leaving {
			l.add(nil)
			l.must(n.Stop())
		}
		l.repair(slots)
	}
	newcomer := l.add(nil)
	if report := l.audit(newcomer, *view.Record); report.Doubt != nil || report.Outcome != R {
		t.Errorf("got %+v", report)
	}
	if page, err := newcomer.Chain(l.ctx, l.Nodes[1].Agent.String(), ""); err != nil || len(page.Actions) != 4 {
		t.Errorf("a validator's chain has %d actions: %v", len(page.Actions), err)
	}
}

func TestAFullNodeRefusesOthersAndPlaysItsOwnRounds(t *testing.T) {
	l := newLab(t, 0)
	full := l.add(func(s *nodedir.Settings) { s.MaxStorage = 1 })
	own := l.submit(full, submission(1)).Request
	other := l.add(nil)
	theirs := l.submit(other, submission(1))
	if theirs.Acknowledged != 0 || !strings.Contains(strings.Join(theirs.Notices, " "), "--max-storage") {
		t.Fatalf("the full node's answer is %+v", theirs.Delivery)
	}
	_, err := full.Round(l.ctx, theirs.Request)
	l.wantError(err, "the node is full")
	l.commit(other, own, R)
	l.commit(full, theirs.Request, F)
	l.agreed(own, full, other)
	l.agreed(theirs.Request, full, other)

	// Refusals are final, so repair does not go on and on.
	for range 30 {
		l.submit(other, api.Submission{DataHash: depositHash.String(), URL: "https://example.org/more", Validators: 1, Again: true})
	}
	l.must(other.Daemon.Node.Repair(l.ctx))

	resp, err := http.Get(full.URL + "/health")
	l.must(err)
	if l.must(resp.Body.Close()); resp.StatusCode != http.StatusServiceUnavailable {
		t.Errorf("/health answers %d", resp.StatusCode)
	}
}

func TestOneAuthorCannotFillANode(t *testing.T) {
	l := newLab(t, 0)
	l.add(func(s *nodedir.Settings) { s.MaxAuthorStorage = 2000 })
	sender := l.stranger()
	s := roundtest.Empty(t, scriptFor(l))
	var err error
	for sent := 0; err == nil && sent < 10; sent++ {
		s.Open(1, scriptFor(l).Terms)
		_, err = sender.Push(l.ctx, harmony.RoundBasis(s.Request.CID), s.Request.Bytes)
	}
	l.wantError(err, "--max-author-storage")
	another := s.Declare("another", &harmony.Registration{Claim: *roundtest.Claim(t, 0.5)})
	_, err = sender.Push(l.ctx, harmony.AgentBasis(another.Author), another.Bytes)
	l.must(err)
}

func TestAnAllowListClosesANetwork(t *testing.T) {
	l := newLab(t, 3)
	members := []chain.Agent{l.Nodes[0].Agent, l.Nodes[1].Agent}
	for _, n := range l.Nodes {
		l.must(n.Stop())
	}
	for _, n := range l.Nodes[:2] {
		l.must(n.Start(l.ctx, func(s *nodedir.Settings) { s.Allow = []string{members[0].String(), members[1].String()} }))
	}
	outsider := l.Nodes[2]
	l.must(outsider.Start(l.ctx, nil))
	request := l.submit(l.Nodes[0], submission(1)).Request
	_, err := outsider.Commit(l.ctx, api.Commit{Request: request.String(), Outcome: string(F)})
	l.wantError(err, "could not be asked")
	l.commit(l.Nodes[1], request, R)
	l.agreed(request, l.Nodes[:2]...)
}
