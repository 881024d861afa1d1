package chain

import (
	"bytes"
	"crypto/sha256"
	"encoding/base32"
	"fmt"

	"github.com/ipfs/go-cid"
	"github.com/multiformats/go-multihash"
)

// A CID names an action or a record by its bytes. It is shown as a CIDv1
// (raw, sha2-256), and stands in signed data as the bare digest.
type CID [sha256.Size]byte

// Sum returns the CID of data.
func Sum(data []byte) CID { return sha256.Sum256(data) }

// ParseCID reads a CID in any multibase.
func ParseCID(s string) (CID, error) {
	c, err := cid.Decode(s)
	if err != nil || c.Prefix() != cidPrefix {
		return CID{}, fmt.Errorf("%.80q is not the CID of a request or record: those start with bafkrei and have 59 characters", s)
	}
	digest := c.Hash()
	return CID(digest[len(digest)-sha256.Size:]), nil
}

var cidPrefix = cid.Prefix{Version: 1, Codec: cid.Raw, MhType: multihash.SHA2_256, MhLength: sha256.Size}

var lowerBase32 = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

func (c CID) text() []byte {
	binary := [4 + len(c)]byte{1, cid.Raw, multihash.SHA2_256, sha256.Size}
	copy(binary[4:], c[:])
	return lowerBase32.AppendEncode(append(make([]byte, 0, 64), 'b'), binary[:])
}

func (c CID) String() string { return string(c.text()) }

// IsZero reports whether the CID is unset.
func (c CID) IsZero() bool { return c == CID{} }

// Compare orders CIDs by their digests.
func (c CID) Compare(other CID) int { return bytes.Compare(c[:], other[:]) }

// MarshalText returns the base32 form.
func (c CID) MarshalText() ([]byte, error) { return c.text(), nil }

// UnmarshalText reads what ParseCID reads.
func (c *CID) UnmarshalText(text []byte) (err error) {
	*c, err = ParseCID(string(text))
	return err
}

// MarshalBinary returns the digest.
func (c CID) MarshalBinary() ([]byte, error) { return c[:], nil }

// UnmarshalBinary reads a digest.
func (c *CID) UnmarshalBinary(b []byte) error { return fill(c[:], b) }
