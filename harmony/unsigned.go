package harmony

import (
	"fmt"

	"example.org/valid/chain"
	"example.org/valid/chain/canon"
)

// maxUnsignedSize has room for a warrant's evidence.
const maxUnsignedSize = 4*chain.MaxActionSize + 1024

// A fact is an entry that proves itself: a Pulse or a Warrant. It needs no
// author, so whoever finds one makes the same bytes, and it is on nobody's chain.
type fact interface {
	Entry
	// prove checks the entry, and returns the time before which nobody could know it.
	prove(n *Rules) (chain.Time, error)
}

type unsigned struct {
	_msgpack struct{} `msgpack:",as_array"` //nolint:unused // read by reflection

	Version uint64
	Network chain.Hash
	Kind    chain.Kind
	Entry   []byte
}

// isUnsigned tells an array of four from an action's array of nine.
func isUnsigned(data []byte) bool { return len(data) > 0 && data[0] == 0x94 }

// Signed reports whether the action has an author. A Pulse or Warrant has none.
func (a *Action) Signed() bool { return !a.Author.IsZero() }

// actionOf returns the action that carries a fact, if the fact holds.
func (n *Rules) actionOf(f fact) (*Action, error) {
	return n.Parse(canon.Marshal(&unsigned{Version: chain.Version, Network: n.id, Kind: f.Kind(), Entry: Encode(f)}))
}

// readEnvelope reads that of an unsigned action, and passes any other to signed.
func readEnvelope(data []byte, signed func([]byte) (*chain.Action, error)) (*chain.Action, error) {
	if !isUnsigned(data) {
		return signed(data)
	}
	if len(data) > maxUnsignedSize {
		return nil, fmt.Errorf("a pulse or warrant of %d bytes is over the limit of %d", len(data), maxUnsignedSize)
	}
	var u unsigned
	if err := canon.UnmarshalShared(data, &u); err != nil {
		return nil, fmt.Errorf("not a pulse or warrant: %w", err)
	}
	if u.Version != chain.Version {
		return nil, fmt.Errorf("it has format version %d, and this release reads only %d", u.Version, chain.Version)
	}
	return &chain.Action{Header: chain.Header{Network: u.Network, Kind: u.Kind}, Entry: u.Entry, CID: chain.Sum(data), Bytes: data}, nil
}
