package testnet_test

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/ipfs/go-cid"
	"github.com/libp2p/go-libp2p"
	kad "github.com/libp2p/go-libp2p-kad-dht"
	"github.com/libp2p/go-libp2p/core/protocol"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
	"example.org/valid/internal/audit"
	"example.org/valid/internal/roundtest"
	"example.org/valid/p2p"
	"example.org/valid/testnet"
)

// byCID is all that a stock client needs to know of valid's values.
type byCID struct{}

func (byCID) Select(string, [][]byte) (int, error) { return 0, nil }

func (byCID) Validate(key string, value []byte) error {
	want, err := cid.Decode(strings.TrimPrefix(key, "/valid/"))
	if err != nil {
		return err
	}
	if got, err := want.Prefix().Sum(value); err != nil || got != want {
		return errors.New("the value does not match its CID")
	}
	return nil
}

func TestAStockKademliaClientFetchesByCID(t *testing.T) {
	l := newLab(t, 12)
	view := l.play(R, R, R)
	l.settle()
	entry := l.Nodes[len(l.Nodes)-1]
	identity, err := entry.Identity(l.ctx)
	l.must(err)

	host, err := libp2p.New(libp2p.NoListenAddrs)
	l.must(err)
	defer func() { _ = host.Close() }()
	client, err := kad.New(host, kad.Mode(kad.ModeClient),
		kad.ProtocolPrefix(protocol.ID(identity.DHTPrefix)), kad.NamespacedValidator("valid", byCID{}))
	l.must(err)
	defer func() { _ = client.Close() }()
	info, err := p2p.ParsePeer(entry.Addr)
	l.must(err)
	l.must(host.Connect(l.ctx, info))
	_, err = client.RoutingTable().TryAddPeer(info.ID, true, false)
	l.must(err)

	for text, c := range map[string]chain.CID{"commitment": view.Reveals[0].Commitment, "reveal": view.Reveals[0].Reveal, "ExactMatch": *view.Record} {
		if value, err := client.GetValue(l.ctx, "/valid/"+c.String()); err != nil || !bytes.Contains(value, []byte(text)) {
			t.Errorf("%s: got %q, %v", text, value, err)
		}
	}

	junk := []byte("junk")
	_ = client.PutValue(l.ctx, dht.Key(chain.Sum(junk)), junk) // it reports no refusal
	if _, _, err := l.stranger().Get(l.ctx, chain.Sum(junk)); !errors.Is(err, dht.ErrNotFound) {
		t.Errorf("PutValue got past the rules: %v", err)
	}
}

func scriptFor(l *lab) roundtest.Options {
	return roundtest.Options{Network: l.Network, Start: chain.At(time.Now().Add(-time.Minute)), Terms: func(r *harmony.Request) {
		r.RevealBy = r.CommitBy.Add(24 * time.Hour)
	}}
}

func TestEveryHolderChecksARevealAgainstItsCommitment(t *testing.T) {
	l := newLab(t, 1)
	s, v := roundtest.Play(t, scriptFor(l), R, R, "")
	sender, basis := l.stranger(), harmony.RoundBasis(s.Request.CID)
	for _, a := range s.Actions {
		sender.Ledger.Put(a.Bytes, basis)
	}
	honest := v[2].Opening
	v[2].Opening = v[2].Seal(harmony.Attestation{Outcome: F})
	changed := v[2].Reveal(v[2]).Revealed

	// As a holder of its CID, of its author's chain, and then of its round.
	for _, under := range []chain.Hash{{1}, harmony.AgentBasis(v[2].Agent), basis} {
		_, err := sender.Push(l.ctx, under, changed.Bytes)
		l.wantError(err, "does not open its commitment")
	}
	if _, _, err := sender.Get(l.ctx, changed.CID); !errors.Is(err, dht.ErrNotFound) {
		t.Errorf("the holder kept it: %v", err)
	}

	v[2].Opening = honest
	_, err := sender.Push(l.ctx, basis, v[2].Reveal(v[2]).Revealed.Bytes)
	l.must(err)
	if view := l.agreed(s.Request.CID, l.Nodes[0]); view.Agreement != harmony.ExactMatch {
		t.Errorf("got %+v", view)
	}
}

func TestAHolderTakesNoRecordOnAPeersWord(t *testing.T) {
	l := newLab(t, 1)
	s, _ := roundtest.Play(t, scriptFor(l), F, F, R)
	flattering, _ := roundtest.Play(t, roundtest.Options{Network: l.Network, Start: s.Request.Time - 1, Terms: func(r *harmony.Request) { *r = s.Terms }}, R, R, R)
	sender := l.stranger()
	_, err := sender.Push(l.ctx, chain.Hash{1}, s.Proof().Record)
	l.wantError(err, "its request is missing")

	for _, a := range s.Actions {
		sender.Ledger.Put(a.Bytes, harmony.RoundBasis(s.Request.CID))
	}
	_, err = sender.Push(l.ctx, chain.Hash{1}, flattering.Proof().Record)
	l.wantError(err, "does not follow from the evidence")
	_, err = sender.Push(l.ctx, chain.Hash{1}, s.Proof().Record)
	l.must(err)
}

func TestAnAuditSeesCheatingThatCameAfterTheRecord(t *testing.T) {
	l := newLab(t, 1)
	s, _ := roundtest.Play(t, scriptFor(l), F)
	holder := l.stranger()
	source := audit.Source{Proof: l.Nodes[0].Proof}
	for _, cheated := range []bool{false, true} {
		if cheated {
			roundtest.Finish([]*roundtest.Validator{s.Seat("friend", 0)}, R)
		}
		for _, a := range s.Actions {
			holder.Ledger.Put(a.Bytes, harmony.RoundBasis(s.Request.CID))
		}
		if report, err := audit.Ask(l.ctx, s.Request.CID, []audit.Source{source}); err != nil || (len(report.Warrants) > 0) != cheated {
			t.Errorf("cheated %t: got %+v, %v", cheated, report, err)
		}
	}
}

func TestBadBytesFromAPeerAreRefusedWithAReason(t *testing.T) {
	l := newLab(t, 2)
	sender := l.stranger()
	genuine := roundtest.New(t, 1, scriptFor(l)).Request.Bytes
	future := scriptFor(l)
	future.Start = chain.At(time.Now().Add(time.Hour))

	for reason, value := range map[string][]byte{
		"past the end":             []byte("\x99\x01\xc6\xff\xff\xff\xff"),
		"nested more than":         bytes.Repeat([]byte{0x91}, 60000),
		"over the limit of 65536":  make([]byte, 100_000),
		"not a record":             []byte("\x81\xa1a\x01"),
		"signature does not match": bytes.Replace(genuine, []byte("deposit.zip"), []byte("deposit.exe"), 1),
		"belongs to network":       roundtest.New(t, 1, roundtest.Options{Network: testnet.NewNetwork()}).Request.Bytes,
		"dated in the future":      roundtest.New(t, 1, future).Request.Bytes,
	} {
		_, err := sender.Push(l.ctx, chain.Hash{1}, value)
		l.wantError(err, reason)
	}

	client := p2p.NewClient(l.ctx, sender.Host, dht.Prefix(l.Network.ID())+"/hold/1", 4096)
	for reason, call := range map[string]struct {
		op   p2p.Op
		body string
	}{
		"nested more than":      {1, strings.Repeat("\x91", p2p.MaxRequestSize)},
		"past the end":          {1, "\x81\xa5items\xdd\xff\xff\xff\xff"},
		"over the limit of 256": {1, "\x81\xa5items\xdc\x01\x01" + strings.Repeat("\x80", 257)},
		"has 3 bytes":           {2, "abc"},
		"not canonical":         {3, "\x80"},
		"unknown call":          {99, ""},
	} {
		_, err := client.Call(l.ctx, l.Nodes[0].Daemon.Host.ID(), call.op, []byte(call.body), time.Minute)
		l.wantError(err, reason)
	}
	l.play(R)
}

func TestANewRequestIsAnnounced(t *testing.T) {
	l := newLab(t, 2)
	listener := l.stranger()
	// Gossip is best effort, and the listener's subscription may not have arrived.
	sub := submission(1)
	sub.Again = true
	l.impatiently(func(ctx context.Context) bool {
		return listener.Ledger.AwaitAnnouncement(ctx, l.submit(l.Nodes[1], sub).Request) == nil
	})
}

func TestListsArePaged(t *testing.T) {
	l := newLab(t, 2)
	sub := submission(1)
	sub.Again = true
	const total = 130
	for range total {
		l.submit(l.Nodes[0], sub)
	}
	l.settle()
	seen, pages := map[chain.CID]bool{}, 0
	for cursor := ""; pages == 0 || cursor != ""; pages++ {
		list, err := l.Nodes[1].Requests(l.ctx, "", cursor)
		l.must(err)
		for _, round := range list.Rounds {
			seen[round.Request] = true
		}
		cursor = list.Next
	}
	if len(seen) != total || pages != 2 {
		t.Errorf("%d requests on %d pages", len(seen), pages)
	}
}
