package harmony

import (
	"errors"
	"fmt"
	"slices"

	"example.org/valid/chain"
)

// MaxListed is how many of the latest requests for one deposit, claim or
// researcher a node gathers for a Context.
const MaxListed = 1000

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

func (n *Rules) parseContext(p *Proof) (c Context, err error) {
	var listed Context
	if listed.Related, err = chain.ParseEach(p.Related, n.Parse); err != nil {
		return c, err
	}
	if listed.Others, err = chain.ParseEach(p.Others, n.parseOther); err != nil {
		return c, fmt.Errorf("another round in it: %v", err) //nolint:errorlint // the file as a whole was readable
	}
	err = c.Merge(listed)
	return c, err
}

func (n *Rules) parseOther(file []byte) (*Round, error) {
	other, err := DecodeProof(file)
	if err != nil {
		return nil, err
	}
	if other.Network.ID() != n.id || len(other.Record)+len(other.Related)+len(other.Others) > 0 {
		return nil, errors.New("it is more than the actions of a round on this network")
	}
	return n.parseRound(other.Actions)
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
