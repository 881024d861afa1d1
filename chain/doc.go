// Package chain holds agents' keys and their signed, hash-linked actions.
//
// An action is the canonical MessagePack array
//
//	[version, network, author, seq, prev, time, kind, entry, signature]
//
// The signature is Ed25519 over "valid/action/1\x00" followed by every byte of
// that array before its last 66 (the signature and its two-byte header). The
// action's name is the CIDv1 (raw, sha2-256) of the whole array. An author's
// actions form a source chain: seq counts from 0, and prev names the action
// before, or is zero for the first.
//
// The package opens no socket or database and reads no clock.
package chain
