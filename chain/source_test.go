package chain_test

import (
	"errors"
	"sync"
	"testing"

	"example.org/valid/chain"
)

func accept(*chain.Action) error { return nil }

func walk(actions ...*chain.Action) error {
	w := chain.Walk{Agent: key.Agent()}
	for _, a := range actions {
		if err := w.Step(a); err != nil {
			return err
		}
	}
	_, err := w.End()
	return err
}

func TestConcurrentAppendsMakeOneChain(t *testing.T) {
	source := chain.NewSource(key, network)
	var written []*chain.Action
	var appending sync.WaitGroup
	for range 50 {
		appending.Go(func() {
			_, _ = source.Append(1, "note", []byte{1}, accept, func(a *chain.Action) error {
				written = append(written, a)
				return nil
			})
		})
	}
	appending.Wait()
	if length, head := source.Head(); length != 50 || head != written[49].CID || walk(written...) != nil {
		t.Errorf("length %d, walk %v", length, walk(written...))
	}
}

func TestARefusedActionTakesNoPosition(t *testing.T) {
	source, refusal := chain.NewSource(key, network), errors.New("no")
	_, err := source.Append(1, "note", []byte{1}, func(*chain.Action) error { return refusal }, nil)
	a, _ := source.Append(1, "note", []byte{2}, accept, accept)
	if !errors.Is(err, refusal) || a.Seq != 0 {
		t.Errorf("got %v, then seq %d", err, a.Seq)
	}
}

// A write that is reported as failed may have landed.
func TestNothingIsSignedAfterAFailedWrite(t *testing.T) {
	source, full := chain.NewSource(key, network), errors.New("disk full")
	var landed *chain.Action
	_, _ = source.Append(1, "note", []byte{1}, accept, func(a *chain.Action) error {
		landed = a
		return full
	})
	if _, err := source.Append(1, "note", []byte{2}, accept, accept); !errors.Is(err, full) {
		t.Fatalf("got %v", err)
	}

	restarted := chain.NewSource(key, network)
	restarted.Adopt(landed)
	next, err := restarted.Append(2, "note", []byte{2}, accept, accept)
	if err != nil || walk(landed, next) != nil || restarted.Adopt(landed) {
		t.Errorf("after a restart: %v, walk %v", err, walk(landed, next))
	}
}

func TestWalk(t *testing.T) {
	after := func(prev *chain.Action, entry string) *chain.Action {
		return sign(t, chain.Header{Seq: prev.Seq + 1, Prev: prev.CID}, entry)
	}
	a := sign(t, chain.Header{}, "a")
	b, rival := after(a, "b"), after(a, "rival")
	c := after(b, "c")
	for name, test := range map[string]struct {
		actions []*chain.Action
		want    error
	}{
		"whole":               {[]*chain.Action{a, b, b, c}, nil},
		"two at one seq":      {[]*chain.Action{a, b, rival}, chain.ErrFork},
		"the other branch":    {[]*chain.Action{a, rival, c}, chain.ErrFork},
		"a gap":               {[]*chain.Action{a, c}, chain.ErrGap},
		"no start":            {[]*chain.Action{b, c}, chain.ErrGap},
		"a fork beyond a gap": {[]*chain.Action{b, rival}, chain.ErrFork},
	} {
		if err := walk(test.actions...); !errors.Is(err, test.want) {
			t.Errorf("%s: got %v, want %v", name, err, test.want)
		}
	}
}
