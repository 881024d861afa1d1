package dht

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
	"example.org/valid/chain/canon"
	"example.org/valid/p2p"
)

const (
	// maxRun is how many slots are compared in one call.
	maxRun = 1024
	// A run no longer than shortRun is listed at once, without trying its digest.
	shortRun = 16
	// handoverBatch is small, so that a round's next step never waits long behind one.
	handoverBatch = 64
)

// An offerCall asks which of some slots a holder lacks. With a digest it has
// only the first, and asks whether the holder's Count slots from there on are the same.
type offerCall struct {
	Slots  []Slot     `msgpack:"slots,omitempty"`
	Count  int        `msgpack:"count,omitempty"`
	Digest chain.Hash `msgpack:"digest,omitempty"`
}

type offerReply struct {
	Same  bool  `msgpack:"same,omitempty"`
	Lacks []int `msgpack:"lacks,omitempty"`
}

// A runDigest hashes slots in order.
type runDigest struct{ joined []byte }

func (r *runDigest) add(s Slot) { r.joined = append(append(r.joined, s.Basis[:]...), s.CID[:]...) }

func (r *runDigest) sum() chain.Hash { return sha256.Sum256(r.joined) }

func newRunDigest(slots int) *runDigest { return &runDigest{make([]byte, 0, slots*2*sha256.Size)} }

func (d *DHT) serveOffer(from peer.ID, body []byte) ([]byte, error) {
	var call offerCall
	if err := canon.Unmarshal(body, &call); err != nil {
		return nil, err
	}
	if len(call.Slots) == 0 || len(call.Slots) > maxRun || call.Count > maxRun {
		return nil, fmt.Errorf("an offer takes 1 to %d slots", maxRun)
	}
	d.charge(from, call.Count/slotsPerUnit)
	var reply offerReply
	if !call.Digest.IsZero() {
		digest, left := newRunDigest(call.Count), call.Count
		err := d.ledger.Walk(Cursor{Point: call.Slots[0].Point(), Position: call.Slots[0].Position}, func(_ Point, s Slot) bool {
			digest.add(s)
			left--
			return left > 0
		})
		reply.Same = digest.sum() == call.Digest
		return canon.Marshal(&reply), err
	}
	var err error
	reply.Lacks, err = d.ledger.Lacks(call.Slots...)
	return canon.Marshal(&reply), err
}

// A handover gives holders what they lack, and gives up on one that fails.
type handover struct {
	dht *DHT
	// refused says that some holder did not take some value.
	refused atomic.Bool

	mu     sync.Mutex
	failed map[peer.ID]error
}

func (d *DHT) newHandover() *handover { return &handover{dht: d, failed: map[peer.ID]error{}} }

// failure leaves out the holders that refused, as a full one does: asking again
// soon would not help, and the sweep comes back to them.
func (h *handover) failure() error {
	return errors.Join(slices.DeleteFunc(slices.Collect(maps.Values(h.failed)), isRefusal)...)
}

func (h *handover) reconcile(run []Slot, targets []peer.ID) {
	digest := newRunDigest(len(run))
	for _, s := range run {
		digest.add(s)
	}
	summary := offerCall{Slots: run[:1], Count: len(run), Digest: digest.sum()}
	targets = slices.DeleteFunc(slices.Clone(targets), func(p peer.ID) bool { return h.failed[p] != nil })
	var handing sync.WaitGroup
	for _, p := range targets {
		handing.Go(func() {
			if err := h.handOver(p, run, &summary); err != nil {
				h.refused.Store(true)
				h.mu.Lock()
				defer h.mu.Unlock()
				h.failed[p] = fmt.Errorf("%s: %w", p, err)
			}
		})
	}
	handing.Wait()
}

func (h *handover) handOver(p peer.ID, run []Slot, summary *offerCall) error {
	d := h.dht
	d.counters.offered.Add(uint64(len(run)))
	var reply offerReply
	if len(run) > shortRun {
		if err := d.callWith(p, opOffer, summary, &reply); err != nil || reply.Same {
			return err
		}
	}
	if err := d.callWith(p, opOffer, &offerCall{Slots: run}, &reply); err != nil {
		return err
	}
	for lacks := range slices.Chunk(reply.Lacks[:min(len(reply.Lacks), len(run))], handoverBatch) {
		var items []Item
		for _, i := range lacks {
			if i >= len(run) {
				return p2p.Refusal("it lacks a slot that it was not offered")
			}
			data, err := d.ledger.Get(run[i].CID)
			if err != nil {
				return err
			}
			items = append(items, Item{Data: data, Bases: slices.DeleteFunc([]chain.Hash{run[i].Basis}, chain.Hash.IsZero)})
		}
		failures := slices.DeleteFunc(d.deliver(p, items), func(err error) bool { return err == nil })
		d.counters.handed.Add(uint64(len(items) - len(failures)))
		if len(failures) == 0 {
			continue
		}
		// A holder may refuse one value for a limit of its own. One that takes none is full or gone.
		if h.refused.Store(true); unreachable(failures[0]) || len(failures) == handoverBatch {
			return failures[0]
		}
	}
	return nil
}
