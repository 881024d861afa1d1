package harmony

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math"

	"example.org/valid/bundle"
	"example.org/valid/chain"
	"example.org/valid/chain/canon"
)

const (
	// MaxBundleSize is the longest bundle that travels beside its Run. A longer
	// one is bound by its hash alone.
	MaxBundleSize = 24 << 10
	maxFormatSize = 16
)

// ErrOtherLock means that a bundle was built for another claim than the round's.
var ErrOtherLock = errors.New("the bundle was built under another PRML lock")

// A Run is what a round needs of an attestation bundle. It is short enough to
// be sealed, however long the bundle is.
type Run struct {
	BundleHash chain.Hash `json:"bundle_hash"         msgpack:"bundle_hash"`
	ClaimHash  chain.Hash `json:"claim_hash"          msgpack:"claim_hash"`
	Root       chain.Hash `json:"outputs_merkle_root" msgpack:"outputs_merkle_root"`
	Format     string     `json:"format_version"      msgpack:"format_version"`
	Completed  uint64     `json:"samples_completed"   msgpack:"samples_completed"`
	Total      uint64     `json:"samples_total"       msgpack:"samples_total"`
	// Locked says that the bundle names the claim's lock, and so is the later.
	Locked bool `json:"names_lock" msgpack:"names_lock,omitempty"`
	// Value is the bundle's figure for the claim's metric.
	Value *float64 `json:"value,omitempty" msgpack:"value,omitempty"`
}

// NewRun sums up a bundle for a round with this claim, which may be nil. It
// fails if the bundle names another lock, or lacks the claim's metric.
func NewRun(b *bundle.Bundle, claim *Claim) (*Run, error) {
	if claim == nil {
		run := runOf(b)
		if len(b.Metrics) == 1 {
			run.Value = &b.Metrics[0].Value
		}
		return run, nil
	}
	manifest, err := claim.Read()
	if err != nil {
		return nil, err
	}
	return NewRunUnder(b, claim.Lock, manifest.Metric)
}

// NewRunUnder is NewRun for a claim that has been read already, and has this
// lock and metric. Reading a claim costs more than summing up a bundle.
func NewRunUnder(b *bundle.Bundle, lock chain.Hash, metric string) (*Run, error) {
	run := runOf(b)
	if run.Locked = b.PRMLLockHash != ""; run.Locked && b.PRMLLockHash != lock.String() {
		return nil, fmt.Errorf("%w: it names %s, and the claim's is %s", ErrOtherLock, b.PRMLLockHash, lock)
	}
	value, err := b.Metric(metric)
	if err != nil {
		return nil, fmt.Errorf("the claim is about %q: %w", metric, err)
	}
	run.Value = &value
	return run, nil
}

func runOf(b *bundle.Bundle) *Run {
	return &Run{
		BundleHash: b.Hash(), ClaimHash: b.ClaimHash(), Root: b.Root,
		Format: string(b.FormatVersion), Completed: uint64(b.Completed), Total: uint64(b.Total),
	}
}

// Shows reports whether the run's value is this one, as a bundle rounds it: to
// six decimals.
func (r *Run) Shows(observed float64) bool {
	return r.Value != nil && math.Abs(observed-*r.Value) <= 1e-6
}

func (r *Run) check() error {
	if !isFinite(r.Value) {
		return errors.New("the bundle's value must be a finite number")
	}
	return checkLine("the bundle's format", r.Format, maxFormatSize)
}

func isFinite(x *float64) bool { return x == nil || !math.IsNaN(*x) && !math.IsInf(*x, 0) }

// checkBeside checks a run, which may be nil, and the bundle sent with it, if any.
func (r *Run) checkBeside(canonical []byte) error {
	switch {
	case len(canonical) > MaxBundleSize:
		return fmt.Errorf("the bundle has %d bytes, over the limit of %d", len(canonical), MaxBundleSize)
	case len(canonical) > 0 && (r == nil || r.BundleHash != sha256.Sum256(canonical)):
		return errors.New("the bundle is not the one named by its hash")
	case r == nil:
		return nil
	}
	return r.check()
}

// carried returns a bundle's canonical bytes if they fit in room, or else nil.
func carried(canonical []byte, room int) []byte {
	if len(canonical) > min(room, MaxBundleSize) {
		return nil
	}
	return canonical
}

// OpenRun puts the researcher's run in the request for all to read. canonical
// is its bundle.
func (e *Request) OpenRun(run *Run, canonical []byte) {
	e.BundleFormat, e.Run, e.Bundle = run.Format, run, carried(canonical, MaxBundleSize)
}

// SealRun binds the request to the researcher's run without showing it, so that
// no validator can copy its root. The nonce must be fresh and random. The
// researcher keeps the opening for its Disclosure.
func (e *Request) SealRun(run *Run, canonical []byte, nonce [NonceSize]byte) Opening {
	o := Opening{Attestation: canon.Marshal(run), Nonce: nonce[:], Bundle: carried(canonical, MaxBundleSize)}
	e.BundleFormat, e.SealedRun = run.Format, o.Hash()
	return o
}
