package dht_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	kbucket "github.com/libp2p/go-libp2p-kbucket"
	"github.com/libp2p/go-libp2p/core/peer"
	ma "github.com/multiformats/go-multiaddr"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/internal/dhttest"
	"example.org/valid/p2p"
)

var (
	network = chain.Hash{1}
	basis   = chain.Hash{2}
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func bounded(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func grow(t *testing.T, n int) (peers []*dhttest.Peer) {
	for range n {
		var seeds []string
		if len(peers) > 0 {
			seeds = []string{peers[0].Addr}
		}
		peers = append(peers, dhttest.Start(t, network, new(dhttest.Ledger), seeds...))
	}
	return peers
}

func TestAValueGoesToTheKClosestAndAnyPeerGetsIt(t *testing.T) {
	ctx, peers := bounded(t), grow(t, 14)
	author, others := peers[len(peers)-1], peers[:len(peers)-1]
	value := []byte("value")
	author.Place([]dht.Outgoing{{Item: dht.Item{Data: value}}}, 0)

	var ids []peer.ID
	for _, p := range others {
		ids = append(ids, p.Host.ID())
	}
	closest := kbucket.SortClosestPeers(ids, kbucket.ConvertKey(dht.Key(chain.Sum(value))))[:dht.K]
	for _, p := range others {
		if slices.Contains(closest, p.Host.ID()) {
			must(t, p.Ledger.Await(ctx, chain.Sum(value)))
		}
	}
	for _, p := range others {
		if held := len(p.Ledger.Values()) > 0; held != slices.Contains(closest, p.Host.ID()) {
			t.Errorf("%s holds it: %t", p.Host.ID(), held)
		}
		if got, _, err := p.Get(ctx, chain.Sum(value)); err != nil || !bytes.Equal(got, value) {
			t.Errorf("got %q, %v", got, err)
		}
	}
	if _, _, err := author.Get(ctx, chain.CID{9}); !errors.Is(err, dht.ErrNotFound) {
		t.Errorf("got %v", err)
	}
}

func TestAGlanceFindsTheNearestThoughOneOfThemIsGone(t *testing.T) {
	peers := grow(t, 12)
	asker, known := peers[11], peers[10].Host.ID()
	byID := map[peer.ID]*dhttest.Peer{}
	for _, p := range peers[:11] {
		byID[p.Host.ID()] = p
	}
	nearest := kbucket.SortClosestPeers(slices.Collect(maps.Keys(byID)), kbucket.ConvertKey("key"))
	if got := asker.GlanceFrom(known, "key"); !slices.Equal(got, nearest) {
		t.Errorf("got %v, want %v", got, nearest)
	}
	gone := nearest[slices.IndexFunc(nearest, func(p peer.ID) bool { return p != known })]
	must(t, byID[gone].Host.Close())
	if got, want := asker.GlanceFrom(known, "key"), slices.DeleteFunc(nearest, func(p peer.ID) bool { return p == gone }); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSyncTakesTheUnionOfEveryPage(t *testing.T) {
	peers := grow(t, 3)
	for i := range 1000 {
		peers[i%2].Ledger.Put(fmt.Appendf(nil, "%04096d", i), basis)
	}
	must(t, peers[2].Sync(bounded(t), dht.Query{Basis: basis, Patience: dht.Patient}))
	if got := len(peers[2].Ledger.Values()); got != 1000 {
		t.Errorf("got %d values", got)
	}
}

func TestAHolderThatListsJunkIsCutOff(t *testing.T) {
	holder := dhttest.Start(t, network, new(dhttest.Ledger))
	for i := range 200 {
		holder.Ledger.Put(fmt.Appendf(nil, "%060000d", i), basis)
	}
	judged := map[chain.CID]bool{}
	reader := dhttest.Start(t, network, &dhttest.Ledger{Judge: func(_ *dhttest.Ledger, item dht.Item) dht.Receipt {
		judged[chain.Sum(item.Data)] = true
		return dht.Refuse(errors.New("junk"))
	}}, holder.Addr)
	if err := reader.Sync(bounded(t), dht.Query{Basis: basis}); !strings.Contains(fmt.Sprint(err), "mostly invalid") || len(judged) > 30 {
		t.Errorf("got %v after %d values", err, len(judged))
	}
}

func TestAWatcherIsPushedToAndRepairsItsHolders(t *testing.T) {
	ctx, peers := bounded(t), grow(t, 2)
	holder, watcher := peers[0], peers[1]
	watcher.Ledger.Put([]byte("only the watcher has this"), basis)
	watch := watcher.Watch(basis)
	must(t, watch.Sync(ctx, 0, dht.Hasty))
	must(t, holder.Ledger.Await(ctx, chain.Sum([]byte("only the watcher has this"))))

	id := []byte(watcher.Host.ID())
	holder.Forward(basis, []dht.Item{{Data: []byte("told"), Told: id[len(id)-8:]}, {Data: []byte("news"), Told: id[:8]}})
	must(t, watcher.Ledger.Await(ctx, chain.Sum([]byte("news"))))
	if told, _ := watcher.Ledger.Get(chain.Sum([]byte("told"))); told != nil {
		t.Error("the holder passed on what the watcher had been told")
	}

	holder.Ledger.Put([]byte("its push was lost"), basis)
	must(t, watch.Renew(ctx, 0))
	must(t, watcher.Ledger.Await(ctx, chain.Sum([]byte("its push was lost"))))

	select {
	case <-watch.Stale(): // from meeting the holder
	default:
	}
	must(t, holder.Host.Close())
	select {
	case <-watch.Stale():
	case <-ctx.Done():
		t.Error("the watch did not notice that its holder left")
	}
}

func TestAPushThatWatchesIsSentOnlyWhatItLacks(t *testing.T) {
	ctx, got := bounded(t), make(chan string, 8)
	holder := dhttest.Start(t, network, new(dhttest.Ledger))
	watcher := dhttest.Start(t, network, &dhttest.Ledger{Judge: func(_ *dhttest.Ledger, item dht.Item) dht.Receipt {
		got <- string(item.Data)
		return dht.Receipt{}
	}}, holder.Addr)
	holder.Ledger.Put([]byte("both have this"), basis)
	holder.Ledger.Put([]byte("news"), basis)
	watcher.Ledger.Put([]byte("both have this"), basis)
	push := func(watch *dht.Watch, value string) {
		_, err := watcher.Publish(dht.Push{Basis: basis, Watch: watch, Values: []dht.Outgoing{{Item: dht.Item{Data: []byte(value)}}}}).Acks(ctx)
		must(t, err)
	}
	stopped := watcher.Watch(basis)
	stopped.Stop()
	push(stopped, "too late to watch")
	holder.Forward(basis, []dht.Item{{Data: []byte("not watched")}})

	watcher.Ledger.Put([]byte("too late to watch"), basis)
	push(watcher.Watch(basis), "offer")
	holder.Forward(basis, []dht.Item{{Data: []byte("last")}})
	must(t, watcher.Ledger.Await(ctx, chain.Sum([]byte("news"))))
	must(t, watcher.Ledger.Await(ctx, chain.Sum([]byte("last"))))
	if n := len(got); n != 2 {
		t.Errorf("the watcher was sent %d values, starting with %q", n, <-got)
	}
}

func TestAHolderThatWaitsForALaterBatchGetsIt(t *testing.T) {
	ctx := bounded(t)
	holder := dhttest.Start(t, network, &dhttest.Ledger{Judge: func(l *dhttest.Ledger, item dht.Item) dht.Receipt {
		if string(item.Data) == "early" {
			l.Put([]byte("waiting"))
			_ = l.Await(ctx, chain.Sum([]byte("awaited")))
		}
		return dht.Receipt{}
	}})
	author := dhttest.Start(t, network, new(dhttest.Ledger), holder.Addr)
	first := author.Host.Network().ConnsToPeer(holder.Host.ID())
	author.Place([]dht.Outgoing{{Item: dht.Item{Data: []byte("early")}}}, 0)
	must(t, holder.Ledger.Await(ctx, chain.Sum([]byte("waiting"))))
	author.Place([]dht.Outgoing{{Item: dht.Item{Data: []byte("awaited")}}}, 0)
	must(t, holder.Ledger.Await(ctx, chain.Sum([]byte("early"))))
	if first[0].IsClosed() {
		t.Error("the second batch left only once the first had timed out")
	}
}

func TestAWatchIsAstrayOnceANearerHolderIsKnown(t *testing.T) {
	ctx, peers := bounded(t), grow(t, 2)
	watch := peers[1].Watch(basis)
	must(t, watch.Sync(ctx, 0, dht.Hasty))
	if watch.IsAstray() {
		t.Error("it is astray at its only holder")
	}
	newcomer := dhttest.Start(t, network, new(dhttest.Ledger), peers[1].Addr)
	peers[1].Meet(newcomer.Host.ID())
	if !watch.IsAstray() {
		t.Error("it is content with one of two holders")
	}
	if must(t, watch.Sync(ctx, 0, dht.Hasty)); watch.IsAstray() {
		t.Error("it is astray after a sync")
	}
}

// Each value here refers to the one that is a byte shorter.
func TestASenderSuppliesWhatAHolderLacks(t *testing.T) {
	for _, depth := range []int{2, 3} {
		holder := dhttest.Start(t, network, &dhttest.Ledger{Judge: func(l *dhttest.Ledger, item dht.Item) dht.Receipt {
			ref := chain.Sum(item.Data[1:])
			if held, _ := l.Get(ref); held == nil && len(item.Data) == depth {
				return dht.Receipt{Refused: "missing", Missing: []chain.CID{ref}, Needs: basis}
			}
			if held, _ := l.Get(chain.Sum([]byte("x"))); held == nil && len(item.Data) == 3 {
				return dht.Receipt{Refused: "more is missing", Needs: basis}
			}
			return dht.Receipt{}
		}})
		sender := dhttest.Start(t, network, new(dhttest.Ledger), holder.Addr)
		sender.Ledger.Put([]byte("x"), basis)
		sender.Ledger.Put([]byte("xx"), basis)
		if acks, err := sender.Push(bounded(t), basis, bytes.Repeat([]byte("x"), depth)); acks != 1 {
			t.Errorf("depth %d: %d acks, %v", depth, acks, err)
		}
	}
}

func TestOnlyAnAudienceThatTookAValueCountsAsTold(t *testing.T) {
	ctx, seen := bounded(t), make(chan dht.Item, 1)
	holder := dhttest.Start(t, network, &dhttest.Ledger{Judge: func(_ *dhttest.Ledger, item dht.Item) dht.Receipt {
		seen <- item
		return dht.Receipt{}
	}})
	picky := dhttest.Start(t, network, &dhttest.Ledger{Judge: func(*dhttest.Ledger, dht.Item) dht.Receipt {
		return dht.Refuse(errors.New("not today"))
	}}, holder.Addr)
	author := dhttest.Start(t, network, new(dhttest.Ledger), holder.Addr, picky.Addr)
	author.Publish(dht.Push{
		Basis: basis, Audience: []peer.ID{picky.Host.ID()},
		Values: []dht.Outgoing{{Item: dht.Item{Data: []byte("value")}}},
	})
	must(t, holder.Ledger.Await(ctx, chain.Sum([]byte("value"))))
	if item := <-seen; len(item.Told) > 0 {
		t.Errorf("the holder heard that %x were told", item.Told)
	}
}

func TestAPublishCountsOnlyWhatWasTaken(t *testing.T) {
	alone := dhttest.Start(t, network, new(dhttest.Ledger))
	if acks, err := alone.Push(bounded(t), basis, []byte("value")); acks != 0 || !errors.Is(err, dht.ErrNoPeers) {
		t.Errorf("with no peers: %d acks, %v", acks, err)
	}
	picky := dhttest.Start(t, network, &dhttest.Ledger{Judge: func(*dhttest.Ledger, dht.Item) dht.Receipt {
		return dht.Refuse(errors.New("not today"))
	}})
	sender := dhttest.Start(t, network, new(dhttest.Ledger), picky.Addr)
	if acks, err := sender.Push(bounded(t), basis, []byte("value")); acks != 0 || !strings.Contains(fmt.Sprint(err), "not today") {
		t.Errorf("refused: %d acks, %v", acks, err)
	}
}

func TestAPeerOfAnotherNetworkIsNamed(t *testing.T) {
	other := dhttest.Start(t, chain.Hash{7}, new(dhttest.Ledger))
	p := dhttest.Start(t, network, new(dhttest.Ledger), other.Addr)
	if err := p.Unreached()[other.Host.ID()]; len(p.Peers()) != 0 || !strings.Contains(fmt.Sprint(err), "another network") {
		t.Errorf("%d peers, %v", len(p.Peers()), err)
	}
}

func TestAskingAHostThatIsNoNode(t *testing.T) {
	h, err := p2p.NewHost(p2p.Config{})
	must(t, err)
	defer func() { _ = h.Close() }()
	_, err = p2p.Listen(h, ma.StringCast("/ip4/127.0.0.1/tcp/0"))
	must(t, err)
	_, err = dht.Ask(bounded(t), peer.AddrInfo{ID: h.ID(), Addrs: h.Addrs()}, chain.CID{1})
	if err == nil || !strings.Contains(err.Error(), "not a valid node") {
		t.Errorf("got %v", err)
	}
}
