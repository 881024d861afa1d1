package chain

import (
	"fmt"
	"sync"
)

// A Source appends to one agent's chain, and never signs two actions at one
// position. It is safe for concurrent use.
type Source struct {
	key     Key
	network Hash

	mu     sync.Mutex
	length uint64
	head   CID
	broken error
}

// NewSource returns the empty chain of key. Adopt continues a stored one.
func NewSource(key Key, network Hash) *Source {
	return &Source{key: key, network: network}
}

// Head returns the chain's length and its last action.
func (s *Source) Head() (length uint64, head CID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.length, s.head
}

// Adopt moves the head to a, if a is this agent's and lies beyond it, and
// reports whether it did.
func (s *Source) Adopt(a *Action) bool {
	if a.Author != s.key.Agent() || a.Network != s.network {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if a.Seq < s.length {
		return false
	}
	s.length, s.head = a.Seq+1, a.CID
	return true
}

// Append signs the next action and hands it to check and then to write.
//
// An action that check refuses is discarded, and its position is used again.
// A write that fails may still have reached the disk, so after one the Source
// signs nothing more.
func (s *Source) Append(now Time, kind Kind, entry []byte, check, write func(*Action) error) (*Action, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.broken != nil {
		return nil, s.broken
	}
	a, err := Sign(s.key, Header{Network: s.network, Seq: s.length, Prev: s.head, Time: now, Kind: kind}, entry)
	if err != nil {
		return nil, err
	}
	if err := check(a); err != nil {
		return nil, err
	}
	if err := write(a); err != nil {
		s.broken = fmt.Errorf("action %d may not be on disk, so nothing more is signed until a restart: %w", a.Seq, err)
		return nil, s.broken
	}
	s.length, s.head = a.Seq+1, a.CID
	return a, nil
}
