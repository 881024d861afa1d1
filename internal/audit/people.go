package audit

import (
	"cmp"
	"fmt"
	"slices"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/fault"
)

// A Credential is what an issuer says of a key.
type Credential struct {
	CID    chain.CID   `json:"credential"`
	Issuer chain.Agent `json:"issuer"`
	Details
	Revoked *Revocation `json:"revoked,omitempty"`
}

// Details are a credential's own fields.
type Details = harmony.Credential

// A Revocation is an issuer's taking back of a credential.
type Revocation struct {
	CID    chain.CID  `json:"revocation"`
	Time   chain.Time `json:"time"`
	Reason string     `json:"reason,omitempty"`
}

// NewCredential describes a credential, with its revocation if that is among known.
func NewCredential(a *harmony.Action, known []*harmony.Action) Credential {
	c := Credential{CID: a.CID, Issuer: a.Author, Details: *a.Credential()}
	for _, other := range known {
		if revocation, ok := other.Body.(*harmony.Revocation); ok && other.Enclosed.CID == a.CID {
			c.Revoked = &Revocation{other.CID, other.Time, revocation.Reason}
		}
	}
	return c
}

// A Warrant is a proven offence.
type Warrant struct {
	harmony.Conflict
	// InRound says that the offence was committed in the round reported on.
	InRound bool `json:"in_this_round"`
}

// addWarrants adds the warrants among known that are against these agents, one
// for each agent and offence: that of the round, if there is a round and it has one.
func addWarrants(warrants []Warrant, known []*harmony.Action, agents []chain.Agent, round *chain.CID) []Warrant {
	for _, a := range known {
		w, ok := a.Body.(*harmony.Warrant)
		if !ok || !slices.Contains(agents, w.Agent) {
			continue
		}
		found := Warrant{w.Conflict(), round != nil && w.IsOf(*round)}
		if i := slices.IndexFunc(warrants, func(have Warrant) bool { return have.Agent == w.Agent && have.Offence == w.Offence }); i < 0 {
			warrants = append(warrants, found)
		} else if found.InRound && !warrants[i].InRound {
			warrants[i] = found
		}
	}
	return warrants
}

// A PassedOver is an offer that got no seat.
type PassedOver struct {
	Validator chain.Agent `json:"validator"`
	Offer     chain.CID   `json:"offer"`
	Time      chain.Time  `json:"time"`
	// Earlier says that it is dated before the offer of a counted validator.
	Earlier bool `json:"earlier_than_a_seated_offer"`
}

// describePeople says who the keys are, and who got no seat.
func (r *Report) describePeople(round *harmony.Round, known []*harmony.Action) {
	var lastSeated chain.Time
	for _, verdicts := range [][]Verdict{r.Verdicts, r.Uncounted} {
		for i, v := range verdicts {
			if credential := v.offer.Enclosed; credential != nil && round.InForce(credential.Credential(), v.offer.Time) {
				verdicts[i].Credential = new(NewCredential(credential, known))
			}
			lastSeated = max(lastSeated, v.offer.Time)
		}
	}
	r.PassedOver = []PassedOver{}
	for _, offer := range round.Waiting() {
		r.PassedOver = append(r.PassedOver, PassedOver{offer.Author, offer.CID, offer.Time, offer.Time < lastSeated})
	}
	if len(r.Terms.Issuers) > 0 && r.Doubt == nil {
		r.Doubt = r.checkPairs((*Details).Clashes, "share an institution or an ORCID, against the request's own terms")
	}
}

// checkPairs fails if the credentials of two counted validators are alike.
func (r *Report) checkPairs(alike func(a, b *Details) bool, how string) error {
	for i, a := range r.Verdicts {
		for _, b := range r.Verdicts[:i] {
			if a.Credential != nil && b.Credential != nil && alike(&a.Credential.Details, &b.Credential.Details) {
				return fault.Unavailable.Errorf("the validators %s and %s %s", b.Validator, a.Validator, how)
			}
		}
	}
	return nil
}

// Trust takes the word of these issuers. The report is then in doubt unless one
// of them vouches for each counted validator, and they are different people.
func (r *Report) Trust(issuers []chain.Agent) {
	var doubt error
	for i, v := range r.Verdicts {
		var why string
		switch c := v.Credential; {
		case c == nil:
			why = "it showed no credential that was in force"
		case !slices.Contains(issuers, c.Issuer):
			why = fmt.Sprintf("its credential is from %s", c.Issuer)
		case c.Revoked != nil:
			why = "its credential has been revoked"
		}
		if r.Verdicts[i].Vouched = new(why == ""); why != "" {
			doubt = cmp.Or(doubt, fault.Unavailable.Errorf("no trusted issuer vouches for %s: %s", v.Validator, why))
		}
	}
	doubt = cmp.Or(doubt, r.checkPairs((*Details).SamePerson, "have one ORCID, so they are one person"))
	r.Vouched, r.Doubt = doubt == nil && r.Record != nil, cmp.Or(r.Doubt, doubt)
}
