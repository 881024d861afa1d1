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
	Commitment, Reveal chain.CID
	// CitedBy lists, in seat order, the panel's holders whose Closes cite it.
	CitedBy []chain.Agent
}

// A panel has one holder, or none, for each seat. A round has several only if
// the convener seated twice, or a holder both abstained and took part.
type panel []chain.Agent

// panels returns the panels to count, the first-seated one first. Every choice
// of holders would be exponentially many, so they are the first-seated, the
// last-seated, and the one that each Close saw.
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
	if !contested {
		return []panel{earliest.withoutRepeats()}
	}
	var panels []panel
	add := func(p panel) {
		p = p.withoutRepeats()
		if !slices.ContainsFunc(panels, func(known panel) bool { return slices.Equal(known, p) }) {
			panels = append(panels, p)
		}
	}
	add(earliest)
	for _, c := range slices.SortedFunc(slices.Values(r.byKind[KindClose]), evidenceByRank) {
		seen := slices.Clone(earliest)
		for _, cited := range c.cites() {
			commitment := r.held[cited]
			seen[commitment.seat] = commitment.Author
		}
		seen[c.seat] = c.Author
		add(seen)
	}
	add(latest)
	return panels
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
			for _, cited := range c.cites() {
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
		switch {
		case len(commitments) > 1:
			// A holder with two counted commitments gives no verdict.
		case len(commitments) == 1 && r.revealOf(commitments[0]) != nil:
			verdict := r.revealOf(commitments[0]).opened()
			verdict.CitedBy = p.holders(citers[verdict.Commitment])
			result.verdicts = append(result.verdicts, verdict)
		case r.isMajority(mostCited[seat] + unclosed):
			result.exhausted = false
		}
	}
	return result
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

// opened returns the verdict that a Reveal holds.
func (e *evidence) opened() Verdict {
	reveal := e.Body.(*Reveal)
	return Verdict{Attestation: e.verdict, Opening: reveal.Opening, Seat: e.seat, Commitment: reveal.Commitment, Reveal: e.CID}
}
