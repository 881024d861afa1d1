package web

import (
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"example.org/valid/chain"
)

// A memo keeps, for a while, what was worked out for a round.
type memo[T any] struct {
	kept *lru.Cache[chain.CID, dated[T]]
	life time.Duration
}

type dated[T any] struct {
	value T
	made  time.Time
}

func newMemo[T any](size int, life time.Duration) *memo[T] {
	kept, _ := lru.New[chain.CID, dated[T]](size) // fails only for a size below 1
	return &memo[T]{kept, life}
}

func (m *memo[T]) get(target chain.CID) (T, bool) {
	entry, ok := m.kept.Get(target)
	return entry.value, ok && time.Since(entry.made) < m.life
}

func (m *memo[T]) keep(target chain.CID, value T) { m.kept.Add(target, dated[T]{value, time.Now()}) }
