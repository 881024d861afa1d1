// Package harmony holds the rules of a blind validation round: what each entry
// says, when it is valid, what a participant does next, and the HarmonyRecord
// that the verdicts add up to.
//
// A researcher publishes a Request. Validators make Offers, and the convener
// gives each a Seat. A seat holder signs a Commitment to the hash of its
// Attestation, then one Close citing the commitments that it has seen, and,
// once the Closes open the window, a Reveal. A commitment counts when the
// Closes of more than half the seats cite it.
//
// Everything here is a function of evidence and of a time that is passed in.
// The package opens no socket or database and reads no clock. To check a proof
// file, call Verify. docs/protocol.md is the specification.
package harmony
