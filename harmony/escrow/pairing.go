package escrow

import (
	"io"

	curve "github.com/consensys/gnark-crypto/ecc/bls12-381"
	"github.com/drand/kyber"
	bls12381 "github.com/drand/kyber-bls12381"
	"github.com/drand/kyber/group/mod"
	"github.com/drand/kyber/pairing"
)

// A lockSuite gives kyber's encryption the same results as drand's suite, which
// does the opening, in less time. Its arithmetic is gnark-crypto's. And where
// kyber asks for e(Q, P)^r it works out e(rQ, P), which is equal by bilinearity,
// and spares a power in GT.
//
// Its points have only the methods that encryption calls.
type lockSuite struct{ pairing.Suite }

func (s lockSuite) G1() kyber.Group { return group{s.Suite.G1(), g1{}} }
func (s lockSuite) G2() kyber.Group { return group{s.Suite.G2(), g2{}} }

func (lockSuite) Pair(q, p kyber.Point) kyber.Point { return gt{q: q.(g1).at, p: p.(g2).at} }

type group struct {
	kyber.Group
	point kyber.Point
}

func (g group) Point() kyber.Point { return g.point }

type g1 struct {
	kyber.Point
	at curve.G1Affine
}

func (g1) Hash(identity []byte) kyber.Point {
	at, _ := curve.HashToG1(identity, bls12381.DefaultDomainG1()) // fails only for a longer domain
	return g1{at: at}
}

type g2 struct {
	kyber.Point
	at curve.G2Affine
}

// Mul is only asked for multiples of the generator.
func (p g2) Mul(r kyber.Scalar, _ kyber.Point) kyber.Point {
	p.at.ScalarMultiplicationBase(&r.(*mod.Int).V)
	return p
}

func (p g2) MarshalBinary() ([]byte, error) {
	compressed := p.at.Bytes()
	return compressed[:], nil
}

// A gt is e(q, p), which is worked out when it is written.
type gt struct {
	kyber.Point
	q curve.G1Affine
	p curve.G2Affine
}

func (gt) Mul(r kyber.Scalar, base kyber.Point) kyber.Point {
	e := base.(gt)
	e.q.ScalarMultiplication(&e.q, &r.(*mod.Int).V)
	return e
}

func (e gt) MarshalTo(w io.Writer) (int, error) {
	paired, err := curve.Pair([]curve.G1Affine{e.q}, []curve.G2Affine{e.p})
	if err != nil {
		return 0, err
	}
	return w.Write(paired.Marshal())
}
