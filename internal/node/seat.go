package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/store"
)

// Joined is the answer to a join that got a seat.
type Joined struct {
	Summary
	Seat int `json:"seat"`
	// Delivery is of the offer, if this call sent it.
	Delivery
}

// Join offers to validate a request, and waits for a seat. If it fails because
// the convener is slow or the panel is full, the offer stands.
func (n *Node) Join(ctx context.Context, request chain.CID) (answer Joined, err error) {
	f, done, err := n.findToJoin(ctx, request)
	if err != nil {
		return answer, err
	}
	defer done()
	offer, err := n.takeSeat(ctx, f.round)
	if err != nil {
		return answer, err
	}
	answer.Delivery = delivered(ctx, offer)
	err = n.show(f, func(f found, result *harmony.Result) error {
		answer.Summary, answer.Seat = summarize(f.round, result), f.holding().Seat
		return nil
	})
	return answer, err
}

func (r *round) holding() harmony.Holding {
	holdings := r.Holdings()
	if i := slices.IndexFunc(holdings, func(h harmony.Holding) bool { return h.Validator == r.me.Agent }); i >= 0 {
		return holdings[i]
	}
	return harmony.Holding{Seat: -1, Since: now()}
}

// offer signs the node's Offer, or sends it again while it is unanswered.
func (s *step) offer(credentials []*harmony.Action) error {
	offer, err := s.Join(s.me.Agent, now(), credentials...)
	switch {
	case err != nil:
		return ruleFault(err)
	case offer != nil:
		_, err = s.sign(offer, store.Change{})
		s.entered = err == nil
	case s.Standing(s.me.Agent) == harmony.Offered:
		s.resend(s.SignedBy(s.me.Agent, harmony.KindOffer))
	}
	return err
}

// takeSeat returns once the node holds a seat, with its offer's publication if it sent one.
func (n *Node) takeSeat(ctx context.Context, r *round) (*dht.Publication, error) {
	credentials, err := n.credentials(ctx)
	if err != nil {
		return nil, err
	}
	s, err := n.advance(r, func(s *step) error { return s.offer(credentials) })
	for err == nil {
		until, waiting, changed, err := n.peek(r, r.awaitsSeat)
		if err != nil || !waiting {
			return s.publication, err
		}
		select {
		case <-changed:
		case <-time.After(time.Until(until.UTC())):
		case <-ctx.Done():
			why := cmp.Or(strings.Join(delivered(ctx, s.publication).Notices, " "), n.whyUnanswered())
			return nil, fmt.Errorf("no seat yet. %s The offer stands, so run this again later, or withdraw it with `valid abstain %s`", why, r.request)
		}
	}
	return nil, err
}

func (n *Node) whyUnanswered() string {
	if warrants, _ := n.latest(harmony.AgentBasis(n.agent), harmony.WarrantsRank, math.MaxUint64, 1); len(warrants) > 0 {
		return "There is a warrant against this node's key, and conveners refuse such keys: `valid agent` shows it."
	}
	return "The round's convener has not answered, and may be offline."
}

// awaitsSeat reports whether the convener may yet answer, and until when.
func (r *round) awaitsSeat() (chain.Time, bool, error) {
	if _, err := r.Join(r.me.Agent, now()); err != nil {
		return 0, false, ruleFault(err)
	}
	standing := r.Standing(r.me.Agent)
	if standing == harmony.Standby {
		why := fmt.Sprintf("all %d are taken", r.Terms().Validators)
		if r.FreeSeats() > 0 {
			why = "a validator with this node's institution or ORCID holds one"
		}
		return 0, false, fmt.Errorf("no seat: %s, so do not start work. If a holder abstains, this node may get its seat, "+
			"and `valid status` will say so; `valid abstain %s` leaves the waiting list", why, r.request)
	}
	return r.Terms().CommitBy + 1, standing == harmony.Offered, nil
}

// ruleFault sorts harmony's reasons for refusing a step.
func ruleFault(err error) error {
	if errors.Is(err, harmony.ErrNoCredential) {
		return fault.Unavailable.Errorf("no seat: %w. `valid agent` lists this node's credentials, and `valid credential add` adds one", err)
	}
	if errors.Is(err, harmony.ErrTooLate) || errors.Is(err, harmony.ErrNotSeated) {
		return fault.Unavailable.Wrap(err)
	}
	return fault.Invalid.Wrap(err)
}

// Abstained is the answer to an abstention.
type Abstained struct {
	Request    chain.CID `json:"request"`
	Abstention chain.CID `json:"abstention"`
	Delivery
}

// Abstain withdraws the node's offer, and gives back its seat if it has one.
func (n *Node) Abstain(ctx context.Context, request chain.CID, reason string) (answer Abstained, err error) {
	f, done, err := n.findToJoin(ctx, request)
	if err != nil {
		return answer, err
	}
	defer done()
	credentials, err := n.credentials(ctx)
	if err != nil {
		return answer, err
	}
	answer.Request = f.request
	answer.Delivery, err = n.publish(ctx, f.round, func(s *step) error {
		if earlier := s.SignedBy(n.agent, harmony.KindAbstention); earlier != nil {
			s.resend(earlier)
			answer.Abstention = earlier.CID
			return nil
		}
		abstention, err := s.Abstain(n.agent, reason)
		if errors.Is(err, harmony.ErrNotJoined) && slices.Contains(s.Terms().Panel, n.agent) {
			// A named validator declines by taking its seat and giving it back.
			if err := s.offer(credentials); err != nil {
				return err
			}
			abstention, err = s.Abstain(n.agent, reason)
		}
		if err != nil {
			return ruleFault(err)
		}
		a, err := s.sign(abstention, store.Change{})
		if err == nil {
			answer.Abstention = a.CID
		}
		return err
	})
	return answer, err
}

// findToJoin is find for a round that the owner means to take part in, which no
// cap keeps out. Call done when the node has signed in it, or will not.
func (n *Node) findToJoin(ctx context.Context, request chain.CID) (f found, done func(), err error) {
	r := n.rounds.acquire(request)
	r.wanted.Add(1)
	letGo := func() {
		r.wanted.Add(-1)
		n.rounds.release(r)
	}
	if f, err = n.find(ctx, request, unlessSeating); err != nil {
		letGo()
		return f, nil, err
	}
	return f, func() {
		n.rounds.release(f.round)
		letGo()
	}, nil
}
