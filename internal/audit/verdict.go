package audit

import (
	"example.org/valid/chain"
	"example.org/valid/harmony"
)

// A Verdict is an opened commitment, with the bytes that let anyone check
// SHA-256(attestation ‖ nonce) by hand.
type Verdict struct {
	Validator     chain.Agent        `json:"validator"`
	Seat          int                `json:"seat"`
	Outcome       harmony.Outcome    `json:"outcome"`
	Confidence    harmony.Confidence `json:"confidence,omitempty"`
	Observed      *float64           `json:"observed,omitempty"`
	ModelHash     chain.Hash         `json:"model_hash,omitzero"`
	Run           *Bundled           `json:"run,omitempty"`
	TimeSpentSecs uint64             `json:"time_spent_secs"`
	Details       string             `json:"details,omitempty"`
	Deviations    []string           `json:"deviations,omitempty"`
	Commitment    chain.CID          `json:"commitment"`
	// Reveal is zero if the validator stayed silent, and its escrow opened.
	Reveal   chain.CID `json:"reveal,omitzero"`
	OpenedBy string    `json:"opened_by"`
	// NotesMissing says that the verdict names notes which were never revealed.
	NotesMissing bool        `json:"notes_missing,omitempty"`
	Credential   *Credential `json:"credential,omitempty"`
	// Vouched is set only if the auditor named issuers.
	Vouched        *bool            `json:"vouched,omitempty"`
	CitedBy        []chain.Agent    `json:"cited_by,omitempty"`
	CommitmentHash chain.Hash       `json:"commitment_hash"`
	Attestation    harmony.HexBytes `json:"attestation_msgpack"`
	Nonce          harmony.HexBytes `json:"nonce"`
	Comparison

	offer *harmony.Action
}

// Verdicts puts verdicts in the form that reports show.
func Verdicts(opened []harmony.Verdict) []Verdict {
	verdicts := make([]Verdict, len(opened))
	for i, v := range opened {
		verdicts[i] = Verdict{
			Validator: v.Validator, Seat: v.Seat, Outcome: v.Outcome, Confidence: v.Confidence,
			Observed: v.Observed, TimeSpentSecs: v.TimeSpentSecs, Details: v.Details, Deviations: v.Deviations,
			ModelHash: v.ModelHash, Run: newBundled(v.Run, v.Opening.Bundle),
			Commitment: v.Commitment, Reveal: v.Reveal, CitedBy: v.CitedBy,
			CommitmentHash: v.Opening.Hash(), Attestation: v.Opening.Attestation, Nonce: v.Opening.Nonce,
			OpenedBy: "reveal", NotesMissing: !v.Report.IsZero() && len(v.Opening.Report) == 0, offer: v.Offer,
		}
		if v.Reveal.IsZero() {
			verdicts[i].OpenedBy = "escrow"
		}
	}
	return verdicts
}

func (r *Report) compared(opened []harmony.Verdict) []Verdict {
	verdicts := Verdicts(opened)
	for i := range verdicts {
		r.compare(&verdicts[i])
	}
	return verdicts
}
