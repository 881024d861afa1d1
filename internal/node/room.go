package node

import (
	"cmp"
	"fmt"

	"example.org/valid/harmony"
	"example.org/valid/internal/nodedir"
)

// Caps bound what a node keeps for others, in bytes. Its own chain and the
// rounds that it takes part in count, and are never refused. Nothing is ever dropped.
type Caps struct{ Total, PerAuthor uint64 }

// The default caps. A round of three takes about 20 kB.
const (
	DefaultTotalCap  = 20_000_000_000
	DefaultAuthorCap = 1_000_000_000
)

func (c Caps) orDefault() Caps {
	return Caps{cmp.Or(c.Total, DefaultTotalCap), cmp.Or(c.PerAuthor, DefaultAuthorCap)}
}

// nearlyFull leaves the last tenth for the rounds under way, and for warrants.
func (n *Node) nearlyFull() error { return n.checkSize(n.caps.Total - n.caps.Total/10) }

func (n *Node) checkSize(limit uint64) error {
	if size := n.store.Size(); size >= limit {
		return fmt.Errorf("the node is full: it holds %s of its --max-storage of %s", nodedir.Size(size), nodedir.Size(n.caps.Total))
	}
	return nil
}

// checkRoom says why the node takes no more like a for others. continues means
// that it adds to a round that is held.
func (n *Node) checkRoom(a *harmony.Action, continues bool) error {
	if a.Author == n.agent {
		return nil
	}
	err := n.nearlyFull()
	if _, isCharge := a.ChargeFiling(); continues || isCharge {
		err = n.checkSize(n.caps.Total)
	}
	if err != nil || !a.Signed() {
		return err
	}
	size, err := n.store.SizeOf(a.Author)
	if size >= n.caps.PerAuthor {
		return fmt.Errorf("the node holds its --max-author-storage of %s for %s", nodedir.Size(n.caps.PerAuthor), a.Author)
	}
	return err
}

// checkRoom is the node's for an action of the step's round.
func (s *step) checkRoom(a *harmony.Action) error {
	if s.wanted.Load() > 0 || s.Round != nil && (s.Has(a.CID) || s.Involves(s.me)) {
		return nil
	}
	return s.node.checkRoom(a, s.Round != nil)
}
