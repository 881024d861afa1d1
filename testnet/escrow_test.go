package testnet_test

import (
	"testing"
	"time"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/audit"
	"example.org/valid/internal/nodedir"
	"example.org/valid/testnet"
)

// hurriedWithBeacon is hurried on a network whose verdicts are time-locked.
func hurriedWithBeacon(t *testing.T) (*lab, api.Submission) {
	t.Parallel()
	cluster := testnet.NewCluster(t.TempDir())
	cluster.Network.Skew, cluster.Network.Grace = harmony.SpanOf(100*time.Millisecond), harmony.SpanOf(200*time.Millisecond)
	sub := submission(3)
	sub.CommitBy, sub.RevealBy = "5s", "6s"
	return newLabOf(t, cluster, 4), sub
}

func (l *lab) audit(n *testnet.Node, target chain.CID) *audit.Report {
	l.Helper()
	report, err := audit.Ask(l.ctx, target, []audit.Source{{Proof: n.Proof}})
	l.must(err)
	return report
}

// silentDissenter plays a round whose deciding validator commits and stops.
func (l *lab) silentDissenter(sub api.Submission, others ...harmony.Outcome) chain.CID {
	request := l.submit(l.Nodes[0], sub).Request
	l.commit(l.Nodes[3], request, F)
	l.must(l.Nodes[3].Stop())
	for i, outcome := range others {
		l.commit(l.Nodes[1+i], request, outcome)
	}
	return request
}

func TestARoundWithNoSilenceNeverAsksTheBeacon(t *testing.T) {
	l := newLab(t, 4)
	l.Beacon.Down.Store(true)
	view := l.play(R, R, F)
	if report := l.audit(l.Nodes[0], view.Request); report.Status != audit.Complete || l.Beacon.Asked.Load() != 0 {
		t.Errorf("the round is %s, and the beacon was asked %d times", report.Status, l.Beacon.Asked.Load())
	}
}

func TestOneNodeThatReachesTheBeaconOpensAnEscrowForAll(t *testing.T) {
	l, sub := hurriedWithBeacon(t)
	cutOff := testnet.StartBeacon(chain.Hash{1})
	defer cutOff.Close()
	cutOff.Down.Store(true)
	for _, n := range l.Nodes[:3] {
		l.must(n.Stop())
		l.must(n.Start(l.ctx, func(s *nodedir.Settings) { s.Relays = cutOff.Info.Relays }))
	}
	request := l.silentDissenter(sub, R, R)
	partial := l.agreed(request, l.Nodes[:3]...)

	connected := l.add(nil)
	complete := l.agreed(request, connected)
	l.settle()
	report := l.audit(l.Nodes[0], *partial.Record)
	if partial.Phase != harmony.PhasePartial || complete.Phase != harmony.PhaseComplete || *report.SupersededBy != *complete.Record {
		t.Fatalf("the round was %s, then %s, and the first record points to %v", partial.Phase, complete.Phase, report.SupersededBy)
	}
	track, err := l.Nodes[0].TrackRecord(l.ctx, l.Nodes[3].Agent.String(), 10)
	if l.must(err); track.Seats != 1 || track.Silences != 1 || track.Verdicts != 0 || track.Outcomes[F] != 1 || len(track.Warrants) != 0 {
		t.Errorf("the silent validator's record is %+v", track)
	}
}

func TestNoNodeCallsARoundLapsedBeforeItHasTriedTheEscrows(t *testing.T) {
	l, sub := hurriedWithBeacon(t)
	request := l.silentDissenter(sub, R, F)
	if view := l.agreed(request, l.Nodes[:3]...); view.Phase != harmony.PhaseComplete || view.Outcome != F {
		t.Errorf("got %+v", view)
	}
}

func TestALapsedRoundShowsItsVerdictsAndShowsInTheNextOnesAudit(t *testing.T) {
	l, sub := hurriedWithBeacon(t)
	// Its one Close is due just after commit_by, and cannot be signed near reveal_by.
	sub.RevealBy = "10s"
	lapsed := l.submit(l.Nodes[0], sub).Request
	l.commit(l.Nodes[1], lapsed, F)
	l.join(l.Nodes[2], lapsed)
	l.must(l.Nodes[2].Stop())
	view, err := l.Nodes[0].Wait(l.ctx, lapsed)
	if l.must(err); view.Phase != harmony.PhaseLapsed || len(view.Reveals) != 1 || view.Reveals[0].OpenedBy != "escrow" {
		t.Fatalf("got %+v", view)
	}
	next := l.play(R).Request
	l.settle()
	report := l.audit(l.Nodes[3], next)
	if len(report.Others) != 1 || report.Others[0].Status != audit.Lapsed || report.Others[0].Opened[F] != 1 || report.Attempt != (audit.Attempt{Number: 2, Of: 2}) {
		t.Errorf("the next round is %+v, beside %+v", report.Attempt, report.Others)
	}
	for i, want := range map[int]audit.Part{1: audit.Delivered, 2: audit.NoShow} {
		track, err := l.Nodes[3].TrackRecord(l.ctx, l.Nodes[i].Agent.String(), 10)
		if l.must(err); track.Rounds[len(track.Rounds)-1].Part != want {
			t.Errorf("node %d has %+v", i, track.Rounds)
		}
	}
}
