package audit

import (
	"example.org/valid/chain"
	"example.org/valid/harmony"
)

// A Statement is a record as an unsigned in-toto Statement.
type Statement struct {
	Type          string    `json:"_type"`
	Subject       []subject `json:"subject"`
	PredicateType string    `json:"predicateType"`
	Predicate     predicate `json:"predicate"`
}

type subject struct {
	Name   string                `json:"name"`
	URI    string                `json:"uri,omitempty"`
	Digest map[string]chain.Hash `json:"digest"`
}

type predicate struct {
	Record       chain.CID         `json:"record"`
	Request      chain.CID         `json:"request"`
	NetworkID    chain.Hash        `json:"network_id"`
	Researcher   chain.Agent       `json:"researcher"`
	Status       Status            `json:"status"`
	Outcome      harmony.Outcome   `json:"outcome"`
	Agreement    harmony.Agreement `json:"agreement_level"`
	Tie          bool              `json:"tie"`
	Tally        harmony.Tally     `json:"tally"`
	Validators   int               `json:"validators"`
	Participants []chain.Agent     `json:"participating_validators"`
	Vouched      bool              `json:"vouched"`
	Warrants     int               `json:"warrants"`
}

// Statement states a record about the files that were validated. A Statement
// has no place for doubt, so a report with any gives that error instead.
func (r *Report) Statement() (Statement, error) {
	if r.Doubt != nil {
		return Statement{}, r.Doubt
	}
	sha256 := func(h chain.Hash) map[string]chain.Hash { return map[string]chain.Hash{"sha256": h} }
	subjects := []subject{{Name: "deposit", URI: r.Terms.URL, Digest: sha256(r.Terms.DataHash)}}
	if claim := r.Terms.Claim; claim != nil {
		subjects = append(subjects, subject{Name: "claim", Digest: sha256(claim.Lock)})
	}
	if model := r.Terms.ModelHash; !model.IsZero() {
		subjects = append(subjects, subject{Name: "model", Digest: sha256(model)})
	}
	return Statement{
		Type: "https://in-toto.io/Statement/v1", Subject: subjects, PredicateType: URNPrefix + "harmony-record:v1",
		Predicate: predicate{
			Record: *r.Record, Request: r.Request, NetworkID: r.NetworkID, Researcher: r.Researcher,
			Status: r.Status, Outcome: r.Outcome, Agreement: r.Agreement, Tie: r.Tie, Tally: r.Tally,
			Validators: r.Terms.Validators, Participants: r.Participants, Vouched: r.Vouched, Warrants: len(r.Warrants),
		},
	}, nil
}
