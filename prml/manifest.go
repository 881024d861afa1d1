package prml

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strconv"
)

// A Manifest is a valid claim, safe for concurrent use. Its fields are copies
// for reading: setting one changes no hash and no verdict.
type Manifest struct {
	Version, ClaimID, CreatedAt string
	Metric, Comparator          string
	// Threshold keeps the type that it was read with: 90 is not 90.0.
	Threshold json.Number
	// Model is empty in a manifest that names none.
	Dataset, Model Artifact
	// Seed is nil for a null seed.
	Seed *uint64
	// PriorHash is the hash of the manifest that this amends, in either case.
	PriorHash string

	root      *value
	canonical []byte
	hash      [sha256.Size]byte
}

// An Artifact is a dataset or a model. Only a dataset's hash is sure to be a
// SHA-256 in hex.
type Artifact = struct{ ID, Hash, URI string }

// manifest validates a tree, and fails if this or reading it found a problem.
func (r *report) manifest(root *value) (*Manifest, error) {
	r.checkPortable(root)
	r.apply(manifestRule(), root)
	if err := r.err(); err != nil {
		return nil, err
	}
	hashed := canonical(root)
	// YAML goes first, since its writer stops at the limit.
	if len(hashed) > MaxSize || len(readableYAML(root)) > MaxSize || len(readableJSON(root)) > MaxSize {
		r.tooLarge()
		return nil, r.err()
	}
	m := &Manifest{
		Version:    root.textAt("version"),
		ClaimID:    root.textAt("claim_id"),
		CreatedAt:  root.textAt("created_at"),
		Metric:     root.textAt("metric"),
		Comparator: root.textAt("comparator"),
		Threshold:  json.Number(appendJSON(nil, root.get("threshold"))),
		Dataset:    artifact(root.get("dataset")),
		Model:      artifact(root.get("model")),
		PriorHash:  root.textAt("prior_hash"),
		root:       root,
		canonical:  hashed,
		hash:       sha256.Sum256(hashed),
	}
	if seed, err := strconv.ParseUint(root.get("seed").text, 10, 64); err == nil {
		m.Seed = &seed
	}
	return m, nil
}

func artifact(v *value) Artifact { return Artifact{v.textAt("id"), v.textAt("hash"), v.textAt("uri")} }

// Hash returns the SHA-256 of the canonical bytes, which is what a lock records.
func (m *Manifest) Hash() [32]byte { return m.hash }

// HexHash returns the hash in lower-case hex.
func (m *Manifest) HexHash() string { return hex.EncodeToString(m.hash[:]) }

// Canonical returns the bytes that are hashed. They look like YAML, but may
// read back as another manifest: store [Manifest.Encode] or [Manifest.JSON].
func (m *Manifest) Canonical() []byte { return slices.Clone(m.canonical) }

// JSON returns compact JSON with sorted keys, which parses to the same hash.
func (m *Manifest) JSON() []byte { return appendJSON(nil, m.root.sorted()) }

// Encode returns a file for people, which parses to the same hash. Keys keep
// their order, and comments are gone.
func (m *Manifest) Encode(s Syntax) []byte { return encode(m.root, s) }

func encode(root *value, s Syntax) []byte {
	if s == JSON {
		return readableJSON(root)
	}
	return readableYAML(root)
}
