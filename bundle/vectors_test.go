package bundle

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"testing"

	"example.org/valid/bundle/internal/expect"
	"example.org/valid/internal/vectors"
)

type hashes struct {
	Version Version `json:"format_version"`
	Root    string
	Bundle  string `json:"bundle_hash"`
	Content string `json:"content_hash"`
	Claim   string `json:"claim_hash"`
}

func hashesOf(b *Bundle) hashes {
	return hashes{b.FormatVersion, inHex(b.Root), inHex(b.Hash()), inHex(b.ContentHash()), inHex(b.ClaimHash())}
}

func inHex(digest [32]byte) string { return hex.EncodeToString(digest[:]) }

func treeOf(t expect.T, version Version, samples []json.RawMessage, prove ...int) *Tree {
	tree := NewTree(version, prove...)
	for _, sample := range samples {
		tree.Add(expect.OK(version.Leaf(sample))(t))
	}
	return tree
}

func TestUpstreamTrees(t *testing.T) {
	type samples struct {
		Samples  []json.RawMessage
		Root     string
		Expected string `json:"expected_root"`
	}
	for name, version := range map[string]Version{"merkle_v1_2.json": V12, "merkle_v2.json": V2} {
		file := vectors.Load[struct {
			Cases  []samples
			Errors []samples `json:"error_cases"`
		}](t, "bundle", "upstream/"+name)
		for _, c := range file.Cases {
			expect.Equal(t, inHex(treeOf(t, version, c.Samples).Root()), c.Expected)
		}
		for _, c := range file.Errors {
			_, err := New(someDraft(), treeOf(t, version, c.Samples))
			expect.Error(t, err, "no samples")
		}
	}
	odd := vectors.Load[struct {
		Honest samples `json:"input_a"`
		Padded samples `json:"input_b"`
	}](t, "bundle", "upstream/merkle_v1_2_odd_node.json")
	honest, padded := treeOf(t, V12, odd.Honest.Samples), treeOf(t, V12, odd.Padded.Samples)
	expect.Equal(t, []any{inHex(honest.Root()), honest.Ambiguous()}, []any{odd.Honest.Root, false})
	expect.Equal(t, []any{inHex(padded.Root()), padded.Ambiguous()}, []any{odd.Padded.Root, true})
}

func TestProofs(t *testing.T) {
	for _, c := range vectors.Load[[]struct {
		hashes
		Samples []json.RawMessage
		Leaves  []string
		Proofs  [][]Sibling
	}](t, "bundle", "generated/merkle.json") {
		for i := range c.Samples {
			tree := treeOf(t, c.Version, c.Samples, i)
			expect.Equal(t, expect.OK(tree.Respond(Challenge{}, []int{i}))(t).Samples, []Proof{{Index: i, Leaf: c.Leaves[i], Path: c.Proofs[i]}})
			expect.Equal(t, inHex(tree.Root()), c.Root)
		}
	}
}

func TestCanonicalSamples(t *testing.T) {
	for _, c := range vectors.Load[[]struct {
		Name, Input, Canonical, Error string
		Old                           string `json:"leaf_v1"`
		New                           string `json:"leaf_v2"`
	}](t, "bundle", "generated/canonical.json") {
		v, err := canonicalize([]byte(c.Input), 0)
		if refuse := c.Error != "" || c.Name == "duplicate_key"; refuse != (err != nil) {
			t.Errorf("%s: error %v", c.Name, err)
		} else if !refuse {
			expect.Equal(t, string(v), c.Canonical)
			expect.Equal(t, inHex(expect.OK(V1.Leaf([]byte(c.Input)))(t)), c.Old)
			expect.Equal(t, inHex(expect.OK(V2.Leaf([]byte(c.Input)))(t)), c.New)
		}
	}
}

func TestRounding(t *testing.T) {
	for _, c := range vectors.Load[[]struct{ Input, Canonical, Error string }](t, "bundle", "generated/rounding.json") {
		draft := someDraft()
		draft.Metrics[0].Value = expect.OK(strconv.ParseFloat(c.Input, 64))(t)
		b, err := New(draft, treeOf(t, V2, numbered(1)))
		if c.Error != "" {
			expect.Error(t, err, "not a finite number")
		} else if !bytes.Contains(expect.OK(b, err)(t).Canonical(), fmt.Appendf(nil, `"value":%s}`, c.Canonical)) {
			t.Errorf("%s gives %s", c.Input, b.Canonical())
		}
	}
}

func TestBuiltBundles(t *testing.T) {
	for _, c := range vectors.Load[[]struct {
		hashes
		Build struct {
			Draft
			Raw   []Metric `json:"raw_metrics"`
			Total int      `json:"samples_total"`
		}
		Samples   []json.RawMessage
		Object    json.RawMessage `json:"bundle"`
		Canonical string
	}](t, "bundle", "generated/bundles.json") {
		draft := c.Build.Draft
		draft.Metrics, draft.Total = c.Build.Raw, c.Build.Total
		built := expect.OK(New(draft, treeOf(t, c.Version, c.Samples)))(t)
		for _, b := range []*Bundle{built, expect.OK(Parse(c.Object))(t), expect.OK(Parse(built.Indented()))(t)} {
			expect.Equal(t, string(b.Canonical()), c.Canonical)
			expect.Equal(t, hashesOf(b), c.hashes)
		}
	}
}

func TestPublishedBundles(t *testing.T) {
	for name, want := range vectors.Load[map[string]hashes](t, "bundle", "published/expected.json") {
		b := expect.OK(ReadFile(vectors.Path(t, "bundle", "published/"+name)))(t)
		expect.Equal(t, hashesOf(b), want)
		expect.Equal(t, b.Wrapped, true)
	}
	_, err := ReadFile(vectors.Path(t, "bundle", "generated/seed_snippet_truncated.txt"))
	expect.Error(t, err, "build the bundle again")
}

func TestChallenges(t *testing.T) {
	for _, raw := range vectors.Load[[]json.RawMessage](t, "bundle", "generated/challenges.json") {
		var want struct {
			N       int
			Seed    string
			Hash    string `json:"challenge_hash"`
			Indices []int
		}
		if err := json.Unmarshal(raw, &want); err != nil {
			t.Fatal(err)
		}
		c := expect.OK(ReadChallenge(bytes.NewReader(raw)))(t)
		expect.Equal(t, []any{hex.EncodeToString(c.seed()), inHex(c.Hash()), c.indices(want.N)}, []any{want.Seed, want.Hash, want.Indices})
	}
}

func TestResponses(t *testing.T) {
	for _, c := range vectors.Load[[]struct {
		Name                        string
		Bundle, Challenge, Response json.RawMessage
		Samples                     []json.RawMessage
		Accept                      bool `json:"strict_accepts"`
	}](t, "bundle", "generated/responses.json") {
		b := expect.OK(Parse(c.Bundle))(t)
		challenge := expect.OK(ReadChallenge(bytes.NewReader(c.Challenge)))(t)
		response := expect.OK(ReadResponse(bytes.NewReader(c.Response)))(t)
		if _, err := b.Check(challenge, response); c.Accept && err != nil || !c.Accept && !errors.Is(err, ErrMismatch) {
			t.Errorf("%s in %s: error %v", c.Name, b.FormatVersion, err)
		}
		if c.Samples != nil {
			expect.Equal(t, respond(t, b, challenge, c.Samples), response)
		}
	}
}
