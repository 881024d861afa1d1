package bundle

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"example.org/valid/bundle/internal/pyjson"
)

// A Response answers a challenge. Its digests are the hex that was sent, which
// only [Bundle.Check] judges.
type Response struct {
	ChallengeHash string  `json:"challenge_hash"`
	Samples       []Proof `json:"samples"`
}

// A Proof ties one leaf to the root.
type Proof struct {
	Index int    `json:"sample_index"`
	Leaf  string `json:"sample_content_hash"`
	// Path starts at the leaf.
	Path []Sibling `json:"merkle_path"`
	// Sample is the sample itself, if it is disclosed. The format has no key
	// for it, so other tools ignore this one.
	Sample json.RawMessage `json:"sample,omitzero"`
}

// A Sibling is the node beside a proof's path on one level.
type Sibling struct {
	Side   Side   `json:"position"`
	Digest string `json:"sibling"`
}

// A Side is where a sibling lies.
type Side string

// The sides.
const (
	Left  Side = "left"
	Right Side = "right"
)

// Respond answers a challenge from a tree that was made to prove its indices.
func (t *Tree) Respond(c Challenge, indices []int) (*Response, error) {
	t.Root() // completes the nodes on the right edge
	hash := c.Hash()
	response := &Response{ChallengeHash: hex.EncodeToString(hash[:])}
	for _, index := range indices {
		leaf, kept := t.kept[node{0, index}]
		if !kept || index < 0 || index >= t.size {
			return nil, fmt.Errorf("the tree cannot prove sample %d", index)
		}
		proof := Proof{Index: index, Leaf: hex.EncodeToString(leaf[:]), Path: []Sibling{}}
		for s := range t.version.path(index, t.size) {
			sibling := t.kept[s.sibling]
			proof.Path = append(proof.Path, Sibling{s.side, hex.EncodeToString(sibling[:])})
		}
		response.Samples = append(response.Samples, proof)
	}
	return response, nil
}

// ReadResponse reads a response's JSON, of at most 256 MiB.
func ReadResponse(r io.Reader) (*Response, error) {
	v, err := pyjson.NewStream(r).Document(pyjson.MaxSize, nil)
	if err != nil {
		return nil, fmt.Errorf("not a response: %w", err)
	}
	if !v.Get("challenge_hash").Set() || v.Get("samples").Kind() != pyjson.Array {
		return nil, errors.New("not a response: it needs challenge_hash and an array of samples")
	}
	response := &Response{ChallengeHash: v.Get("challenge_hash").Str()}
	for entry := range v.Get("samples").Items() {
		if len(response.Samples) == MaxK {
			return nil, mismatch("the response has more than %d entries", MaxK)
		}
		proof, err := readProof(entry)
		if err != nil {
			return nil, mismatch("entry %d of the response: %v", len(response.Samples)+1, err)
		}
		response.Samples = append(response.Samples, proof)
	}
	return response, nil
}

func readProof(entry pyjson.Value) (Proof, error) {
	index, ok := entry.Get("sample_index").Int()
	path := entry.Get("merkle_path")
	if !ok || path.Kind() != pyjson.Array {
		return Proof{}, errors.New("it needs a whole sample_index and an array merkle_path")
	}
	proof := Proof{Index: index, Leaf: entry.Get("sample_content_hash").Str(), Path: []Sibling{}}
	for s := range path.Items() {
		if err := s.Unique(); err != nil {
			return Proof{}, err
		}
		proof.Path = append(proof.Path, Sibling{Side(s.Get("position").Str()), s.Get("sibling").Str()})
	}
	if sample := entry.Get("sample"); sample.Kind() != pyjson.Missing {
		proof.Sample = sample.Raw()
	}
	return proof, entry.Unique()
}
