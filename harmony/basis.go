package harmony

import (
	"crypto/sha256"
	"slices"

	"example.org/valid/chain"
)

// A Filing is a place where an action is listed: a basis, which names a set of
// actions, and a rank, which orders the set the same way at every holder.
type Filing struct {
	Basis chain.Hash
	Rank  uint64
}

func basis(kind string, subject []byte) chain.Hash {
	name := append(make([]byte, 0, 64), "valid/basis/"...)
	return sha256.Sum256(append(append(append(name, kind...), 0), subject...))
}

// RoundBasis names a request and every action of its round. An action is
// ranked after all that it refers to.
func RoundBasis(request chain.CID) chain.Hash { return basis("round", request[:]) }

// An agent's basis has three ranges of ranks. Its chain comes first, by seq.
const (
	// RequestsRank is where its requests are listed again, by date, so that they
	// can be had without the rest of its chain.
	RequestsRank uint64 = 1 << 59
	// WarrantsRank is where the warrants against it start.
	WarrantsRank uint64 = 1 << 60
)

// AgentBasis names an agent's chain, its requests and the warrants against it.
func AgentBasis(agent chain.Agent) chain.Hash { return basis("agent", agent[:]) }

// CredentialBasis names the revocations of a credential.
func CredentialBasis(credential chain.CID) chain.Hash { return basis("credential", credential[:]) }

// DataBasis names the requests for a deposit, ranked by date.
func DataBasis(dataHash chain.Hash) chain.Hash { return basis("data", dataHash[:]) }

// ClaimBasis names the registrations and requests with a claim's ID, ranked by date.
func ClaimBasis(id string) chain.Hash { return basis("claim", []byte(id)) }

// DisciplineBasis names a discipline's requests. They are ranked by commit_by,
// so the open ones are those from now on.
func DisciplineBasis(d Discipline) chain.Hash { return basis("discipline", []byte(d)) }

// ConvenerBasis names the requests that ask an agent to convene, ranked by
// commit_by.
func ConvenerBasis(agent chain.Agent) chain.Hash { return basis("convener", agent[:]) }

// RoundFiling is where the action stands in its round.
func (a *Action) RoundFiling() Filing { return Filing{RoundBasis(a.Round), a.rank()} }

// Listings are the action's filings apart from its round. Their holders need
// not hold the round.
func (a *Action) Listings() []Filing {
	filings := make([]Filing, 0, 2) // most have a place on a chain, and Filings adds one in a round
	if a.Signed() {
		filings = append(filings, Filing{AgentBasis(a.Author), a.Seq})
	}
	if charge, ok := a.ChargeFiling(); ok {
		filings = append(filings, charge)
	}
	if claim := a.Claim(); claim != nil {
		filings = append(filings, Filing{ClaimBasis(claim.ID), uint64(a.Time)})
	}
	if request, ok := a.Body.(*Request); ok {
		filings = append(filings,
			Filing{DataBasis(request.DataHash), uint64(a.Time)},
			Filing{DisciplineBasis(request.Discipline), uint64(request.CommitBy)})
		if !request.Relayed {
			filings = append(filings, Filing{AgentBasis(a.Author), RequestsRank + uint64(a.Time)})
		}
		if !request.Convener.IsZero() {
			filings = append(filings, Filing{ConvenerBasis(request.Convener), uint64(request.CommitBy)})
		}
	}
	return filings
}

// ChargeFiling is where a Warrant or a Revocation is listed. One there says as
// much as any number would.
func (a *Action) ChargeFiling() (Filing, bool) {
	switch body := a.Body.(type) {
	case *Warrant:
		return OffenceFiling(body.Agent, body.Offence), true
	case *Revocation:
		return Filing{CredentialBasis(a.Enclosed.CID), 0}, true
	}
	return Filing{}, false
}

// OffenceFiling is where the warrants of one offence by one agent are listed.
func OffenceFiling(agent chain.Agent, offence Offence) Filing {
	return Filing{AgentBasis(agent), WarrantsRank + uint64(slices.Index(offences, offence))}
}

// Filings are all the places where the action is listed.
func (a *Action) Filings() []Filing {
	if a.Round.IsZero() {
		return a.Listings()
	}
	return append(a.Listings(), a.RoundFiling())
}
