package store

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"example.org/valid/chain"
)

func logSize(t *testing.T, disk *vfs.MemFS) (size int64) {
	t.Helper()
	names, err := disk.List("")
	must(t, err)
	for _, name := range names {
		if info, err := disk.Stat(name); err == nil && strings.HasSuffix(name, ".log") {
			size += info.Size()
		}
	}
	return size
}

func TestFewSyncsHaveTheLogsSizeToRecord(t *testing.T) {
	const syncs = 200
	disk := vfs.NewCrashableMem()
	s, sizes := openInMemory(t, disk), map[int64]bool{}
	for i := range syncs {
		apply(t, s, value(fmt.Sprint(i), 0))
		must(t, s.Sync())
		sizes[logSize(t, disk)] = true
	}
	if len(sizes) > syncs/10 {
		t.Errorf("the log had %d sizes in %d syncs", len(sizes), syncs)
	}
}

// Some lives end before their first sync, and some fill several logs.
func TestPowerCutAfterPowerCutLosesNothingSynced(t *testing.T) {
	for seed := range uint64(6) {
		random, disk := rand.New(rand.NewPCG(seed, 0)), vfs.NewCrashableMem()
		var synced []chain.CID
		for life := range 10 {
			s := openInMemory(t, disk)
			for _, c := range synced {
				if data, err := s.Get(c); data == nil {
					t.Fatalf("seed %d, life %d: a synced value is lost: %v", seed, life, err)
				}
			}
			var pending []chain.CID
			for i := range []int{0, 1, 3, 40}[random.IntN(4)] {
				v := value(fmt.Sprintf("%d %*d", life, 1<<random.IntN(18), i), 0)
				apply(t, s, v)
				if pending = append(pending, v.CID); random.IntN(2) == 0 {
					must(t, s.Sync())
					synced, pending = append(synced, pending...), nil
				}
			}
			disk = disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50 * random.IntN(3), RNG: random})
		}
	}
}
