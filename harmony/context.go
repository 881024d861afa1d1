package harmony

import (
	"errors"
	"fmt"
	"slices"

	"example.org/valid/chain"
)

// A Context is what an auditor should see beside a round. Each part proves
// itself, and nothing can prove that none was left out.
type Context struct {
	// Related are warrants against the round's participants, revocations of
	// their credentials, other registrations of its claim, and the requests of
	// related rounds that are not in Others.
	Related []*Action
	// Others are rounds for the same deposit, claim or researcher.
	Others []*Round
}

// Merge adds another view of the same context.
func (c *Context) Merge(other Context) error {
	known := map[chain.CID]bool{}
	c.Related = slices.DeleteFunc(slices.Concat(c.Related, other.Related), func(a *Action) bool {
		repeated := known[a.CID]
		known[a.CID] = true
		return repeated
	})
	rounds := map[chain.CID]*Round{}
	for _, round := range c.Others {
		rounds[round.request.CID] = round
	}
	for _, round := range other.Others {
		if earlier := rounds[round.request.CID]; earlier == nil {
			rounds[round.request.CID], c.Others = round, append(c.Others, round)
		} else if err := earlier.Merge(round); err != nil {
			return err
		}
	}
	return nil
}

// Attach adds context to the proof: first what is related, then the proofs of
// other rounds, for as long as the file stays within its limit. A round that
// does not fit leaves its request.
func (p *Proof) Attach(related []*Action, others []*Proof) {
	if len(related)+len(others) == 0 {
		return
	}
	// Each value's header takes at most 5 bytes.
	const overhead, maxValues = 5, 16 << 10
	room := MaxProofSize - len(p.Encode()) - 64
	add := func(list *[][]byte, data []byte) bool {
		fits := len(data)+overhead <= room && len(p.Actions)+len(p.Related)+len(p.Others) < maxValues
		if fits {
			*list, room = append(*list, data), room-len(data)-overhead
		}
		return fits
	}
	for _, a := range related {
		add(&p.Related, a.Bytes)
	}
	for _, other := range others {
		if !add(&p.Others, other.Encode()) {
			add(&p.Related, other.Actions[0])
		}
	}
}

func (n *Rules) parseContext(p *Proof) (c Context, err error) {
	var listed Context
	if listed.Related, err = n.parseAll(p.Related); err != nil {
		return c, err
	}
	for _, file := range p.Others {
		other, err := DecodeProof(file)
		if err == nil && (other.Network.ID() != n.id || len(other.Record)+len(other.Related)+len(other.Others) > 0) {
			err = errors.New("it is more than the actions of a round on this network")
		}
		var round *Round
		if err == nil {
			round, err = n.parseRound(other.Actions)
		}
		if err != nil {
			return c, fmt.Errorf("another round in it: %v", err) //nolint:errorlint // the file as a whole was readable
		}
		listed.Others = append(listed.Others, round)
	}
	err = c.Merge(listed)
	return c, err
}

// A Kinship is what two requests have in common.
type Kinship struct {
	Deposit    bool `json:"same_deposit"`
	Claim      bool `json:"same_claim"`
	Researcher bool `json:"same_researcher"`
}

// Kin says how another action, if it is another request, is related to a request.
// A relayed request has no known researcher.
func Kin(request, other *Action) (k Kinship) {
	ours := request.Body.(*Request)
	if theirs, ok := other.Body.(*Request); ok && other.CID != request.CID {
		k.Deposit = theirs.DataHash == ours.DataHash
		k.Claim = theirs.Claim != nil && ours.Claim != nil && theirs.Claim.ID == ours.Claim.ID
		k.Researcher = other.Author == request.Author && !theirs.Relayed && !ours.Relayed
	}
	return k
}

// SameWork reports whether one request is another attempt at the other.
func (k Kinship) SameWork() bool { return k.Deposit || k.Claim }

// Participants returns the researcher, the convener and whoever has held a seat.
func (r *Round) Participants() []chain.Agent {
	agents := r.Audience(KindRequest)
	slices.SortFunc(agents, chain.Agent.Compare)
	return slices.Compact(agents)
}

// Credentials returns those under which seats were taken.
func (r *Round) Credentials() (credentials []*Action) {
	for _, e := range r.sorted() {
		if !e.holder.IsZero() && e.offer.Enclosed != nil {
			credentials = append(credentials, e.offer.Enclosed)
		}
	}
	return credentials
}
