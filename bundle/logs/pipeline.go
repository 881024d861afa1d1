package logs

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/klauspost/compress/zip"
)

const (
	// A batch closes at either bound: enough work to outweigh handing it over,
	// and little enough to stay in a core's cache.
	batchBytes   = 512 << 10
	batchRecords = 2048
	// flightBytes bounds the records that are read but not yet hashed, whatever
	// the number of cores. A larger record goes through alone.
	flightBytes = 64 << 20
	maxWorkers  = 8
)

// A feed puts a log's records into a pipeline, in order.
type feed func(*pipeline) error

// A record lies in its batch's data, or else is a member of a zip.
type record struct {
	end, line int
	member    *zip.File
}

type batch struct {
	first   int // the ordinal of the first record
	size    int
	data    []byte
	records []record
	leaves  []leaf
	hashed  chan error
}

// A pipeline hashes records on every core. The feeding goroutine also collects
// the leaves, in order, so the first bad record is the one reported.
type pipeline struct {
	ctx     context.Context
	collect func(*leaf)
	work    chan *batch
	filling *batch
	flying  []*batch
	flown   int // the bytes in flying
	spare   []*batch
	records int
	err     error
}

// run hashes what records feeds, and gives collect each leaf, which lasts for that call.
func (h hasher) run(ctx context.Context, records feed, collect func(*leaf)) error {
	workers := min(runtime.GOMAXPROCS(0), maxWorkers)
	p := &pipeline{ctx: ctx, collect: collect, work: make(chan *batch, 4*workers)}
	var running sync.WaitGroup
	defer running.Wait()
	defer close(p.work)
	for range workers {
		running.Go(func() {
			w := worker{hasher: h}
			for b := range p.work {
				b.hashed <- w.hashBatch(b)
			}
		})
	}
	p.startBatch()
	fed := records(p)
	p.launch()
	for p.err == nil && len(p.flying) > 0 {
		p.land()
	}
	if p.err != nil {
		return p.err
	}
	return fed
}

// addText adds the record that next appends, which starts on the line it returns.
func (p *pipeline) addText(next func(dst []byte) ([]byte, int, error)) error {
	b := p.filling
	data, line, err := next(b.data)
	if err != nil {
		return err
	}
	size := len(data) - len(b.data)
	b.data = data
	return p.add(record{end: len(data), line: line}, size)
}

func (p *pipeline) add(r record, size int) error {
	b := p.filling
	b.records, b.size = append(b.records, r), b.size+size
	p.records++
	if b.size >= batchBytes || len(b.records) == batchRecords {
		p.launch()
		p.startBatch()
	}
	return p.err
}

// launch hands the batch that is filling to the workers, once there is room.
func (p *pipeline) launch() {
	b := p.filling
	for p.err == nil && len(p.flying) > 0 && (len(p.flying) == cap(p.work) || p.flown+b.size > flightBytes) {
		p.land()
	}
	if p.err == nil {
		b.leaves = slices.Grow(b.leaves[:0], len(b.records))[:len(b.records)]
		p.flying, p.flown = append(p.flying, b), p.flown+b.size
		p.work <- b
	}
}

// land collects the oldest batch.
func (p *pipeline) land() {
	b := p.flying[0]
	if p.err = <-b.hashed; p.err != nil {
		return
	}
	for i := range b.leaves {
		p.collect(&b.leaves[i])
	}
	if cap(b.data) > 4*max(len(b.data), batchBytes) {
		b.data = nil // or each batch would end up as large as the largest sample
	}
	p.flying, p.flown, p.spare = p.flying[1:], p.flown-b.size, append(p.spare, b)
	p.err = p.ctx.Err()
}

func (p *pipeline) startBatch() {
	b := &batch{hashed: make(chan error, 1)}
	if last := len(p.spare) - 1; last >= 0 {
		b, p.spare = p.spare[last], p.spare[:last]
	}
	b.first, b.size, b.data, b.records = p.records, 0, b.data[:0], b.records[:0]
	p.filling = b
}
