package harmony

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.org/valid/chain"
	"example.org/valid/chain/canon"
)

const (
	// NonceSize is the length of the nonce that hides a verdict.
	NonceSize = 32
	// MaxAttestationSize lets any attestation and its nonce be padded to 2 KiB.
	MaxAttestationSize = 2000
	// MaxNotesSize bounds a verdict's details and deviations together.
	MaxNotesSize = 48 << 10

	// maxInlineNotes is the most that Seal keeps inside the attestation.
	maxInlineNotes = 1024
	// maxAttachedSize is a Reveal's room for a report and a bundle together.
	maxAttachedSize = 56 << 10
	maxDeviations   = 256
	maxTimeSpent    = math.MaxUint32
)

// ErrNoOpening means that a reveal is not what its commitment sealed.
var ErrNoOpening = errors.New("the reveal does not open its commitment")

// An Attestation is a validator's verdict. It names its request and its
// validator, so a commitment copied from someone else can never be opened.
type Attestation struct {
	Request       chain.CID   `msgpack:"request"`
	Validator     chain.Agent `msgpack:"validator"`
	Outcome       Outcome     `msgpack:"outcome"`
	Confidence    Confidence  `msgpack:"confidence,omitempty"`
	TimeSpentSecs uint64      `msgpack:"time_spent_secs"`
	// Observed is the value that the validator measured for the claim.
	Observed *float64 `msgpack:"observed,omitempty"`
	// ModelHash and Run say what the validator ran, and what came of it.
	ModelHash chain.Hash `msgpack:"model_hash,omitempty"`
	Run       *Run       `msgpack:"run,omitempty"`
	Notes     `msgpack:",inline"`
	// Report is the hash of Notes too long to stand in the attestation.
	Report chain.Hash `msgpack:"report,omitempty"`
}

// Notes are a verdict's free text.
type Notes struct {
	Details    string   `json:"details,omitempty"    msgpack:"details,omitempty"`
	Deviations []string `json:"deviations,omitempty" msgpack:"deviations,omitempty"`
}

// An Opening is the secret behind a commitment.
type Opening struct {
	Attestation []byte `msgpack:"attestation,omitempty"`
	Nonce       []byte `msgpack:"nonce,omitempty"`
	// Report holds the Notes that the attestation names by hash. Like Bundle, it
	// is too long for an escrow, so a verdict stands without it.
	Report []byte `msgpack:"report,omitempty"`
	// Bundle is the canonical bundle of the attestation's Run, if it fits.
	Bundle []byte `msgpack:"bundle,omitempty"`
}

// Seal encodes a verdict under a nonce, which must be fresh and random. Long
// notes go to the opening's report. bundle is the canonical form of a.Run's.
func Seal(a Attestation, bundle []byte, nonce [NonceSize]byte) (Opening, error) {
	o := Opening{Nonce: nonce[:]}
	if notes := canon.Marshal(&a.Notes); len(notes) > maxInlineNotes {
		a.Notes, a.Report, o.Report = Notes{}, sha256.Sum256(notes), notes
	}
	o.Attestation, o.Bundle = canon.Marshal(&a), carried(bundle, maxAttachedSize-len(o.Report))
	// A commitment that cannot be opened would cost its author the verdict.
	_, err := o.Read()
	return o, err
}

// Hash returns what a Commitment to this opening holds.
func (o Opening) Hash() chain.Hash { return sha256.Sum256(slices.Concat(o.Attestation, o.Nonce)) }

// Read decodes and checks the attestation, with the report's notes in place.
func (o Opening) Read() (*Attestation, error) {
	switch {
	case len(o.Nonce) != NonceSize:
		return nil, fmt.Errorf("the nonce has %d bytes, not %d", len(o.Nonce), NonceSize)
	case len(o.Attestation) > MaxAttestationSize:
		return nil, fmt.Errorf("the attestation has %d bytes, over the limit of %d", len(o.Attestation), MaxAttestationSize)
	case len(o.Report) > MaxNotesSize:
		return nil, fmt.Errorf("the details and deviations have %d bytes, over the limit of %d: link to a longer report", len(o.Report), MaxNotesSize)
	}
	a := new(Attestation)
	if err := canon.Unmarshal(o.Attestation, a); err != nil {
		return nil, fmt.Errorf("the attestation: %w", err)
	}
	if len(o.Report) > 0 {
		if a.Report != sha256.Sum256(o.Report) || a.Details != "" || len(a.Deviations) > 0 {
			return nil, errors.New("the report is not the one that the attestation names in place of its notes")
		}
		if err := canon.Unmarshal(o.Report, &a.Notes); err != nil {
			return nil, fmt.Errorf("the report: %w", err)
		}
	}
	return a, errors.Join(a.check(), a.Run.checkBeside(o.Bundle))
}

func (a *Attestation) check() error {
	switch {
	case a.TimeSpentSecs > maxTimeSpent:
		return errors.New("the time spent is out of range")
	case !isFinite(a.Observed):
		return errors.New("the observed value must be a finite number")
	case len(a.Deviations) > maxDeviations:
		return fmt.Errorf("a verdict lists at most %d deviations", maxDeviations)
	case a.Confidence != "":
		if err := checkWord("confidence", a.Confidence, confidences); err != nil {
			return err
		}
	}
	return checkWord("outcome", a.Outcome, outcomes)
}

// Open checks a Reveal against the Commitment that it names, and returns the
// verdict. It needs nothing else of the round.
func Open(reveal, commitment *Action) (*Attestation, error) {
	r, isReveal := reveal.Body.(*Reveal)
	c, isCommitment := commitment.Body.(*Commitment)
	switch {
	case !isReveal || !isCommitment || r.Commitment != commitment.CID:
		return nil, fmt.Errorf("%w: %s is not its commitment", ErrNoOpening, commitment.CID)
	case reveal.Author != commitment.Author || r.Request != c.Request:
		return nil, fmt.Errorf("%w: the commitment is from another author or round", ErrNoOpening)
	}
	return r.opens(commitment)
}

// opens returns the verdict, if o is an opening of the commitment.
func (o Opening) opens(commitment *Action) (*Attestation, error) {
	c := commitment.Body.(*Commitment)
	if o.Hash() != c.Hash {
		return nil, fmt.Errorf("%w: SHA-256(attestation ‖ nonce) is %s, but %s was sealed", ErrNoOpening, o.Hash(), c.Hash)
	}
	a, err := o.Read()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoOpening, err)
	}
	if a.Request != c.Request || a.Validator != commitment.Author {
		return nil, fmt.Errorf("%w: the attestation names another request or validator", ErrNoOpening)
	}
	return a, nil
}
