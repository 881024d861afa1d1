package bundle

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/bits"

	"example.org/valid/bundle/internal/pyjson"
)

// MaxK bounds how many samples one challenge draws, and so the size of a response.
const MaxK = 50_000

const minNonce = 16

// ErrMismatch marks evidence that contradicts a bundle, as opposed to input
// that cannot be read.
var ErrMismatch = errors.New("mismatch")

func mismatch(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrMismatch, fmt.Sprintf(format, args...))
}

// A Challenge asks for proofs of K samples, which its nonce picks.
type Challenge struct {
	BundleHash [32]byte
	Nonce      []byte
	K          int
}

// NewChallenge returns a challenge of k samples with a fresh nonce.
func (b *Bundle) NewChallenge(k int) (Challenge, error) {
	c := Challenge{BundleHash: b.Hash(), Nonce: make([]byte, 2*minNonce), K: k}
	_, _ = rand.Read(c.Nonce) // it never fails
	return c, c.validate(b.Completed)
}

// ReadChallenge reads a challenge's JSON.
func ReadChallenge(r io.Reader) (Challenge, error) {
	v, err := pyjson.NewStream(r).Document(MaxSize, nil)
	if err != nil {
		return Challenge{}, fmt.Errorf("not a challenge: %w", err)
	}
	hash, hashed := parseDigest(v.Get("bundle_hash").Str())
	nonce, err := hex.DecodeString(v.Get("verifier_nonce").Str())
	k, counted := v.Get("k").Int()
	if !hashed || err != nil || !counted {
		return Challenge{}, errors.New("not a challenge: it needs bundle_hash and verifier_nonce in hex, and a whole number k")
	}
	return Challenge{hash, nonce, k}, nil
}

// MarshalJSON writes what [ReadChallenge] reads.
func (c Challenge) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]any{"bundle_hash": hex.EncodeToString(c.BundleHash[:]), "verifier_nonce": hex.EncodeToString(c.Nonce), "k": c.K})
}

// Hash returns the hash by which a response names its challenge.
func (c Challenge) Hash() [32]byte {
	return sha256.Sum256(fmt.Appendf(nil, `{"bundle_hash":"%x","k":%d,"verifier_nonce_hex":"%x"}`, c.BundleHash, c.K, c.Nonce))
}

func (c Challenge) validate(samples int) error {
	if len(c.Nonce) < minNonce {
		return fmt.Errorf("the challenge's nonce has %d bytes, and needs at least %d", len(c.Nonce), minNonce)
	}
	if most := min(samples, MaxK); c.K < 1 || c.K > most {
		return fmt.Errorf("a challenge of this bundle can draw from 1 to %d samples, not %d", most, c.K)
	}
	return nil
}

// Draw returns the indices that a challenge picks among the completed samples,
// in the order of drawing. A challenge of another bundle is an [ErrMismatch].
func (b *Bundle) Draw(c Challenge) ([]int, error) {
	if c.BundleHash != b.Hash() {
		return nil, mismatch("the challenge is for the bundle %x, and this one is %x", c.BundleHash, b.Hash())
	}
	if err := c.validate(b.Completed); err != nil {
		return nil, err
	}
	return c.indices(b.Completed), nil
}

func (c Challenge) seed() []byte {
	mac := hmac.New(sha256.New, c.Nonce)
	mac.Write(hex.AppendEncode(nil, c.BundleHash[:]))
	return mac.Sum(nil)
}

func (c Challenge) indices(n int) []int {
	seed := c.seed()
	indices, drawn := make([]int, 0, c.K), make(map[uint64]bool, c.K)
	for counter := uint64(0); len(indices) < c.K; counter++ {
		digest := sha256.Sum256(binary.BigEndian.AppendUint64(seed, counter))
		var index uint64
		for i := 0; i < len(digest); i += 8 {
			index = bits.Rem64(index, binary.BigEndian.Uint64(digest[i:]), uint64(n))
		}
		if !drawn[index] {
			drawn[index] = true
			indices = append(indices, int(index))
		}
	}
	return indices
}
