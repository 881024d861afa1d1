package bundle

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"slices"
)

// A Bundle is a well-formed bundle. Its fields are for reading: the hashes are
// of the object as it was received, unknown keys included.
type Bundle struct {
	FormatVersion   Version
	ModelID, TaskID string
	GeneratedAt     string
	Metrics         []Metric
	// Completed counts the leaves under Root. Total is the size of the run as
	// the author declares it.
	Completed, Total int
	Root             [32]byte
	// PRMLLockHash is 64 hex digits, or empty.
	PRMLLockHash string

	// Wrapped is set if the bundle lay inside another object, as it does in a
	// file that also holds its samples. StatedHash is the bundle hash that such
	// a file gives, if any.
	Wrapped    bool
	StatedHash string

	members     object
	canonical   []byte
	metaStrings map[string]string
	warnings    []string
}

// Canonical returns the bundle in the form of RFC 8785, which [Parse] reads back.
func (b *Bundle) Canonical() []byte { return bytes.Clone(b.canonical) }

// Indented returns the bundle as a file for people to read.
func (b *Bundle) Indented() []byte {
	var file bytes.Buffer
	if json.Indent(&file, b.canonical, "", "  ") != nil || file.Len() >= maxFileSize {
		return append(b.Canonical(), '\n') // indenting must not make it too large to read back
	}
	return append(file.Bytes(), '\n')
}

// Hash returns the bundle hash, which covers everything.
func (b *Bundle) Hash() [32]byte { return sha256.Sum256(b.canonical) }

// ContentHash returns the hash without meta.
func (b *Bundle) ContentHash() [32]byte { return b.hashWithout("meta") }

// ClaimHash returns the hash without meta, time and provenance, which an exact
// rerun shares with the original.
func (b *Bundle) ClaimHash() [32]byte {
	return b.hashWithout("meta", "generated_at", "repo_commit", "harness_version", "command")
}

func (b *Bundle) hashWithout(keys ...string) [32]byte {
	return sha256.Sum256(b.members.without(keys...).text())
}

// MetaString returns a string member of meta, or "".
func (b *Bundle) MetaString(key string) string { return b.metaStrings[key] }

// Warnings lists what is allowed but worth a reader's attention.
func (b *Bundle) Warnings() []string { return slices.Clone(b.warnings) }
