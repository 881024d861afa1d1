package scenario

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"time"

	"example.org/valid/chain"
	"example.org/valid/internal/nodedir"
	"example.org/valid/internal/roundtest"
	"example.org/valid/testnet/internal/archive"
)

// A startTarget is what a daemon may take to start and to idle.
type startTarget struct {
	name        string
	ready       time.Duration
	residentMiB float64
}

var (
	emptyStore = startTarget{"empty", time.Second, 80}
	fullStore  = startTarget{"stored", 2 * time.Second, 300}
)

// startup measures one daemon with an empty store, and again with years of rounds in it.
func startup(ctx context.Context, env Env) (figures Figures, err error) {
	rounds, sample := sized(env, 100_000, 1000), sized(env, 1000, 50)
	if err := needDisk(env.Root, uint64(rounds)*archive.RoundBytes); err != nil {
		return nil, err
	}
	network := roundtest.TimeLocked()
	f := &fleet{env: env}
	defer f.stop(&err)
	if err := f.grow(ctx, network, 1); err != nil {
		return nil, err
	}
	p := f.processes[0]
	missedEmpty, err := emptyStore.measure(ctx, f, p, &figures)
	if err := errors.Join(err, p.child.Stop()); err != nil {
		return figures, err
	}

	began := time.Now()
	records, err := archive.Fill(ctx, nodedir.Dir(p.dir), network, rounds, env.random(0), env.Progress)
	if err != nil {
		return figures, err
	}
	figures.count("rounds_stored", len(records))
	figures.seconds("filling", time.Since(began))
	size, err := sizeOnDisk(p.dir)
	if err != nil {
		return figures, err
	}
	figures.add("on_disk_mib", float64(size)/mebibyte)

	missedFull, err := fullStore.measure(ctx, f, p, &figures)
	if err == nil {
		env.random(1).Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
		err = verifySample(ctx, p.member, records[:sample], &figures)
	}
	return figures, errors.Join(err, missedEmpty, missedFull)
}

// measure starts p several times, from exec to its ready line, and leaves it running.
func (t startTarget) measure(ctx context.Context, f *fleet, p *process, figures *Figures) (missed, err error) {
	var times []time.Duration
	for range sized(f.env, 5, 2) {
		if err := p.child.Stop(); err != nil {
			return nil, err
		}
		began := time.Now()
		if err := f.restart(ctx, p); err != nil {
			return nil, err
		}
		if _, err := p.child.Ready(); err != nil {
			return nil, err
		}
		times = append(times, time.Since(began))
	}
	slowest := quantile(times, 1)
	figures.millis(t.name+"_ready_p50", quantile(times, 0.5))
	figures.millis(t.name+"_ready_max", slowest)

	pause(ctx, sized(f.env, 15*time.Second, time.Second))
	idle, err := readUsage(ctx, p.member)
	if err != nil {
		return nil, err
	}
	figures.add(t.name+"_idle_mib", idle.residentMiB)
	return errors.Join(
		f.env.target(slowest < t.ready, "%s: ready in %s, not under %s", t.name, slowest, t.ready),
		f.env.target(idle.residentMiB < t.residentMiB, "%s: %.0f MiB when idle, not under %.0f", t.name, idle.residentMiB, t.residentMiB),
	), nil
}

func verifySample(ctx context.Context, source member, records []chain.CID, figures *Figures) error {
	var times []time.Duration
	for _, record := range records {
		began := time.Now()
		if _, err := fetchVerified(ctx, source, record); err != nil {
			return err
		}
		times = append(times, time.Since(began))
	}
	figures.count("records_verified", len(records))
	figures.millis("fetch_and_verify_p50", quantile(times, 0.5))
	after, err := readUsage(ctx, source)
	if err == nil {
		figures.add("after_reads_mib", after.residentMiB)
	}
	return err
}

func sizeOnDisk(dir string) (size int64, err error) {
	err = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += info.Size()
		}
		return err
	})
	return size, err
}
