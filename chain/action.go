package chain

import (
	"errors"
	"fmt"

	"example.org/valid/chain/canon"
)

const (
	// Version is the action format that this package reads and writes.
	Version = 1
	// MaxActionSize bounds an action's stored bytes.
	MaxActionSize = 64 << 10
	// MaxSeq bounds a chain's length, so that JSON holds every seq exactly.
	MaxSeq = 1<<53 - 1

	maxKindSize   = 32
	signatureSize = 64
	// trailerSize is the signature with its bin 8 header.
	trailerSize = 2 + signatureSize
)

// ErrBadSignature means that an action was changed after signing, or never
// signed by its stated author.
var ErrBadSignature = errors.New("the signature does not match")

// A Kind says how to read an action's entry.
type Kind string

// A Header is everything that an action says apart from its entry.
type Header struct {
	Network Hash
	Author  Agent
	Seq     uint64
	Prev    CID
	Time    Time
	Kind    Kind
}

// An Action is one signed link of a source chain. It must not be modified.
type Action struct {
	Header
	// Entry is opaque at this level.
	Entry []byte
	// CID names Bytes.
	CID CID
	// Bytes is the action as it is stored and sent.
	Bytes []byte
}

type encodedAction struct {
	_msgpack struct{} `msgpack:",as_array"` //nolint:unused // read by reflection

	Version uint64
	Header  `msgpack:",inline"`

	Entry     []byte
	Signature []byte
}

// Sign makes an action by key, whatever h.Author says. Nodes sign through a
// Source, which keeps them from forking their chain.
func Sign(key Key, h Header, entry []byte) (*Action, error) {
	h.Author = key.Agent()
	data := canon.Marshal(&encodedAction{
		Version: Version, Header: h, Entry: entry, Signature: make([]byte, signatureSize),
	})
	copy(data[len(data)-signatureSize:], key.sign(data[:len(data)-trailerSize]))
	return Decode(data)
}

// Parse reads an action from anyone, and checks its signature. The action
// keeps data.
func Parse(data []byte) (*Action, error) {
	a, err := Decode(data)
	if err != nil {
		return nil, err
	}
	if !a.Author.signed(data[:len(data)-trailerSize], data[len(data)-signatureSize:]) {
		return nil, fmt.Errorf("%q action %d of %s: %w", a.Kind, a.Seq, a.Author, ErrBadSignature)
	}
	return a, nil
}

// Decode reads an action without checking its signature. It is for bytes that
// have passed Parse before, such as those in a node's own store.
func Decode(data []byte) (*Action, error) {
	if len(data) > MaxActionSize {
		return nil, fmt.Errorf("an action of %d bytes is over the limit of %d", len(data), MaxActionSize)
	}
	var e encodedAction
	if err := canon.UnmarshalShared(data, &e); err != nil {
		return nil, fmt.Errorf("not an action: %w", err)
	}
	if err := e.check(); err != nil {
		return nil, err
	}
	return &Action{Header: e.Header, Entry: e.Entry, CID: Sum(data), Bytes: data}, nil
}

func (e *encodedAction) check() error {
	switch {
	case e.Version != Version:
		return fmt.Errorf("the action has format version %d, and this release reads only %d", e.Version, Version)
	case len(e.Signature) != signatureSize:
		return fmt.Errorf("the signature has %d bytes, not %d", len(e.Signature), signatureSize)
	case e.Seq > MaxSeq:
		return fmt.Errorf("seq %d is out of range", e.Seq)
	case (e.Seq == 0) != e.Prev.IsZero():
		return errors.New("prev must be zero in a chain's first action, and in no other")
	case !e.Time.InRange():
		return fmt.Errorf("time %d is out of range", int64(e.Time))
	case e.Kind == "" || len(e.Kind) > maxKindSize:
		return fmt.Errorf("kind must have 1 to %d bytes", maxKindSize)
	}
	return nil
}
