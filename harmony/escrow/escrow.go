// Package escrow locks a short secret until a drand beacon signs a chosen round.
//
// The beacon's signature of a round is the private key of that round as an
// identity, so locking needs only the beacon's public key, and nobody has to
// keep a key for later. The secret is encrypted under a fresh symmetric key,
// and that key to the round, with Boneh-Franklin identity-based encryption.
package escrow

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/drand/kyber"
	bls12381 "github.com/drand/kyber-bls12381"
	"github.com/drand/kyber/encrypt/ibe"
	"github.com/drand/kyber/sign/bdn"
)

const (
	// Scheme is the kind of drand chain that escrow works with: quicknet's.
	Scheme = "bls-unchained-g1-rfc9380"
	// PublicKeySize is that of a compressed point on G2.
	PublicKeySize = 96
	// SignatureSize is that of a compressed point on G1.
	SignatureSize = 48

	paddedSize = 2048
	lengthSize = 2
	// MaxSecretSize is the most that an escrow holds.
	MaxSecretSize = paddedSize - lengthSize

	keySize     = 32
	pointSize   = PublicKeySize
	wrappedSize = pointSize + 2*keySize
	tagSize     = 16
	// Size is the length of every escrow, so that it says nothing of the secret.
	Size = wrappedSize + paddedSize + tagSize
)

// ErrEmpty means that an escrow does not open under the signature given.
var ErrEmpty = errors.New("the escrow does not open")

var suite = bls12381.NewBLS12381Suite()

// identity is what the beacon signs for a round.
func identity(round uint64) []byte {
	digest := sha256.Sum256(binary.BigEndian.AppendUint64(nil, round))
	return digest[:]
}

// lastKey spares each lock a square root and a subgroup check. A node has one beacon.
var lastKey atomic.Pointer[parsedKey]

type parsedKey struct {
	encoded string
	point   g2
}

func parseKey(publicKey []byte) (g2, error) {
	if last := lastKey.Load(); last != nil && last.encoded == string(publicKey) {
		return last.point, nil
	}
	var key g2
	// Anyone could sign for the point at infinity.
	if _, err := key.at.SetBytes(publicKey); err != nil || len(publicKey) != PublicKeySize || key.at.IsInfinity() {
		return key, errNoKey
	}
	lastKey.Store(&parsedKey{string(publicKey), key})
	return key, nil
}

var errNoKey = errors.New("the beacon's public key is not a point of BLS12-381's G2")

// CheckKey reports whether secrets can be locked to a beacon with this key.
func CheckKey(publicKey []byte) error {
	_, err := parseKey(publicKey)
	return err
}

// Verify checks the beacon's signature of a round.
func Verify(publicKey []byte, round uint64, signature []byte) error {
	key := suite.G2().Point()
	if CheckKey(publicKey) != nil || key.UnmarshalBinary(publicKey) != nil {
		return errNoKey
	}
	if len(signature) != SignatureSize || bdn.NewSchemeOnG1(suite).Verify(key, identity(round), signature) != nil {
		return fmt.Errorf("it is not the beacon's signature of its round %d", round)
	}
	return nil
}

// Lock returns an escrow that the beacon's signature of round opens.
func Lock(publicKey []byte, round uint64, secret []byte) ([]byte, error) {
	if len(secret) > MaxSecretSize {
		return nil, fmt.Errorf("a secret of %d bytes is over an escrow's limit of %d", len(secret), MaxSecretSize)
	}
	beacon, err := parseKey(publicKey)
	if err != nil {
		return nil, err
	}
	var key [keySize]byte
	rand.Read(key[:])
	wrapped, err := ibe.EncryptCCAonG2(lockSuite{suite}, beacon, identity(round), key[:])
	if err != nil {
		return nil, err
	}
	point, err := wrapped.U.MarshalBinary()
	if err != nil {
		return nil, err
	}
	padded := make([]byte, paddedSize)
	binary.BigEndian.PutUint16(padded, uint16(len(secret)))
	copy(padded[lengthSize:], secret)
	aead, nonce := newAEAD(key)
	return aead.Seal(slices.Concat(point, wrapped.V, wrapped.W), nonce, padded, nil), nil
}

// Open returns an escrow's secret, or ErrEmpty. The signature must have passed Verify.
func Open(signature, escrow []byte) ([]byte, error) {
	private, point := suite.G1().Point(), suite.G2().Point()
	if len(escrow) != Size || private.UnmarshalBinary(signature) != nil || point.UnmarshalBinary(escrow[:pointSize]) != nil {
		return nil, ErrEmpty
	}
	wrapped := &ibe.Ciphertext{U: point, V: escrow[pointSize:][:keySize], W: escrow[pointSize+keySize : wrappedSize]}
	key, err := ibe.DecryptCCAonG2(suite, private, wrapped)
	if err != nil {
		return nil, ErrEmpty
	}
	aead, nonce := newAEAD([keySize]byte(key))
	padded, err := aead.Open(nil, nonce, escrow[wrappedSize:], nil)
	if err != nil {
		return nil, ErrEmpty
	}
	size, rest := int(binary.BigEndian.Uint16(padded)), padded[lengthSize:]
	if size > len(rest) || len(bytes.TrimRight(rest, "\x00")) > size {
		return nil, ErrEmpty
	}
	return rest[:size], nil
}

// newAEAD returns AES-256-GCM with a nonce of zeros, which is safe since each
// key encrypts once.
func newAEAD(key [keySize]byte) (cipher.AEAD, []byte) {
	block, _ := aes.NewCipher(key[:]) // neither fails with these sizes
	aead, _ := cipher.NewGCM(block)
	return aead, make([]byte, aead.NonceSize())
}

// A Signer is a beacon's private key, for tests and local networks. Whoever
// has it can read every sealed verdict.
type Signer struct{ key kyber.Scalar }

// NewSigner derives a beacon's key from a seed.
func NewSigner(seed [32]byte) Signer { return Signer{suite.G2().Scalar().SetBytes(seed[:])} }

// PublicKey returns the key that secrets are locked to.
func (s Signer) PublicKey() []byte {
	key, _ := suite.G2().Point().Mul(s.key, nil).MarshalBinary() // a point always encodes
	return key
}

// Sign returns the beacon's signature of a round.
func (s Signer) Sign(round uint64) []byte {
	signature, _ := bdn.NewSchemeOnG1(suite).Sign(s.key, identity(round)) // fails only on another curve
	return signature
}
