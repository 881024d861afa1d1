package harmony

import (
	"crypto/sha256"

	"example.org/valid/chain"
)

// A Filing is a place where an action is listed: a basis, which names a set of
// actions, and a rank, which orders the set the same way at every holder.
type Filing struct {
	Basis chain.Hash
	Rank  uint64
}

func basis(kind string, subject []byte) chain.Hash {
	return sha256.Sum256(append([]byte("valid/basis/"+kind+"\x00"), subject...))
}

// RoundBasis names a request and every action of its round. An action is
// ranked after all that it refers to.
func RoundBasis(request chain.CID) chain.Hash { return basis("round", request[:]) }

// AgentBasis names an agent's chain, ranked by seq.
func AgentBasis(agent chain.Agent) chain.Hash { return basis("agent", agent[:]) }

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
	filings := []Filing{{AgentBasis(a.Author), a.Seq}}
	if claim := a.Claim(); claim != nil {
		filings = append(filings, Filing{ClaimBasis(claim.ID), uint64(a.Time)})
	}
	if request, ok := a.Body.(*Request); ok {
		filings = append(filings,
			Filing{DataBasis(request.DataHash), uint64(a.Time)},
			Filing{DisciplineBasis(request.Discipline), uint64(request.CommitBy)})
		if !request.Convener.IsZero() {
			filings = append(filings, Filing{ConvenerBasis(request.Convener), uint64(request.CommitBy)})
		}
	}
	return filings
}

// Filings are all the places where the action is listed.
func (a *Action) Filings() []Filing {
	if a.Round.IsZero() {
		return a.Listings()
	}
	return append(a.Listings(), a.RoundFiling())
}
