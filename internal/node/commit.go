package node

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"runtime"
	"sync"
	"time"

	"example.org/valid/bundle"
	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/store"
)

// A Verdict is what a validator has to say.
type Verdict struct {
	Outcome    harmony.Outcome
	Confidence harmony.Confidence
	// Observed defaults to the bundle's value for the claim's metric.
	Observed  *float64
	ModelHash chain.Hash
	Bundle    *bundle.Bundle
	harmony.Notes
	// TimeSpent defaults to the time since the node was seated.
	TimeSpent time.Duration
}

// seal returns the opening of the verdict in r, which the caller has locked.
func (v Verdict) seal(r *round, spent time.Duration, nonce [harmony.NonceSize]byte) (harmony.Opening, error) {
	a := harmony.Attestation{
		Request: r.request, Validator: r.me.Agent,
		Outcome: v.Outcome, Confidence: v.Confidence, Observed: v.Observed, ModelHash: v.ModelHash, Notes: v.Notes,
		TimeSpentSecs: uint64(max(cmp.Or(v.TimeSpent, spent), 0) / time.Second),
	}
	var canonical []byte
	if v.Bundle != nil {
		var err error
		if a.Run, err = harmony.NewRun(v.Bundle, r.Terms().Claim); err != nil {
			return harmony.Opening{}, fault.Invalid.Wrap(err)
		}
		a.Observed, a.ModelHash, canonical = cmp.Or(v.Observed, a.Run.Value), cmp.Or(v.ModelHash, modelOf(v.Bundle)), v.Bundle.Canonical()
		if r.Terms().Claim != nil && !a.Run.Shows(*a.Observed) {
			return harmony.Opening{}, fault.Invalid.Errorf("the observed value is not the bundle's value for the claim's metric: leave it out, and the bundle's is sealed")
		}
	}
	opening, err := harmony.Seal(a, canonical, nonce)
	return opening, fault.Invalid.Wrap(err)
}

// Committed is the answer to a commit. It says nothing of the verdict.
type Committed struct {
	Request    chain.CID  `json:"request"`
	Commitment chain.CID  `json:"commitment"`
	Hash       chain.Hash `json:"commitment_hash"`
	RevealBy   chain.Time `json:"reveal_by"`
	// Repeated says that an earlier call sealed the same verdict.
	Repeated bool `json:"repeated"`
	Delivery
}

// locking keeps time locks, which take a millisecond, off one of the process's
// cores. That one carries the messages that peers are waiting for.
var locking = make(chan struct{}, max(runtime.GOMAXPROCS(0)-1, 1))

// Commit joins a round if need be, and seals a verdict. The node reveals it by
// itself once the window opens.
func (n *Node) Commit(ctx context.Context, request chain.CID, v Verdict) (answer Committed, err error) {
	f, done, err := n.findToJoin(ctx, request)
	if err != nil {
		return answer, err
	}
	defer done()
	// A verdict that cannot be sealed must not take a seat first.
	var opening harmony.Opening
	var terms *Terms
	err = n.look(f.round, func() (err error) {
		terms = f.Terms()
		opening, err = v.seal(f.round, time.Since(f.holding().Since.UTC()), newNonce())
		return err
	})
	escrow := sync.OnceValues(func() ([]byte, error) {
		locking <- struct{}{}
		defer func() { <-locking }()
		return n.rules.Escrow(terms, opening)
	})
	if err == nil {
		// The time lock is worked out while the convener answers. Its error is read below.
		go func() { _, _ = escrow() }()
		_, err = n.takeSeat(ctx, f.round)
	}
	if err == nil {
		_, err = escrow() // before the round is locked
	}
	if err != nil {
		return answer, fmt.Errorf("nothing was sealed: %w", err)
	}
	answer.Request = f.request
	answer.Delivery, err = n.publish(ctx, f.round, func(s *step) (err error) {
		commitment := s.SignedBy(n.agent, harmony.KindCommitment)
		if answer.Repeated = commitment != nil; answer.Repeated {
			if err = s.checkSameVerdict(v); err == nil {
				s.resend(commitment)
			}
		} else {
			commitment, err = s.commit(opening, escrow)
		}
		if err == nil {
			answer.Commitment, answer.Hash, answer.RevealBy = commitment.CID, s.me.Sealed.Hash(), s.Terms().RevealBy
		}
		return err
	})
	return answer, err
}

func (s *step) commit(opening harmony.Opening, escrow func() ([]byte, error)) (*harmony.Action, error) {
	commitment, err := s.CommitWith(s.me.Agent, opening, now(), escrow)
	if err != nil {
		return nil, ruleFault(err)
	}
	return s.sign(commitment, store.Change{Seal: &opening})
}

func (s *step) checkSameVerdict(v Verdict) error {
	if s.me.Sealed == nil {
		return fault.Invalid.Errorf("this node committed to a verdict that is no longer in its store, and a second commitment would be cheating: restore a later backup")
	}
	sealed, err := s.me.Sealed.Read()
	if err != nil {
		return err
	}
	again, err := v.seal(s.round, time.Duration(sealed.TimeSpentSecs)*time.Second, [harmony.NonceSize]byte(s.me.Sealed.Nonce))
	if err == nil && !bytes.Equal(again.Attestation, s.me.Sealed.Attestation) {
		err = fault.Invalid.Errorf("this node has sealed a different verdict for the request, and a sealed verdict cannot be changed")
	}
	return err
}

func newNonce() (nonce [harmony.NonceSize]byte) {
	rand.Read(nonce[:])
	return nonce
}
