package testnet_test

import (
	"testing"
	"time"

	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/testnet"
)

// These rounds run into real deadlines, so they share their waiting.

func hurried(t *testing.T, revealBy string) (*lab, api.Submission) {
	t.Parallel()
	network := testnet.NewNetwork()
	network.Skew, network.Grace = harmony.SpanOf(100*time.Millisecond), harmony.SpanOf(200*time.Millisecond)
	sub := submission(3)
	sub.CommitBy, sub.RevealBy = "5s", revealBy
	return newLabOn(t, network, 4), sub
}

func TestANoShowLeavesAPartialRecordAtCommitBy(t *testing.T) {
	l, sub := hurried(t, "1h")
	request := l.submit(l.Nodes[0], sub).Request
	l.commit(l.Nodes[1], request, R)
	l.commit(l.Nodes[2], request, R)
	l.join(l.Nodes[3], request)
	if view := l.agreed(request, l.Nodes...); view.Phase != harmony.PhasePartial || view.Agreement != harmony.DirectionalMatch {
		t.Errorf("got %+v", view)
	}
	_, err := l.Nodes[3].Commit(l.ctx, api.Commit{Request: request.String(), Outcome: "Reproduced"})
	l.wantError(err, "too late")
}

func TestASplitRoundWithANoShowLapses(t *testing.T) {
	l, sub := hurried(t, "1h")
	request := l.submit(l.Nodes[0], sub).Request
	l.commit(l.Nodes[1], request, R)
	l.commit(l.Nodes[2], request, F)
	view, err := l.Nodes[3].Wait(l.ctx, request)
	if l.must(err); view.Phase != harmony.PhaseLapsed || view.Record != nil || len(view.Reveals) != 2 {
		t.Errorf("got %+v", view)
	}
}

func TestASilentValidatorThatReturnsCompletesTheRecord(t *testing.T) {
	l, sub := hurried(t, "6s")
	request := l.submit(l.Nodes[0], sub).Request
	l.commit(l.Nodes[3], request, F)
	l.must(l.Nodes[3].Stop())
	l.commit(l.Nodes[1], request, R)
	l.commit(l.Nodes[2], request, R)
	partial := l.agreed(request, l.Nodes[:3]...)

	l.must(l.Nodes[3].Start(l.ctx, nil))
	l.settle()
	complete := l.agreed(request, l.Nodes...)
	old, err := l.Nodes[0].Record(l.ctx, *partial.Record)
	if l.must(err); old.Status != harmony.PhasePartial || complete.Phase != harmony.PhaseComplete || *old.SupersededBy != *complete.Record {
		t.Errorf("got %+v, then %+v", old, complete)
	}
}
