package harmony

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"example.org/valid/chain"
)

// judge applies the rules that relate an action to those it refers to, which
// it finds in the round or among staged.
func (r *Round) judge(a *Action, staged map[chain.CID]*evidence) (*evidence, error) {
	if a.Round != r.request.CID {
		return nil, fmt.Errorf("%s %s belongs to another round", a.Kind, a.CID)
	}
	named := a.Body.refs()
	refs := make([]*evidence, 0, len(named))
	var missing []chain.CID
	for _, c := range named {
		ref := r.held[c]
		if ref == nil {
			ref = staged[c]
		}
		if ref == nil {
			missing = append(missing, c)
		}
		refs = append(refs, ref)
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("%s: %w", a.title(), &MissingError{missing})
	}

	e := &evidence{Action: a, seat: noSeat}
	var err error
	switch body := a.Body.(type) {
	case *Offer:
		err = r.judgeOffer(e)
	case *Abstention:
		err = ownAction(e, refs[1], KindOffer)
	case *Seat:
		err = r.judgeSeat(e, body, refs[1], refs[2:])
	case *Commitment:
		err = r.judgeCommitment(e, refs[1])
	case *Close:
		err = r.judgeClose(e, refs[1], refs[2:])
	case *Reveal:
		err = r.judgeReveal(e, refs[1], refs[2:])
	case *Disclosure:
		err = r.judgeDisclosure(e, body, refs[1:])
	case *Pulse:
		err = r.rules.checkPulse(body, r.terms)
	}
	if err != nil {
		return nil, fmt.Errorf("invalid %s: %w", a.title(), err)
	}
	return e, nil
}

func (a *Action) title() string {
	if !a.Signed() {
		return string(a.Kind)
	}
	return fmt.Sprintf("%s by %s", a.Kind, a.Author)
}

var errOwnRound = errors.New("the researcher and the convener may hold no seat in their own round")

func (r *Round) judgeOffer(e *evidence) error {
	if e.Author == r.request.Author || e.Author == r.Convener() {
		return errOwnRound
	}
	if i := slices.Index(r.terms.Panel, e.Author); i >= 0 {
		e.seat, e.holder, e.offer = i, e.Author, e.Action
	}
	return r.admits(e.Enclosed, e.Time)
}

func ownAction(e, ref *evidence, kind chain.Kind) error {
	if ref.Kind != kind || ref.Author != e.Author {
		return fmt.Errorf("%s is not its author's %s", ref.CID, kind)
	}
	return nil
}

// judgeSeat takes, in vacated, the last holder's grant and Abstention, if any.
func (r *Round) judgeSeat(e *evidence, s *Seat, offer *evidence, vacated []*evidence) error {
	switch {
	case e.Author != r.Convener():
		return errors.New("only the convener seats validators")
	case s.Index < 0 || s.Index >= r.terms.Validators:
		return fmt.Errorf("there is no seat %d", s.Index)
	case offer.Kind != KindOffer:
		return fmt.Errorf("%s is not an offer", offer.CID)
	case offer.seat != noSeat:
		return errors.New("a named validator takes only the seat reserved for it")
	case len(vacated) == 0 && s.Index < len(r.terms.Panel):
		return fmt.Errorf("seat %d is reserved", s.Index)
	}
	e.seat, e.holder, e.offer = s.Index, offer.Author, offer.Action
	if len(vacated) == 0 {
		return nil
	}
	grant, abstention := vacated[0], vacated[1]
	switch {
	case grant.holder.IsZero() || grant.seat != s.Index:
		return fmt.Errorf("%s is not a grant of seat %d", grant.CID, s.Index)
	case grant.Kind == KindSeat && grant.Seq >= e.Seq:
		return errors.New("it replaces a seat that is not earlier in the convener's chain")
	case abstention.Kind != KindAbstention || abstention.Author != grant.holder:
		return errors.New("a seat moves only by its holder's own abstention")
	}
	e.left = grant.holder
	return nil
}

func takeSeat(e, grant *evidence) error {
	if grant.holder != e.Author {
		return fmt.Errorf("%s does not seat its author", grant.CID)
	}
	e.seat, e.offer = grant.seat, grant.offer
	return nil
}

func (r *Round) judgeCommitment(e, grant *evidence) error {
	if e.Time > r.terms.CommitBy {
		return fmt.Errorf("it is dated after commit_by (%s)", r.terms.CommitBy)
	}
	return takeSeat(e, grant)
}

// judgeClose takes, in commitments, those that the Close cites and then their rivals.
func (r *Round) judgeClose(e, grant *evidence, commitments []*evidence) error {
	cites := commitments[:len(e.cites())]
	for i, c := range commitments {
		sameAuthor := func(earlier *evidence) bool { return earlier.Author == c.Author }
		switch {
		case c.Kind != KindCommitment:
			return fmt.Errorf("%s is not a commitment", c.CID)
		case i > 0 && i < len(cites) && c.seat <= cites[i-1].seat, slices.ContainsFunc(commitments[:i], sameAuthor):
			return errors.New("it must cite at most one commitment for each seat and key, in seat order")
		}
	}
	if len(cites) < r.terms.Validators && e.Time < r.terms.CommitBy {
		return fmt.Errorf("it cites %d of %d commitments before commit_by", len(cites), r.terms.Validators)
	}
	return takeSeat(e, grant)
}

func (r *Round) judgeReveal(e, commitment *evidence, closes []*evidence) (err error) {
	if e.verdict, err = Open(e.Action, commitment.Action); err != nil {
		return err
	}
	e.seat = commitment.seat
	return r.checkWindow(closes)
}

func (r *Round) checkWindow(closes []*evidence) error {
	if slices.ContainsFunc(closes, func(c *evidence) bool { return c.Kind != KindClose }) {
		return errors.New("it names as a close something that is none")
	}
	if r.window(closes) == nil {
		return errors.New("its closes do not open the window")
	}
	return nil
}

// window returns those of closes that open the reveal window: one that cites
// every seat, or else one from each of more than half the seats. It returns
// nil while the window is shut.
func (r *Round) window(closes []*evidence) []chain.CID {
	var closed seatSet
	var majority []chain.CID
	for _, c := range closes {
		if len(c.cites()) == r.terms.Validators {
			return []chain.CID{c.CID}
		}
		if !closed.has(c.seat) {
			closed = closed.with(c.seat)
			majority = append(majority, c.CID)
		}
	}
	if !r.isMajority(closed.size()) {
		return nil
	}
	return majority
}

// WindowOpen reports whether the closes allow reveals.
func (r *Round) WindowOpen() bool { return r.window(r.byKind[KindClose]) != nil }

func (r *Round) isMajority(seats int) bool { return 2*seats > r.terms.Validators }

// cites returns what a Close cites.
func (e *evidence) cites() []chain.CID { return e.Body.(*Close).Cites }

// backs returns all that a Close helps to count: what it cites, and their rivals.
func (e *evidence) backs() []chain.CID {
	c := e.Body.(*Close)
	return append(slices.Clip(c.Cites), c.Rivals...)
}

// A seatSet has a bit for each of up to MaxValidators seats.
type seatSet uint64

func (s seatSet) with(seat int) seatSet { return s | 1<<seat }
func (s seatSet) has(seat int) bool     { return s&(1<<seat) != 0 }
func (s seatSet) size() int             { return bits.OnesCount64(uint64(s)) }
