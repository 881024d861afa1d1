package chain

import (
	"bytes"
	"fmt"

	"github.com/multiformats/go-multihash"
	"github.com/oasisprotocol/curve25519-voi/curve"
	"github.com/oasisprotocol/curve25519-voi/primitives/ed25519"
)

// An Agent is an Ed25519 public key, shown as its libp2p peer ID.
type Agent [ed25519.PublicKeySize]byte

// peerIDHeader is what a peer ID puts before an Ed25519 key: an identity
// multihash of 36 bytes, then libp2p's protobuf fields for key type and data.
var peerIDHeader = []byte{0x00, 0x24, 0x08, 0x01, 0x12, 0x20}

// ParseAgent reads a peer ID, and refuses a key that could never sign.
func ParseAgent(s string) (Agent, error) {
	id, err := multihash.FromB58String(s)
	key, ok := bytes.CutPrefix(id, peerIDHeader)
	if err != nil || !ok || len(key) != len(Agent{}) || !Agent(key).canSign() {
		return Agent{}, fmt.Errorf("%.80q is not an agent: an agent starts with 12D3KooW, as `valid id` prints", s)
	}
	return Agent(key), nil
}

func (a Agent) canSign() bool {
	compressed := curve.CompressedEdwardsY(a)
	point, err := curve.NewEdwardsPoint().SetCompressedY(&compressed)
	return err == nil && compressed.IsCanonicalVartime() && !point.IsSmallOrder()
}

// PeerID returns the binary form of the agent's libp2p peer ID.
func (a Agent) PeerID() []byte { return append(bytes.Clone(peerIDHeader), a[:]...) }

func (a Agent) String() string { return string(a.appendPeerID(nil)) }

// IsZero reports whether the agent is unset.
func (a Agent) IsZero() bool { return a == Agent{} }

// Compare orders agents by their keys, which is also the order of their IDs.
func (a Agent) Compare(other Agent) int { return bytes.Compare(a[:], other[:]) }

// MarshalText returns the peer ID.
func (a Agent) MarshalText() ([]byte, error) { return a.appendPeerID(nil), nil }

// UnmarshalText reads a peer ID.
func (a *Agent) UnmarshalText(text []byte) (err error) {
	*a, err = ParseAgent(string(text))
	return err
}

// MarshalBinary returns the public key.
func (a Agent) MarshalBinary() ([]byte, error) { return a[:], nil }

// UnmarshalBinary reads a public key.
func (a *Agent) UnmarshalBinary(b []byte) error { return fill(a[:], b) }
