package testnet_test

import (
	"context"
	"crypto/sha256"
	"flag"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/dhttest"
	"example.org/valid/internal/node"
	"example.org/valid/internal/nodedir"
	"example.org/valid/testnet"
)

const (
	R = harmony.Reproduced
	F = harmony.FailedToReproduce
)

var depositHash = chain.Hash(sha256.Sum256([]byte("deposit")))

func TestMain(m *testing.M) {
	// The parallel tests mostly wait for deadlines, so more can run than there are cores.
	_ = flag.Set("test.parallel", "8")
	m.Run()
}

// A lab is a cluster under test. Whatever fails in one of its methods fails the test.
type lab struct {
	testing.TB
	*testnet.Cluster
	ctx context.Context
}

// newLab starts n nodes. Their grace is an hour, so they poll every five
// minutes, and any round that ends in a test was carried by pushes alone.
func newLab(t testing.TB, n int) *lab {
	cluster := testnet.NewCluster(t.TempDir())
	cluster.Network.Grace = harmony.SpanOf(time.Hour)
	return newLabOf(t, cluster, n)
}

func newLabOn(t testing.TB, network harmony.Network, n int) *lab {
	return newLabOf(t, &testnet.Cluster{Root: t.TempDir(), Network: network}, n)
}

func newLabOf(t testing.TB, cluster *testnet.Cluster, n int) *lab {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	l := &lab{t, cluster, ctx}
	t.Cleanup(func() {
		cancel()
		l.must(l.Close())
	})
	l.must(l.Grow(ctx, n))
	return l
}

func (l *lab) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l *lab) wantError(err error, text string) {
	l.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		l.Fatalf("got error %v, want one with %q", err, text)
	}
}

func (l *lab) add(configure func(*nodedir.Settings)) *testnet.Node {
	l.Helper()
	n, err := l.Add(l.ctx, configure)
	l.must(err)
	return n
}

// stranger joins the network as a peer that keeps, and sends, anything.
func (l *lab) stranger() *dhttest.Peer {
	l.Helper()
	stranger := dhttest.Start(l.TB, l.Network.ID(), new(dhttest.Ledger), l.Nodes[0].Addr)
	l.awaitMet(l.Nodes[0], stranger.Host.ID())
	return stranger
}

// awaitMet returns once n knows whether it can dial a peer. Whoever joins is
// ready before the nodes that it dialled have taken note of it.
func (l *lab) awaitMet(n *testnet.Node, id peer.ID) {
	l.Helper()
	for met := false; !met; {
		l.must(l.ctx.Err())
		peers, err := n.Peers(l.ctx)
		l.must(err)
		met = slices.ContainsFunc(peers.Peers, func(p node.Peer) bool { return p.Agent == id.String() && p.Dialable != nil })
	}
}

func submission(seats int) api.Submission {
	return api.Submission{DataHash: depositHash.String(), URL: "https://example.org/deposit.zip", Validators: seats}
}

func (l *lab) submit(n *testnet.Node, sub api.Submission) node.Submitted {
	l.Helper()
	submitted, err := n.Submit(l.ctx, sub)
	l.must(err)
	return submitted
}

func (l *lab) join(n *testnet.Node, request chain.CID) {
	l.Helper()
	_, err := n.Join(l.ctx, request)
	l.must(err)
}

func (l *lab) commit(n *testnet.Node, request chain.CID, outcome harmony.Outcome) node.Committed {
	l.Helper()
	committed, err := n.Commit(l.ctx, api.Commit{Request: request.String(), Outcome: string(outcome)})
	l.must(err)
	return committed
}

// agreed waits for the round at each node, and returns the one record that they have.
func (l *lab) agreed(request chain.CID, nodes ...*testnet.Node) (view node.RoundView) {
	l.Helper()
	for i, n := range nodes {
		got, err := n.Wait(l.ctx, request)
		l.must(err)
		if got.Record == nil || i > 0 && *got.Record != *view.Record {
			l.Fatalf("%s has the round %s with record %v, and the nodes before it have %v", n.Dir, got.Phase, got.Record, view.Record)
		}
		view = got
	}
	return view
}

// play runs a round by the first node, with a verdict from each of the next.
func (l *lab) play(outcomes ...harmony.Outcome) node.RoundView {
	l.Helper()
	request := l.submit(l.Nodes[0], submission(len(outcomes))).Request
	for i, outcome := range outcomes {
		l.commit(l.Nodes[1+i], request, outcome)
	}
	return l.agreed(request, l.Nodes[:1+len(outcomes)]...)
}

func (l *lab) settle() {
	l.Helper()
	l.must(l.Settle(l.ctx))
}

// impatiently gives try ever longer until it succeeds. It is for a call that
// ends only by its deadline, but must get far enough first.
func (l *lab) impatiently(try func(context.Context) bool) {
	l.Helper()
	for patience, done := 300*time.Millisecond, false; !done; patience *= 2 {
		l.must(l.ctx.Err())
		ctx, cancel := context.WithTimeout(l.ctx, patience)
		done = try(ctx)
		cancel()
	}
}
