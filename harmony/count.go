package harmony

import (
	"slices"

	"example.org/valid/chain"
)

// A Verdict is an opened commitment.
type Verdict struct {
	*Attestation
	Opening Opening
	Seat    int
	// Commitment and Reveal are the actions that sealed and opened the verdict.
	// Reveal is zero if its escrow did.
	Commitment, Reveal chain.CID
	// Offer is how its validator joined, with any credential.
	Offer *Action
	// CitedBy lists, in seat order, the panel's holders whose Closes cite it.
	CitedBy []chain.Agent
}

// A panel has one holder, or none, for each seat. A round has several only if
// the convener seated twice, or a holder both abstained and took part.
type panel []chain.Agent

// panels returns the panels to count, the first-seated one first. Every choice
// of holders would be exponentially many, so they are the first-seated, the
// last-seated, the one that each Close saw, and any that a commitment needs.
func (r *Round) panels() []panel {
	earliest, latest := make(panel, r.terms.Validators), make(panel, r.terms.Validators)
	contested := false
	for _, grant := range r.usedGrants() {
		if earliest[grant.seat].IsZero() {
			earliest[grant.seat] = grant.holder
		}
		latest[grant.seat] = grant.holder
		contested = contested || earliest[grant.seat] != grant.holder
	}
	if !contested && slices.Equal(earliest, earliest.withoutRepeats()) {
		return []panel{earliest}
	}
	var panels []panel
	add := func(p panel) {
		p = p.withoutRepeats()
		if !slices.ContainsFunc(panels, func(known panel) bool { return slices.Equal(known, p) }) {
			panels = append(panels, p)
		}
	}
	add(earliest)
	backers := map[chain.CID][]*evidence{}
	for _, c := range slices.SortedFunc(slices.Values(r.byKind[KindClose]), evidenceByRank) {
		for _, backed := range c.backs() {
			backers[backed] = append(backers[backed], c)
		}
		seen := slices.Clone(earliest)
		for _, cited := range c.cites() {
			commitment := r.held[cited]
			seen[commitment.seat] = commitment.Author
		}
		seen[c.seat] = c.Author
		add(seen)
	}
	add(latest)
	// Or a convener could uncount a verdict by seating others around its backers.
	for _, c := range r.inSeatOrder(KindCommitment) {
		countsOn := func(p panel) bool { return p[c.seat] == c.Author && r.isMajority(p.seatsOf(backers[c.CID]).size()) }
		if slices.ContainsFunc(panels, countsOn) {
			continue
		}
		if p := r.panelBehind(c, backers[c.CID]); countsOn(p) {
			add(p)
		}
	}
	return panels
}

// panelBehind seats a commitment's author, then the authors of the Closes that
// back it, then those whom they cite, each if neither seat nor key is taken.
func (r *Round) panelBehind(commitment *evidence, closes []*evidence) panel {
	p := make(panel, r.terms.Validators)
	place := func(e *evidence) {
		if p[e.seat].IsZero() && !slices.Contains(p, e.Author) {
			p[e.seat] = e.Author
		}
	}
	place(commitment)
	for _, c := range closes {
		place(c)
	}
	for _, c := range closes {
		for _, cited := range c.cites() {
			place(r.held[cited])
		}
	}
	return p
}

// seatsOf returns the seats whose holders signed one of closes.
func (p panel) seatsOf(closes []*evidence) (seats seatSet) {
	for _, c := range closes {
		if p[c.seat] == c.Author {
			seats = seats.with(c.seat)
		}
	}
	return seats
}

// usedGrants returns, in the order they were given, the grants that a
// Commitment or Close was made under.
func (r *Round) usedGrants() []*evidence {
	var grants []*evidence
	for _, e := range slices.Concat(r.byKind[KindCommitment], r.byKind[KindClose]) {
		grants = append(grants, r.grantOf(e))
	}
	slices.SortFunc(grants, evidenceByRank)
	return grants
}

// grantOf returns the grant that a Commitment or Close was made under.
func (r *Round) grantOf(e *evidence) *evidence {
	if c, ok := e.Body.(*Close); ok {
		return r.held[c.Grant]
	}
	return r.held[e.Body.(*Commitment).Grant]
}

// withoutRepeats leaves a key only its lowest seat.
func (p panel) withoutRepeats() panel {
	distinct := slices.Clone(p)
	for seat, holder := range p {
		if slices.Index(p, holder) != seat {
			distinct[seat] = chain.Agent{}
		}
	}
	return distinct
}

// A count is what one panel's Closes and Reveals add up to.
type count struct {
	verdicts []Verdict
	// exhausted means that no further action by an honest seat can add a verdict.
	exhausted bool
}

func (r *Round) count(p panel) count {
	var closed seatSet
	citers := map[chain.CID]seatSet{}
	for _, c := range r.byKind[KindClose] {
		if p[c.seat] == c.Author {
			closed = closed.with(c.seat)
			for _, cited := range c.backs() {
				citers[cited] = citers[cited].with(c.seat)
			}
		}
	}
	unclosed := len(p) - closed.size()

	counted := make([][]*evidence, len(p))
	mostCited := make([]int, len(p))
	for _, c := range r.byKind[KindCommitment] {
		if p[c.seat] == c.Author {
			cited := citers[c.CID].size()
			mostCited[c.seat] = max(mostCited[c.seat], cited)
			if r.isMajority(cited) {
				counted[c.seat] = append(counted[c.seat], c)
			}
		}
	}

	result := count{exhausted: true}
	for seat, commitments := range counted {
		if len(commitments) > 1 {
			continue // a holder with two counted commitments gives no verdict
		}
		if len(commitments) == 1 {
			if verdict, ok := r.verdictOf(commitments[0]); ok {
				verdict.CitedBy = p.holders(citers[verdict.Commitment])
				result.verdicts = append(result.verdicts, verdict)
				continue
			}
		}
		if r.isMajority(mostCited[seat] + unclosed) {
			result.exhausted = false
		}
	}
	return result
}

// TooLateToCount reports whether so many seats have closed without agent's
// commitment that it never can count.
func (r *Round) TooLateToCount(agent chain.Agent) bool {
	var without seatSet
	for _, c := range r.byKind[KindClose] {
		if !slices.ContainsFunc(c.backs(), func(cited chain.CID) bool { return r.held[cited].Author == agent }) {
			without = without.with(c.seat)
		}
	}
	return !r.isMajority(r.terms.Validators - without.size())
}

// counts returns each panel's count. Callers must not modify them.
func (r *Round) counts() []count {
	if r.counted == nil {
		for _, p := range r.panels() {
			r.counted = append(r.counted, r.count(p))
		}
	}
	return r.counted
}

func (p panel) holders(seats seatSet) []chain.Agent {
	holders := make([]chain.Agent, 0, seats.size())
	for seat, holder := range p {
		if seats.has(seat) {
			holders = append(holders, holder)
		}
	}
	return holders
}

// verdictOf returns what a commitment sealed, if a Reveal or its escrow has opened it.
func (r *Round) verdictOf(c *evidence) (v Verdict, opened bool) {
	v = Verdict{Seat: c.seat, Commitment: c.CID, Offer: c.offer}
	if reveal := r.revealOf(c); reveal != nil {
		v.Attestation, v.Opening, v.Reveal = reveal.verdict, reveal.Body.(*Reveal).Opening, reveal.CID
	} else if c.unlocked != nil {
		v.Attestation, v.Opening = c.unlocked.verdict, c.unlocked.opening
	}
	return v, v.Attestation != nil
}
