package testnet_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/nodedir"
	"example.org/valid/testnet"
)

func TestEveryNodeDerivesTheSameRecord(t *testing.T) {
	for _, size := range []int{2, 3, 30} {
		t.Run(fmt.Sprint(size, " nodes"), func(t *testing.T) {
			l := newLab(t, size)
			outcomes := []harmony.Outcome{R, F, R}[:min(size-1, 3)]
			view := l.play(outcomes...)
			l.settle()
			// The last node is asked by the record's CID, before it has heard of the request.
			record, err := l.Nodes[size-1].Record(l.ctx, *view.Record)
			if l.must(err); record.Request != view.Request || len(record.Participants) != len(outcomes) {
				t.Errorf("got %+v", record)
			}
			l.agreed(view.Request, l.Nodes...)
		})
	}
}

func TestANodeIsCaughtUpWithARoundThatItHasJustEntered(t *testing.T) {
	l := newLab(t, 0)
	l.Network.Skew, l.Network.Grace = harmony.SpanOf(time.Minute), harmony.SpanOf(time.Hour) // so no poll comes
	researcher, validator := l.add(nil), l.add(nil)
	l.join(validator, l.submit(researcher, submission(2)).Request)
	for _, n := range l.Nodes {
		if status, err := n.Status(l.ctx); err != nil || !status.CaughtUp || len(status.Rounds) != 1 {
			t.Errorf("got %+v, %v", status, err)
		}
	}
}

func TestARoundOverEachTransport(t *testing.T) {
	for _, listen := range []string{"/ip4/127.0.0.1/udp/0/quic-v1", "/ip4/127.0.0.1/tcp/0/ws"} {
		l := newLab(t, 0)
		for range 3 {
			l.add(func(s *nodedir.Settings) { s.Listen = []string{listen} })
		}
		if view := l.play(R, R); view.Outcome != R {
			t.Errorf("%s: got %+v", listen, view)
		}
	}
}

func TestTenValidatorsRaceForThreeSeats(t *testing.T) {
	l := newLab(t, 11)
	request := l.submit(l.Nodes[0], submission(3)).Request
	errs := make([]error, 10)
	var racing sync.WaitGroup
	for i, n := range l.Nodes[1:] {
		racing.Go(func() { _, errs[i] = n.Join(l.ctx, request) })
	}
	racing.Wait()

	var panel []chain.Agent
	for i, n := range l.Nodes[1:] {
		if errs[i] != nil {
			l.wantError(errs[i], "all 3 are taken, so do not start work")
			_, err := n.Commit(l.ctx, api.Commit{Request: request.String(), Outcome: "Reproduced"})
			l.wantError(err, "nothing was sealed")
		} else {
			panel = append(panel, n.Agent)
			l.commit(n, request, R)
		}
	}
	view := l.agreed(request, l.Nodes...)
	record, err := l.Nodes[0].Record(l.ctx, request)
	slices.SortFunc(panel, chain.Agent.Compare)
	if l.must(err); len(panel) != 3 || !slices.Equal(record.Participants, panel) || len(view.Commitments) != 3 {
		t.Errorf("seated %v, and the record has %v", panel, record.Participants)
	}
}

type lockedBuffer struct {
	sync.Mutex
	bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.Buffer.Write(p)
}

// storedBytes returns every file of a node's directory, end to end.
func storedBytes(l *lab, n *testnet.Node) (all []byte) {
	l.must(filepath.WalkDir(string(n.Dir), func(path string, _ os.DirEntry, err error) error {
		data, _ := os.ReadFile(path) // directories have none
		all = append(all, data...)
		return err
	}))
	return all
}

func TestNoByteOfAVerdictLeavesBeforeTheWindow(t *testing.T) {
	l, logs := newLab(t, 0), new(lockedBuffer)
	l.Cluster.Log = slog.New(slog.NewTextHandler(logs, &slog.HandlerOptions{Level: slog.LevelDebug}))
	l.must(l.Grow(l.ctx, 4))
	spy := l.stranger()
	request := l.submit(l.Nodes[0], submission(3)).Request
	secrets := []string{"Reproduce", "secret"}

	var sizes []int
	for i, verdict := range []api.Commit{
		{Outcome: "Reproduced", Details: "secret"},
		{Outcome: "FailedToReproduce", Details: strings.Repeat("secret ", 5000), Deviations: []string{"secret"}, Observed: new(0.5)},
	} {
		l.awaitMet(l.Nodes[1+i], spy.Host.ID())
		verdict.Request = request.String()
		committed, err := l.Nodes[1+i].Commit(l.ctx, verdict)
		l.must(err)
		l.must(spy.Ledger.Await(l.ctx, committed.Commitment))
		sent, _ := spy.Ledger.Get(committed.Commitment)
		sizes = append(sizes, len(sent))
	}
	l.settle()
	if sizes[0] != sizes[1] {
		t.Errorf("the commitments have %v bytes", sizes)
	}

	exposed := func() map[string][]byte {
		logs.Lock()
		places := map[string][]byte{"the logs": bytes.Clone(logs.Bytes())}
		logs.Unlock()
		places["a holder"] = bytes.Join(spy.Ledger.Values(), nil)
		places["the researcher's disk"] = storedBytes(l, l.Nodes[0])
		for _, path := range []string{"/status", "/round", "/record", "/proof", "/chain", "/requests"} {
			_, places["a validator's "+path] = fetch(l, "GET", l.Nodes[2].URL+path+"?hash="+request.String(), l.Nodes[2].Token, "")
		}
		return places
	}
	for place, seen := range exposed() {
		for _, secret := range secrets {
			if bytes.Contains(seen, []byte(secret)) {
				t.Errorf("%q is in %s", secret, place)
			}
		}
	}
	if !bytes.Contains(storedBytes(l, l.Nodes[1]), []byte("secret")) {
		t.Error("the verdict is not on its own node's disk")
	}

	l.commit(l.Nodes[3], request, R)
	l.agreed(request, l.Nodes...)
	if after := exposed(); !bytes.Contains(after["the researcher's disk"], []byte("secret")) || !bytes.Contains(after["a validator's /proof"], []byte("secret")) {
		t.Error("the verdicts do not show after the reveal either, so this test shows nothing")
	}
}

func TestAnAbstentionPassesTheSeatToTheNextOffer(t *testing.T) {
	l := newLab(t, 3)
	request := l.submit(l.Nodes[0], submission(1)).Request
	l.join(l.Nodes[1], request)
	_, err := l.Nodes[2].Join(l.ctx, request)
	l.wantError(err, "no seat")

	first, err := l.Nodes[1].Abstain(l.ctx, request, "conflict of interest")
	l.must(err)
	if again, err := l.Nodes[1].Abstain(l.ctx, request, ""); err != nil || again.Abstention != first.Abstention {
		t.Errorf("abstaining again: %v, %v", again, err)
	}
	_, err = l.Nodes[1].Join(l.ctx, request)
	l.wantError(err, "final")

	l.settle()
	l.commit(l.Nodes[2], request, F)
	if view := l.agreed(request, l.Nodes...); view.Seats[0].Validator != l.Nodes[2].Agent {
		t.Errorf("got %+v", view.Seats)
	}
}

func TestANamedPanelNeedsNoResearcher(t *testing.T) {
	l := newLab(t, 4)
	sub := submission(2)
	sub.Panel = []string{l.Nodes[2].Agent.String(), l.Nodes[1].Agent.String()}
	submitted := l.submit(l.Nodes[0], sub)
	if notices := fmt.Sprint(submitted.Notices); !strings.Contains(notices, "may go offline") {
		t.Errorf("got %s", notices)
	}
	l.settle()
	l.must(l.Nodes[0].Stop())

	for i, want := range []int{1, 1, 0} {
		if list, err := l.Nodes[1+i].Requests(l.ctx, "", ""); err != nil || len(list.Rounds) != want {
			t.Errorf("node %d may join %d rounds, %v", 1+i, len(list.Rounds), err)
		}
	}
	_, err := l.Nodes[1].Abstain(l.ctx, submitted.Request, "two\nlines")
	l.wantError(err, "one line")
	if status, _ := l.Nodes[1].Status(l.ctx); status.ChainLength != 0 {
		t.Error("a refused abstention signed something")
	}
	_, err = l.Nodes[3].Join(l.ctx, submitted.Request)
	l.wantError(err, "no seat")
	l.commit(l.Nodes[1], submitted.Request, R)
	l.commit(l.Nodes[2], submitted.Request, R)
	if view := l.agreed(submitted.Request, l.Nodes[1:]...); view.Seats[0].Validator != l.Nodes[2].Agent {
		t.Errorf("got %+v", view.Seats)
	}
}

func TestAConvenerThatWasDownSeatsForAResearcherThatIs(t *testing.T) {
	l := newLab(t, 3)
	convener := l.add(nil)
	l.must(convener.Stop())
	sub := submission(1)
	sub.Convener = convener.Agent.String()
	request := l.submit(l.Nodes[2], sub).Request
	l.settle()
	l.must(l.Nodes[2].Stop())

	var err error
	l.impatiently(func(ctx context.Context) bool {
		_, err = l.Nodes[1].Join(ctx, request)
		t.Log(err)
		return err == nil || strings.Contains(err.Error(), "The offer stands")
	})
	if l.wantError(err, "The offer stands"); fault.Of(err) != fault.Unavailable {
		t.Errorf("got %v", fault.Of(err))
	}
	l.must(convener.Start(l.ctx, func(s *nodedir.Settings) { s.Convene = true }))
	l.commit(l.Nodes[1], request, R)
	l.agreed(request, l.Nodes[0], l.Nodes[1], convener)
}

// Nobody can dial these nodes, so they have only the connections that they made.
func TestNodesThatCannotBeDialledTakeFullPart(t *testing.T) {
	l := newLab(t, 1)
	for range 3 {
		l.add(func(s *nodedir.Settings) { s.Announce = []string{"/unix/nowhere"} })
	}
	request := l.submit(l.Nodes[1], submission(2)).Request
	l.commit(l.Nodes[2], request, R)
	l.commit(l.Nodes[3], request, R)
	l.agreed(request, l.Nodes...)
	if peers, _ := l.Nodes[2].Peers(l.ctx); len(peers.Peers) != 1 {
		t.Errorf("a validator reached %d peers, so this test shows nothing", len(peers.Peers))
	}
}

func TestCopiesGoWhereANewcomerCanReadThem(t *testing.T) {
	l := newLab(t, 2)
	researcher, holder := l.Nodes[0], l.Nodes[1]
	for range 16 {
		l.add(func(s *nodedir.Settings) { s.Announce = []string{"/unix/nowhere"} })
	}
	for _, n := range l.Nodes[1:] {
		l.awaitMet(researcher, n.Daemon.Host.ID())
	}
	sub := submission(1)
	sub.Again = true
	var requests []chain.CID
	for range 20 {
		requests = append(requests, l.submit(researcher, sub).Request)
	}
	l.settle()
	for _, n := range l.Nodes {
		if n != holder {
			l.must(n.Stop())
		}
	}
	newcomer := l.add(func(s *nodedir.Settings) { s.Peers = []string{holder.Addr} })
	for _, request := range requests {
		_, err := newcomer.Round(l.ctx, request)
		l.must(err)
	}
}

func TestANamedValidatorDeclinesWithoutJoining(t *testing.T) {
	l := newLab(t, 3)
	sub := submission(1)
	sub.Panel = []string{l.Nodes[1].Agent.String()}
	request := l.submit(l.Nodes[0], sub).Request
	_, err := l.Nodes[1].Abstain(l.ctx, request, "")
	l.must(err)
	l.commit(l.Nodes[2], request, R)
	l.agreed(request, l.Nodes...)
}

func TestCommittingAgain(t *testing.T) {
	l := newLab(t, 3)
	request := l.submit(l.Nodes[0], submission(2)).Request
	first := l.commit(l.Nodes[1], request, R)
	check := func() {
		if again := l.commit(l.Nodes[1], request, R); again.Commitment != first.Commitment || !again.Repeated || again.Acknowledged == 0 {
			t.Errorf("got %+v", again)
		}
		_, err := l.Nodes[1].Commit(l.ctx, api.Commit{Request: request.String(), Outcome: "Reproduced", Details: "on second thought"})
		if l.wantError(err, "cannot be changed"); fault.Of(err) != fault.Invalid {
			t.Errorf("got %v", fault.Of(err))
		}
	}
	check()
	l.commit(l.Nodes[2], request, R)
	l.agreed(request, l.Nodes...)
	check()
}
