package bundle

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"math/bits"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"example.org/valid/bundle/internal/expect"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line, parsed later, can choose another
	m.Run()
}

func respond(t expect.T, b *Bundle, c Challenge, samples []json.RawMessage) *Response {
	indices := expect.OK(b.Draw(c))(t)
	return expect.OK(treeOf(t, b.FormatVersion, samples, indices...).Respond(c, indices))(t)
}

// exchange returns a bundle of samples, a challenge, and a response that discloses them.
func exchange(t expect.T, version Version, samples []json.RawMessage, k int) (*Bundle, Challenge, *Response) {
	b := expect.OK(New(someDraft(), treeOf(t, version, samples)))(t)
	c := Challenge{b.Hash(), make([]byte, minNonce), k}
	r := respond(t, b, c, samples)
	for i, proof := range r.Samples {
		r.Samples[i].Sample = samples[proof.Index]
	}
	return b, c, r
}

// plainRoot defines each tree the other way round: v2 by splitting, the old one by levels.
func plainRoot(v Version, nodes [][32]byte) [32]byte {
	if len(nodes) == 1 {
		return nodes[0]
	}
	if v == V2 {
		half := 1 << (bits.Len(uint(len(nodes)-1)) - 1)
		return v.parent(plainRoot(v, nodes[:half]), plainRoot(v, nodes[half:]))
	}
	var parents [][32]byte
	for pair := range slices.Chunk(nodes, 2) {
		parents = append(parents, v.parent(pair[0], pair[len(pair)-1]))
	}
	return plainRoot(v, parents)
}

func TestRootIsRightAfterEveryLeaf(t *testing.T) {
	for _, version := range []Version{V1, V2} {
		tree := NewTree(version)
		var leaves [][32]byte
		for _, sample := range numbered(270) {
			leaves = append(leaves, version.CanonicalLeaf(sample))
			tree.Add(leaves[len(leaves)-1])
			expect.Equal(t, tree.Root(), plainRoot(version, leaves))
		}
	}
}

func TestOnlyTheHonestResponsePasses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(2, 200).Draw(t, "n")
		b, c, r := exchange(t, rapid.SampledFrom([]Version{V12, V2}).Draw(t, "version"), numbered(n), rapid.IntRange(1, n).Draw(t, "k"))
		expect.Equal(t, expect.OK(b.Check(c, r))(t), Checked{Level: Samples, Disclosed: c.K})

		p := &r.Samples[rapid.IntRange(0, c.K-1).Draw(t, "entry")]
		s := &p.Path[rapid.IntRange(0, len(p.Path)-1).Draw(t, "step")]
		forgeries := []func(){
			func() { p.Index = (p.Index + 1) % n },
			func() { p.Leaf, p.Sample = someHash, nil },
			func() { p.Sample = []byte("null") },
			func() { p.Path = p.Path[1:] },
			func() { p.Path = append(p.Path, *s) },
			func() { s.Digest = someHash },
			func() { s.Digest += "00" },
			func() { s.Side = map[Side]Side{Left: Right, Right: Left}[s.Side] },
			func() { r.Samples = r.Samples[1:] },
			func() { r.Samples = append(r.Samples, *p) },
		}
		forgeries[rapid.IntRange(0, len(forgeries)-1).Draw(t, "forgery")]()
		if _, err := b.Check(c, r); !errors.Is(err, ErrMismatch) {
			t.Fatalf("error %v", err)
		}
	})
}

func TestOldTreeHoldsToItsCount(t *testing.T) {
	b, c, r := exchange(t, V12, append(numbered(3), numbered(3)[2]), 4)
	expect.Equal(t, expect.OK(b.Check(c, r))(t).Warnings, []string{TwinsWarning})

	// A fourth sample cannot hide under a count of three.
	four, _, r := exchange(t, V12, numbered(4), 4)
	three := expect.OK(Parse(bytes.Replace(four.Canonical(), []byte(`4,"total":4`), []byte(`3,"total":3`), 1)))(t)
	c = Challenge{three.Hash(), c.Nonce, 3}
	r.ChallengeHash, r.Samples = inHex(c.Hash()), slices.DeleteFunc(r.Samples, func(p Proof) bool { return p.Index == 3 })
	_, err := three.Check(c, r)
	expect.Error(t, err, "sample 2: step 1")
}

func TestOneWithheldSampleLowersTheLevel(t *testing.T) {
	b, c, r := exchange(t, V2, numbered(9), 5)
	r.Samples[2].Sample = nil
	expect.Equal(t, expect.OK(b.Check(c, r))(t), Checked{Level: Hashes, Disclosed: 4})
}

func TestEstimate(t *testing.T) {
	b, _, r := exchange(t, V2, numbered(100), 100)
	odd := expect.OK(b.Estimate(r, Mean{"a", "odd"}, 0, 1))(t)
	expect.Equal(t, []any{odd.Observed, Round(odd.Tolerance), odd.Plausible}, []any{0.5, 0.194948, true})
	expect.Equal(t, expect.OK(b.Estimate(r, Mean{"a", "id"}, 0, 100))(t).Plausible, false)
	_, err := b.Estimate(r, Mean{"a", "id"}, 0, 1)
	expect.Error(t, err, "outside 0 to 1")
}

// FuzzCheck demands that whatever passes proves the honest leaves.
func FuzzCheck(f *testing.F) {
	b, c, honest := exchange(f, V12, numbered(5), 2)
	f.Add(expect.OK(json.Marshal(c))(f), expect.OK(json.Marshal(honest))(f))
	f.Fuzz(func(t *testing.T, challenge, response []byte) {
		c, badChallenge := ReadChallenge(bytes.NewReader(challenge))
		r, badResponse := ReadResponse(bytes.NewReader(response))
		if badChallenge != nil || badResponse != nil {
			return
		}
		if _, err := b.Check(c, r); err == nil {
			expect.Equal(t, len(r.Samples), c.K)
			for _, proof := range r.Samples {
				expect.Equal(t, proof.Leaf, inHex(V12.CanonicalLeaf(numbered(5)[proof.Index])))
			}
		}
	})
}

func BenchmarkTreeAdd(b *testing.B) {
	tree := NewTree(V2, 3, 1000, 500_000)
	for b.Loop() {
		tree.Add([32]byte{})
	}
}
