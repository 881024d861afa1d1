package store

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
)

var (
	quiet = slog.New(slog.DiscardHandler)
	basis = chain.Hash{0xff, 0xff, 31: 0xff}
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func value(data string, rank uint64) Value {
	return Value{CID: chain.Sum([]byte(data)), Data: []byte(data), Filings: []harmony.Filing{{Basis: basis, Rank: rank}}}
}

func apply(t *testing.T, s *Store, values ...Value) {
	t.Helper()
	_, err := s.Apply(Change{Values: values})
	must(t, err)
}

// A crash here loses exactly what was not synced, as a power cut would.
func openInMemory(t *testing.T, disk *vfs.MemFS) *Store {
	t.Helper()
	s, err := open("", quiet, &pebble.Options{FS: disk})
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func afterPowerCut(t *testing.T, disk *vfs.MemFS) *Store {
	t.Helper()
	return openInMemory(t, disk.CrashClone(vfs.CrashCloneCfg{}))
}

func TestGetDurableSyncsForANewValueAndNoOther(t *testing.T) {
	disk := vfs.NewCrashableMem()
	s, old, fresh := openInMemory(t, disk), value("old", 1), value("new", 2)
	apply(t, s, old)
	must(t, s.Sync())
	_, err := s.Apply(Change{Values: []Value{fresh}})
	must(t, err)
	for _, v := range []Value{old, fresh} {
		data, err := s.GetDurable(v.CID)
		must(t, err)
		survivor, _ := afterPowerCut(t, disk).Get(fresh.CID)
		if !bytes.Equal(data, v.Data) || (survivor != nil) != (v.CID == fresh.CID) {
			t.Errorf("after reading %q as %q, the new value is on disk: %t", v.Data, data, survivor != nil)
		}
	}
}

func TestSyncKeepsAVerdictWithItsCommitmentThroughAPowerCut(t *testing.T) {
	disk := vfs.NewCrashableMem()
	s, request := openInMemory(t, disk), chain.CID{1}
	commitment, seal := value("commitment", 0), &harmony.Opening{Attestation: []byte("verdict"), Nonce: []byte("nonce")}
	commitment.Outgoing = true
	sent, err := s.Apply(Change{Request: request, Values: []Value{commitment}, Seal: seal, Follow: true})
	must(t, err)

	if lost, _ := afterPowerCut(t, disk).Seal(request); lost != nil {
		t.Fatal("the simulated cut loses nothing, so this test shows nothing")
	}
	must(t, s.Sync())
	s = afterPowerCut(t, disk)
	gotSeal, _ := s.Seal(request)
	outbox, _ := s.Outbox(0, 10)
	followed, _ := s.Followed()
	if !reflect.DeepEqual(gotSeal, seal) || !reflect.DeepEqual(outbox, sent) || len(followed) != 1 {
		t.Errorf("seal %v, outbox %v, followed %v", gotSeal, outbox, followed)
	}
}

func TestAWalkPassesOverWhatWasFiledBeforeATicket(t *testing.T) {
	s, err := Open(t.TempDir(), quiet)
	must(t, err)
	defer func() { _ = s.Close() }()
	apply(t, s, value("old", 1))
	since, fresh := s.NextTicket(), value("new", 2)
	apply(t, s, fresh, value("old", 1))
	var got []chain.CID
	must(t, s.Walk(dht.Cursor{Since: since}, func(_ dht.Point, slot dht.Slot) bool {
		got = append(got, slot.CID)
		return true
	}))
	if want := []chain.CID{fresh.CID, fresh.CID}; !slices.Equal(got, want) { // its own slot, and its filing
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOrderOfRankAndOfArrivalSurviveARestart(t *testing.T) {
	dir := t.TempDir()
	s, err := Open(dir, quiet)
	must(t, err)
	apply(t, s, value("c", 3), value("a", 1))
	must(t, s.Close())
	s, err = Open(dir, quiet)
	must(t, err)
	defer func() { must(t, s.Close()) }()
	apply(t, s, value("b", 2), value("c", 3))

	arrivals, _ := s.Arrivals(basis)
	latest, _ := s.Latest(basis, 0, 3, 1)
	var ranks []uint64
	must(t, s.Scan(basis, dht.Position{Rank: 2}, func(at dht.Position) bool {
		ranks = append(ranks, at.Rank)
		return true
	}))
	if got := string(bytes.Join(arrivals, nil)); got != "cab" || !slices.Equal(latest, []chain.CID{chain.Sum([]byte("b"))}) || !reflect.DeepEqual(ranks, []uint64{2, 3}) {
		t.Errorf("arrivals %q, latest below 3 %v, ranks %v", got, latest, ranks)
	}

	applied := s.applied.Load()
	if apply(t, s, value("a", 1)); s.applied.Load() != applied {
		t.Error("a repeat costs a write")
	}
}

func TestALaterFormatIsRefusedUntouched(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, formatFile), []byte("2\n"), 0o600))
	_, err := Open(dir, quiet)
	if files, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), "upgrade valid") || len(files) != 1 {
		t.Errorf("got %v, and %d files", err, len(files))
	}
}

func TestDamageIsReported(t *testing.T) {
	s, err := Open(t.TempDir(), quiet)
	must(t, err)
	defer func() { must(t, s.Close()) }()
	apply(t, s, Value{CID: chain.CID{1}, Data: []byte("not what the CID names")})
	if data, err := s.Get(chain.CID{1}); data != nil || err == nil {
		t.Errorf("got %q, %v", data, err)
	}
}

func TestAPeerIsNotToldOfPrivateFilings(t *testing.T) {
	s, err := Open(t.TempDir(), quiet)
	must(t, err)
	defer func() { must(t, s.Close()) }()
	public, private := value("public", 1), value("private", 2)
	private.Private, private.Filings = private.Filings, nil
	apply(t, s, public, private)

	count := func(scan func(chain.Hash, dht.Position, func(dht.Position) bool) error) (n int) {
		must(t, scan(basis, dht.Position{}, func(dht.Position) bool { n++; return true }))
		return n
	}
	slot := func(rank uint64, c chain.CID) dht.Slot {
		return dht.Slot{Basis: basis, Position: dht.Position{Rank: rank, CID: c}}
	}
	lacks, err := s.Lacks(slot(2, private.CID), slot(0, public.CID), slot(1, public.CID))
	must(t, err)
	if own, shown := count(s.Scan), count(s.ScanPublic); own != 2 || shown != 1 || !slices.Equal(lacks, []int{0, 1}) {
		t.Errorf("the node sees %d, a peer %d, and an offer finds that it lacks %v", own, shown, lacks)
	}
}
