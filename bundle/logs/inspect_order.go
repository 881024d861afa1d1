package logs

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.org/valid/bundle"
	"example.org/valid/bundle/internal/pyjson"
)

// A sampleKey names one epoch of one Inspect sample.
type sampleKey struct {
	id      string
	epoch   int
	numeric bool
}

func keyOfSample(sample pyjson.Value) sampleKey {
	id := sample.Get("id")
	epoch, _ := sample.Get("epoch").Int() // inspectLeaf refuses a bad one
	return sampleKey{id.Text(), epoch, id.Kind() == pyjson.Number}
}

// An inspectSample is all that is held of a sample until the order is known.
type inspectSample struct {
	sampleKey
	digest  [32]byte
	ordinal int
}

// plant builds the tree in the order of the dataset. If that does not give the
// root that is being checked, it tries the order of a log loaded in Python.
func (r *reading) plant(header pyjson.Value, samples []*inspectSample) ([]*inspectSample, error) {
	listed, err := listedOrder(header.Get("eval"), samples)
	r.tree = r.treeOf(listed)
	if r.against == nil || err == nil && r.tree.Root() == r.against.Root {
		return listed, err
	}
	loaded := loadedOrder(samples)
	if tree := r.treeOf(loaded); tree.Root() == r.against.Root {
		r.notice("the root matches with the samples ordered by epoch and then id, as in a log that Python has loaded")
		r.tree = tree
		return loaded, nil
	}
	return listed, err
}

func (r *reading) treeOf(samples []*inspectSample) *bundle.Tree {
	tree := bundle.NewTree(r.FormatVersion, r.prove...)
	for _, sample := range samples {
		tree.Add(sample.digest)
	}
	return tree
}

// listedOrder follows the dataset's ids, and for each its epochs. It sorts samples.
func listedOrder(eval pyjson.Value, samples []*inspectSample) ([]*inspectSample, error) {
	ids := eval.Get("dataset", "sample_ids")
	if ids.Kind() != pyjson.Array {
		return nil, errors.New("the log has no eval.dataset.sample_ids to order its samples by; run it again with a newer Inspect")
	}
	epochs, _ := eval.Get("config", "epochs").Int()
	compare := func(s *inspectSample, key sampleKey) int {
		return cmp.Or(strings.Compare(s.id, key.id), cmp.Compare(s.epoch, key.epoch))
	}
	slices.SortFunc(samples, func(a, b *inspectSample) int { return cmp.Or(compare(a, b.sampleKey), a.ordinal-b.ordinal) })
	ordered := make([]*inspectSample, 0, len(samples))
	for id := range ids.Items() {
		for key := (sampleKey{id: id.Text(), epoch: 1}); key.epoch <= max(epochs, 1); key.epoch++ {
			i, found := slices.BinarySearchFunc(samples, key, compare)
			if !found {
				return nil, fmt.Errorf("sample %.80q, epoch %d, is listed but not in the log; give a log with all of its samples", key.id, key.epoch)
			}
			if ordered = append(ordered, samples[i]); len(ordered) > 2*len(samples) {
				return nil, errors.New("eval.dataset.sample_ids repeats its ids; give the log as Inspect wrote it")
			}
		}
	}
	return ordered, nil
}

// loadedOrder goes by epoch and then by id, with numbers padded to sort as text.
func loadedOrder(samples []*inspectSample) []*inspectSample {
	padded := make([]string, len(samples))
	ordered := make([]*inspectSample, len(samples))
	for i, s := range samples {
		ordered[i], padded[s.ordinal] = s, s.id
		if digits := strings.TrimPrefix(s.id, "-"); s.numeric {
			padded[s.ordinal] = strings.TrimSuffix(s.id, digits) + strings.Repeat("0", max(0, 20-len(s.id))) + digits
		}
	}
	slices.SortFunc(ordered, func(a, b *inspectSample) int {
		return cmp.Or(cmp.Compare(a.epoch, b.epoch), strings.Compare(padded[a.ordinal], padded[b.ordinal]), a.ordinal-b.ordinal)
	})
	return ordered
}
