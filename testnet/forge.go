package testnet

import (
	"fmt"

	"example.org/valid/chain"
	"example.org/valid/harmony"
)

// ChangeVerdict returns a proof in which a validator has changed its mind: its
// Reveal has another outcome, and is properly signed with its own key. Only the
// commitment stands in its way.
func ChangeVerdict(file []byte, key chain.Key, outcome harmony.Outcome) ([]byte, error) {
	proof, actions, err := parseActions(file)
	if err != nil {
		return nil, err
	}
	for i, a := range actions {
		if a.Kind == harmony.KindReveal && a.Author == key.Agent() {
			proof.Actions[i], err = resign(a, key, outcome)
			return proof.Encode(), err
		}
	}
	return nil, fmt.Errorf("the proof has no reveal by %s", key.Agent())
}

// parseActions reads a proof file, and its round's actions in the file's order.
func parseActions(file []byte) (*harmony.Proof, []*harmony.Action, error) {
	proof, err := harmony.DecodeProof(file)
	if err != nil {
		return nil, nil, err
	}
	rules, err := harmony.NewRules(proof.Network)
	if err != nil {
		return nil, nil, err
	}
	actions, err := chain.ParseEach(proof.Actions, rules.Parse)
	return proof, actions, err
}

func resign(a *harmony.Action, key chain.Key, outcome harmony.Outcome) ([]byte, error) {
	reveal := *a.Body.(*harmony.Reveal)
	attestation, err := reveal.Read()
	if err != nil {
		return nil, err
	}
	attestation.Outcome = outcome
	if reveal.Opening, err = harmony.Seal(*attestation, reveal.Bundle, [harmony.NonceSize]byte(reveal.Nonce)); err != nil {
		return nil, err
	}
	forged, err := chain.Sign(key, a.Header, harmony.Encode(&reveal))
	if err != nil {
		return nil, err
	}
	return forged.Bytes, nil
}
