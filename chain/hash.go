package chain

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// A Hash is a SHA-256 digest, shown in hex.
type Hash [sha256.Size]byte

// ParseHash reads 64 hex digits in either case.
func ParseHash(s string) (Hash, error) {
	b, err := hex.DecodeString(s)
	if err != nil || len(b) != sha256.Size {
		return Hash{}, fmt.Errorf("%.80q is not a SHA-256 hash: it takes 64 hex digits, as sha256sum prints", s)
	}
	return Hash(b), nil
}

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// IsZero reports whether the hash is unset.
func (h Hash) IsZero() bool { return h == Hash{} }

// MarshalText returns the hex form.
func (h Hash) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h[:]), nil }

// UnmarshalText reads the hex form.
func (h *Hash) UnmarshalText(text []byte) (err error) {
	*h, err = ParseHash(string(text))
	return err
}

// MarshalBinary returns the 32 bytes that stand in signed data.
func (h Hash) MarshalBinary() ([]byte, error) { return h[:], nil }

// UnmarshalBinary reads exactly 32 bytes.
func (h *Hash) UnmarshalBinary(b []byte) error { return fill(h[:], b) }

func fill(dst, src []byte) error {
	if len(src) != len(dst) {
		return fmt.Errorf("a hash or key has %d bytes, not %d", len(src), len(dst))
	}
	copy(dst, src)
	return nil
}
