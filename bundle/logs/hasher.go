package logs

import (
	"bytes"
	"fmt"

	"example.org/valid/bundle"
	"example.org/valid/bundle/internal/pyjson"
)

// A shaper appends the JSON of the leaf that a harness's record stands for.
type shaper func(dst []byte, record pyjson.Value) ([]byte, error)

// A hasher turns records into leaves.
type hasher struct {
	version bundle.Version
	// shape is nil where a record is its own leaf.
	shape shaper
	means []bundle.Mean
	// keep picks, by their place in the feed, the leaves that get their text.
	keep func(ordinal int) bool
	// identify is set for Inspect, whose leaves are ordered afterwards.
	identify func(record pyjson.Value) sampleKey
}

type leaf struct {
	digest [32]byte
	text   []byte
	// fields holds one value for each mean.
	fields []float64
	key    sampleKey
}

// A worker is a hasher with the memory that one goroutine reuses.
type worker struct {
	hasher
	recordParser, leafParser pyjson.Parser
	inflated                 bytes.Buffer
	shaped, canonical        []byte
}

func (w *worker) hashBatch(b *batch) error {
	start := 0
	for i, r := range b.records {
		if r.member == nil {
			if err := w.hash(&b.leaves[i], b.data[start:r.end], b.first+i); err != nil {
				return pyjson.OnLine(r.line, err)
			}
			start = r.end
			continue
		}
		err := inflate(&w.inflated, r.member)
		if err == nil {
			err = w.hash(&b.leaves[i], w.inflated.Bytes(), b.first+i)
		}
		if err != nil {
			return fmt.Errorf("%.200q: %w", r.member.Name, err)
		}
	}
	return nil
}

func (w *worker) hash(l *leaf, record []byte, ordinal int) error {
	sample, err := w.recordParser.Parse(record)
	if err != nil {
		return err
	}
	*l = leaf{fields: l.fields[:0]}
	if w.identify != nil {
		l.key = w.identify(sample)
	}
	if w.shape != nil {
		if w.shaped, err = w.shape(w.shaped[:0], sample); err != nil {
			return err
		}
		if sample, err = w.leafParser.Parse(w.shaped); err != nil {
			return err
		}
	}
	if w.canonical, err = sample.AppendCanonical(w.canonical[:0]); err != nil {
		return err
	}
	l.digest = w.version.CanonicalLeaf(w.canonical)
	if w.keep != nil && w.keep(ordinal) {
		l.text = bytes.Clone(w.canonical)
	}
	for _, mean := range w.means {
		value, err := sample.Field(mean.Field)
		if err != nil {
			return err
		}
		l.fields = append(l.fields, value)
	}
	return nil
}
