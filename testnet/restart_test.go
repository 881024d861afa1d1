package testnet_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/nodedir"
)

func TestALoneNodesRequestGoesOutByItselfLater(t *testing.T) {
	l := newLab(t, 1)
	alone := l.Nodes[0]
	submitted := l.submit(alone, submission(1))
	notices := fmt.Sprint(submitted.Notices)
	for _, want := range []string{"No peer has acknowledged", "must stay up to seat validators", "--panel", "--convener"} {
		if submitted.Acknowledged != 0 || !strings.Contains(notices, want) {
			t.Errorf("%d acks, and no %q in %s", submitted.Acknowledged, want, notices)
		}
	}
	l.must(alone.Stop())
	l.must(alone.Start(l.ctx, nil))
	if status, err := alone.Status(l.ctx); err != nil || status.Outbox != 1 || len(status.Rounds) != 1 {
		t.Errorf("got %+v, %v", status, err)
	}

	l.must(l.stranger().Ledger.Await(l.ctx, submitted.Request))
	again := l.submit(alone, submission(1))
	if again.Request != submitted.Request || !again.Repeated || again.Acknowledged != 1 {
		t.Errorf("repeated: got %+v", again)
	}
	sub := submission(1)
	sub.Again = true
	if second := l.submit(alone, sub); second.Request == submitted.Request || second.Repeated {
		t.Errorf("again: got %+v", second)
	}
}

func TestARestoredBackupDoesNotForkItsChain(t *testing.T) {
	t.Run("with its peers up", func(t *testing.T) { restoreBackup(t, false) })
	t.Run("with its peers back only later", func(t *testing.T) { restoreBackup(t, true) })
}

func restoreBackup(t *testing.T, peersDown bool) {
	l := newLab(t, 3)
	validator := l.Nodes[1]
	backup := filepath.Join(t.TempDir(), "backup")
	l.must(validator.Stop())
	l.must(os.CopyFS(backup, os.DirFS(string(validator.Dir))))
	l.must(validator.Start(l.ctx, nil))

	request := l.submit(l.Nodes[0], submission(2)).Request
	l.commit(validator, request, R)
	l.settle()
	l.must(validator.Stop())
	l.must(os.RemoveAll(string(validator.Dir)))
	l.must(os.Rename(backup, string(validator.Dir)))
	if peersDown {
		l.must(l.Close())
	}
	l.must(validator.Start(l.ctx, nil))
	for _, n := range l.Nodes {
		if n.Daemon == nil {
			l.must(n.Start(l.ctx, func(s *nodedir.Settings) { s.Peers = []string{validator.Addr} }))
			l.awaitMet(validator, n.Daemon.Host.ID())
		}
	}

	_, err := validator.Commit(l.ctx, api.Commit{Request: request.String(), Outcome: "Reproduced"})
	l.wantError(err, "a second commitment would be cheating")
	l.submit(validator, submission(1))
	l.settle()

	page, err := l.Nodes[2].Chain(l.ctx, validator.Agent.String(), "")
	l.must(err)
	walk := chain.Walk{Agent: validator.Agent}
	for _, link := range page.Actions {
		a, err := chain.Parse(link.Action)
		l.must(err)
		l.must(walk.Step(a))
	}
	if last, gap := walk.End(); gap != nil || last.Seq != 2 || last.Kind != harmony.KindRequest {
		t.Errorf("the chain ends in %+v, %v", last, gap)
	}
}

func TestARecordOutlivesItsParticipantsAndTheNetworksGrowth(t *testing.T) {
	l := newLab(t, 3)
	view := l.play(R)
	l.settle()
	l.must(l.Nodes[1].Stop())
	l.Nodes[0], l.Nodes[2] = l.Nodes[2], l.Nodes[0] // newcomers join through the bystander
	l.must(l.Nodes[2].Stop())
	l.must(l.Grow(l.ctx, 17))

	for i, target := range []chain.CID{view.Request, *view.Record} {
		if record, err := l.Nodes[len(l.Nodes)-1-i].Record(l.ctx, target); err != nil || record.CID != *view.Record {
			t.Errorf("got %+v, %v", record, err)
		}
	}
}

func TestSettleWaitsForWhatTheLastNodeGivesTheFirstToDo(t *testing.T) {
	l := newLab(t, 3)
	request, last := l.submit(l.Nodes[0], submission(2)).Request, l.Nodes[2]
	l.commit(last, request, R)
	l.must(last.Stop())
	l.commit(l.Nodes[1], request, R)
	l.must(last.Start(l.ctx, nil))
	l.settle()
	for _, n := range l.Nodes {
		if status, err := n.Status(l.ctx); err != nil || status.Outbox != 0 {
			t.Errorf("%s has %d values to place, %v", n.Dir, status.Outbox, err)
		}
	}
}
