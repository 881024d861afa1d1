package harmony

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"example.org/valid/chain"
	"example.org/valid/chain/canon"
)

const (
	// ProofVersion is the proof format that this package reads and writes.
	ProofVersion = 1
	// MaxProofSize bounds a proof file. An honest round of 64 seats, each with
	// the longest notes, takes under 4 MiB.
	MaxProofSize = 16 << 20

	proofFormat = "valid-proof"
)

var (
	// ErrNotProof means that the bytes cannot be read as a proof at all.
	ErrNotProof = errors.New("not a readable proof file")
	// ErrTampered means that a proof holds something that its authors did not
	// sign, or that does not follow from what they signed.
	ErrTampered = errors.New("the proof has been tampered with")
)

// A Proof is everything needed to verify one round with no network.
type Proof struct {
	Format  string  `msgpack:"format"`
	Version int     `msgpack:"version"`
	Network Network `msgpack:"network"`
	// Record is the record that the proof is of. A round without one has none.
	Record []byte `msgpack:"record,omitempty"`
	// Actions holds the request and then the round's other actions.
	Actions [][]byte `msgpack:"actions,omitempty"`
	// Related and Others hold the round's Context. No record depends on them.
	Related [][]byte `msgpack:"related,omitempty"`
	Others  [][]byte `msgpack:"others,omitempty"`

	request *Action
}

// Proof returns the proof of result, or of the round so far if result is nil.
func (r *Round) Proof(result *Result) *Proof {
	p := &Proof{Format: proofFormat, Version: ProofVersion, Network: r.rules.Network, request: r.request}
	if result != nil {
		p.Record = result.Bytes
	}
	// Nothing refers to a reveal or a warrant, and only they can be long. Cheats
	// must not be able to swell the proof past its limit with theirs.
	room := MaxProofSize / 2
	for _, e := range r.sorted() {
		counted := result != nil && slices.ContainsFunc(result.Verdicts, func(v Verdict) bool { return v.Reveal == e.CID })
		if spare := e.Kind == KindReveal && !counted || e.Kind == KindWarrant; !spare || len(e.Bytes) <= room {
			p.Actions, room = append(p.Actions, e.Bytes), room-len(e.Bytes)
		}
	}
	return p
}

// Encode returns the proof file.
func (p *Proof) Encode() []byte { return canon.Marshal(p) }

// DecodeProof reads a proof file without checking what it holds.
func DecodeProof(file []byte) (*Proof, error) {
	if len(file) > MaxProofSize {
		return nil, fmt.Errorf("%w: it is over the limit of %d MiB", ErrNotProof, MaxProofSize>>20)
	}
	p := new(Proof)
	err := canon.Unmarshal(file, p)
	switch {
	case p.Format == proofFormat && p.Version > ProofVersion:
		return nil, fmt.Errorf("%w: it has format version %d; upgrade valid to read it", ErrNotProof, p.Version)
	case err == nil && p.Format == proofFormat && p.Version == ProofVersion && len(p.Actions) > 0:
		return p, nil
	case !bytes.Contains(file[:min(len(file), 64)], []byte(proofFormat)):
		return nil, fmt.Errorf("%w: `valid verify --save` and GET /proof write one", ErrNotProof)
	case err == nil:
		err = errors.New("it lacks its version or its request")
	}
	return nil, fmt.Errorf("%w: it was cut short or changed (%w); a proof is binary, so copy it again without converting it as text", ErrNotProof, err)
}

// Verified is what a proof shows.
type Verified struct {
	Round *Round
	// Record names the record that the proof is of, if it has one.
	Record chain.CID
	// Result is that record, derived afresh. If the proof has none, or has a
	// partial one too early, it is the fullest that the evidence gives, or nil.
	Result  *Result
	Context Context
}

// Verify checks a proof file, trusting nothing in it: every signature, every
// action against those it refers to, every reveal against its commitment, and
// the record against the verdicts. Errors wrap ErrNotProof or ErrTampered.
//
// now only decides whether it is too early for a partial record.
func Verify(file []byte, now chain.Time) (*Verified, error) {
	p, err := DecodeProof(file)
	if err != nil {
		return nil, err
	}
	v, err := p.verify(now)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrTampered, err)
	}
	return v, nil
}

func (p *Proof) verify(now chain.Time) (*Verified, error) {
	rules, err := NewRules(p.Network)
	if err != nil {
		return nil, err
	}
	round, err := rules.parseRound(p.Actions)
	if err != nil {
		return nil, err
	}
	v := &Verified{Round: round}
	if v.Context, err = rules.parseContext(p); err != nil {
		return nil, err
	}
	if p.Record != nil {
		v.Record = chain.Sum(p.Record)
		if v.Result, err = round.Confirm(p.Record, now); err != nil && !errors.Is(err, ErrPremature) {
			return nil, err
		}
	}
	if v.Result == nil {
		v.Result = round.Fullest(now)
	}
	return v, nil
}

// parseRound reads a request and its round, in any order.
func (n *Rules) parseRound(values [][]byte) (*Round, error) {
	actions, err := chain.ParseEach(values, n.Parse)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(actions, byRank)
	round, err := n.NewRound(actions[0])
	for i := 1; i < len(actions) && err == nil; i++ {
		err = round.Restore(actions[i])
	}
	return round, err
}
