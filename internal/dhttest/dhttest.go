// Package dhttest gives tests a mempeer that stops when they end.
package dhttest

import (
	"testing"

	"example.org/valid/chain"
	"example.org/valid/internal/mempeer"
)

type (
	// A Peer keeps whatever it is sent, and publishes whatever it is told to.
	Peer = mempeer.Peer
	// A Ledger is what a Peer keeps.
	Ledger = mempeer.Ledger
)

// Start runs a peer on loopback until the test ends, joined through seeds.
func Start(t testing.TB, network chain.Hash, ledger *Ledger, seeds ...string) *Peer {
	t.Helper()
	p, err := mempeer.Start(chain.NewKey(), network, ledger, seeds...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = p.Stop() })
	return p
}
