package harmony

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math"

	"example.org/valid/chain"
	"example.org/valid/harmony/escrow"
)

// A Beacon names the drand chain that a network's verdicts are time-locked to.
// Whoever has its private key can read them early.
type Beacon struct {
	Chain       chain.Hash `json:"hash"         msgpack:"hash"`
	Scheme      string     `json:"scheme"       msgpack:"scheme"`
	PublicKey   HexBytes   `json:"public_key"   msgpack:"public_key,omitempty"`
	GenesisSecs uint64     `json:"genesis_time" msgpack:"genesis_time"`
	PeriodSecs  uint64     `json:"period"       msgpack:"period"`
	// Relays are the URLs that serve it. They are trusted with nothing, and are
	// no part of the network's ID.
	Relays []string `json:"relays,omitempty" msgpack:"-"`
}

// Quicknet returns the League of Entropy's drand quicknet.
func Quicknet() *Beacon {
	hash, _ := chain.ParseHash("52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971")
	key, _ := hex.DecodeString("83cf0f2896adee7eb8b5f01fcad3912212c437e0073e911fb90022d3e760183c" +
		"8c4b450b6a0a6c3ac6a5776a2d1064510d1fec758c921cc22b0e17e63aaf4bcb" +
		"5ed66304de9cf809bd274ca73bab4af5a6e9c76a4bc09e76eae8991ef5ece45a")
	return &Beacon{Chain: hash, Scheme: escrow.Scheme, PublicKey: key, GenesisSecs: 1692803367, PeriodSecs: 3}
}

const maxBeaconPeriodSecs = 24 * 60 * 60

func (b *Beacon) check() error {
	switch {
	case b.Scheme != escrow.Scheme:
		return fmt.Errorf("a beacon's scheme must be %s", escrow.Scheme)
	case b.Chain.IsZero() || len(b.PublicKey) != escrow.PublicKeySize:
		return fmt.Errorf("a beacon needs a hash, and a public_key of %d bytes", escrow.PublicKeySize)
	case b.PeriodSecs == 0 || b.PeriodSecs > maxBeaconPeriodSecs || b.GenesisSecs > math.MaxUint32:
		return errors.New("a beacon's period is from 1 second to a day, and its genesis_time is in seconds")
	}
	return nil
}

// RoundAt returns the beacon's first round at or after t. Round 1 is at genesis.
func (b *Beacon) RoundAt(t chain.Time) uint64 {
	period := b.PeriodSecs * 1000
	return (uint64(max(t-b.TimeOf(1), 0))+period-1)/period + 1
}

// TimeOf returns when the beacon signs a round.
func (b *Beacon) TimeOf(round uint64) chain.Time {
	return chain.Time(1000 * (b.GenesisSecs + (round-1)*b.PeriodSecs))
}

// A timeLock is the cryptography of escrow. Only a simulation has another than
// the beacon's.
type timeLock interface {
	lock(round uint64, secret []byte) ([]byte, error)
	verify(round uint64, signature []byte) error
	open(signature, locked []byte) ([]byte, error)
}

func (b *Beacon) lock(round uint64, secret []byte) ([]byte, error) {
	return escrow.Lock(b.PublicKey, round, secret)
}

func (b *Beacon) verify(round uint64, signature []byte) error {
	return escrow.Verify(b.PublicKey, round, signature)
}

func (*Beacon) open(signature, locked []byte) ([]byte, error) { return escrow.Open(signature, locked) }
