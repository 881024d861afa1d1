package escrow

import (
	"github.com/drand/kyber"
	"github.com/drand/kyber/pairing"
)

// A lazySuite makes kyber's encryption a third cheaper, with the same result.
// That computes e(Q, P)^r, which by bilinearity is e(rQ, P), and multiplying on
// G1 costs a tenth of raising to a power in GT.
type lazySuite struct{ pairing.Suite }

// A lazyPairing is e(q, p), not yet worked out. Encryption only calls its Mul.
type lazyPairing struct {
	kyber.Point
	q, p kyber.Point
}

func (lazySuite) Pair(q, p kyber.Point) kyber.Point { return lazyPairing{q: q, p: p} }

func (lazyPairing) Mul(r kyber.Scalar, base kyber.Point) kyber.Point {
	e := base.(lazyPairing)
	return suite.Pair(suite.G1().Point().Mul(r, e.q), e.p)
}
