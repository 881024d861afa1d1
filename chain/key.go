package chain

import (
	"crypto/rand"
	"slices"
	"sync"

	"github.com/oasisprotocol/curve25519-voi/curve"
	"github.com/oasisprotocol/curve25519-voi/primitives/ed25519"
	"github.com/oasisprotocol/curve25519-voi/primitives/ed25519/extra/cache"
)

// signingDomain keeps an action's signature from meaning anything to libp2p,
// which signs handshakes with the same key.
const signingDomain = "valid/action/1\x00"

// signatureRule is the one rule on every path: the cofactorless equation, with
// canonical encodings and no small-order key or R. Whatever passes it passes
// every common Ed25519 library, so verifiers in other languages agree with us.
//
// The library would decompress R to find its order, which is a tenth of a check.
// R is canonical, so comparing its bytes with smallOrder says the same.
var signatureRule = &ed25519.Options{Verify: &ed25519.VerifyOptions{CofactorlessVerify: true, AllowSmallOrderR: true}}

// smallOrder has the encodings of the eight points of small order.
var smallOrder = sync.OnceValue(func() (points []curve.CompressedEdwardsY) {
	for _, point := range curve.EIGHT_TORSION {
		points = append(points, *curve.NewCompressedEdwardsY().SetEdwardsPoint(point))
	}
	return points
})

// verifier keeps recent keys decompressed, since each signs several actions in a round.
var verifier = cache.NewVerifier(cache.NewLRUCache(1024))

// A Key signs for one agent.
type Key struct{ private ed25519.PrivateKey }

// NewKey returns a random key.
func NewKey() Key {
	var seed [ed25519.SeedSize]byte
	rand.Read(seed[:])
	return KeyFromSeed(seed)
}

// KeyFromSeed returns the key with this RFC 8032 seed.
func KeyFromSeed(seed [ed25519.SeedSize]byte) Key {
	return Key{ed25519.NewKeyFromSeed(seed[:])}
}

// Agent returns the public half.
func (k Key) Agent() Agent { return Agent(k.private[ed25519.SeedSize:]) }

// Private returns the seed followed by the public key, as crypto/ed25519 and
// libp2p hold it.
func (k Key) Private() []byte { return slices.Clone(k.private) }

// String shows the agent, so that printing a key never prints the secret.
func (k Key) String() string { return k.Agent().String() }

func (k Key) sign(body []byte) []byte {
	return ed25519.Sign(k.private, append([]byte(signingDomain), body...))
}

func (a Agent) signed(body, signature []byte) bool {
	message := messages.Get().(*[]byte)
	defer messages.Put(message)
	*message = append(append((*message)[:0], signingDomain...), body...)
	return verifier.VerifyWithOptions(a[:], *message, signature, signatureRule) &&
		!slices.Contains(smallOrder(), curve.CompressedEdwardsY(signature))
}

var messages = sync.Pool{New: func() any { return new([]byte) }}
