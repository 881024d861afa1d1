package node

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
	"example.org/valid/p2p"
)

// A node made from a backup or an exported key knows that it may have signed
// more than it holds. A newcomer's answer says nothing of that: it holds no
// chain, or only what this node has just handed it. So the node waits for peers
// that the copy knew, or for actions that the copy lacked.

// Restored describes the copy that a node was made from.
type Restored struct {
	// Length is how much of its chain the copy had, and Peers the addresses that it knew.
	Length uint64
	Peers  []string
	// Clear records for later starts that the node may sign.
	Clear func() error
}

// ErrRestored means that a restored node has yet to hear from its chain's holders.
var ErrRestored = errors.New("this node was restored from a copy, and signs nothing until its chain's holders have answered")

// probation keeps a restored node from signing.
type probation struct {
	Restored
	// known are the nearest peers of the copy's.
	known []peer.ID

	mu sync.Mutex
	// why is nil for an ordinary node, and once the probation is over.
	why error
}

func (n *Node) beginProbation(copied *Restored) {
	if copied == nil {
		return
	}
	p := &n.probation
	p.Restored, p.why = *copied, dht.ErrNoPeers
	for _, addr := range copied.Peers {
		if info, err := p2p.ParsePeer(addr); err == nil && len(p.known) < dht.K && !slices.Contains(p.known, info.ID) {
			p.known = append(p.known, info.ID)
		}
	}
	// An earlier start may have taken back actions, and not their rounds.
	n.startLength = min(n.startLength, copied.Length)
}

// Barred returns why the node signs nothing, if it is restored and unconfirmed
// or its store has stopped, and otherwise nil.
func (n *Node) Barred() error {
	if err := n.store.Failure(); err != nil {
		return err
	}
	n.probation.mu.Lock()
	defer n.probation.mu.Unlock()
	if n.probation.why == nil {
		return nil
	}
	return fmt.Errorf("%w: %s. Let it reach the peers that it had, with `valid daemon --peer ADDRESS` if they have moved. "+
		"If they are gone for good, or the key has signed nothing since the copy, start it once with `valid daemon --sign-anyway`; "+
		"if it has, that forks its chain for good", ErrRestored, n.probation.why.Error())
}

// EndProbation lets a restored node sign as any other does.
func (n *Node) EndProbation() error {
	p := &n.probation
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.why == nil {
		return nil
	}
	if err := n.store.Sync(); err != nil {
		return err
	}
	if err := p.Clear(); err != nil {
		return err
	}
	p.why = nil
	return nil
}

// serveProbation ends the probation, if any, or returns the bar that stands.
// unrecovered is why the node could not compare its chain at all.
func (n *Node) serveProbation(unrecovered error) error {
	if !errors.Is(n.Barred(), ErrRestored) {
		return unrecovered
	}
	why := n.confirmChain()
	if why = cmp.Or(why, unrecovered); why == nil {
		if why = n.EndProbation(); why == nil {
			length, _ := n.source.Head()
			n.log.Info("the chain's holders have answered, so this node signs again", "taken_back", length-min(length, n.probation.Length))
			return nil
		}
	}
	n.probation.mu.Lock()
	isNews := !isClosed(n.ready) || why.Error() != n.probation.why.Error()
	n.probation.why = why
	n.probation.mu.Unlock()
	if isNews && n.ctx.Err() == nil {
		n.log.Warn(n.Barred().Error())
	}
	return ErrRestored
}

// confirmChain takes back the chain and its rounds, and says why that may not be all of it.
func (n *Node) confirmChain() error {
	p := &n.probation
	if !n.dht.HasPeers() {
		return dht.ErrNoPeers
	}
	holders, answered := n.dht.Canvass(n.ctx, dht.Query{Basis: harmony.AgentBasis(n.agent), From: p.Length, Also: p.known})
	// An action reaches its round before its chain's holders, and may lead to more.
	var length uint64
	for settled := false; !settled; {
		before, _ := n.source.Head()
		if err := cmp.Or(n.fillGaps(), n.recoverRounds(), n.syncFollowed()); err != nil {
			return err
		}
		length, _ = n.source.Head()
		settled = length == before
	}
	return canvass{
		holders: len(holders), holdersHeard: countAmong(holders, answered),
		known: len(p.known), knownHeard: countAmong(p.known, answered),
		tookBack: length > p.Length,
	}.doubt()
}

// A canvass counts who answered a restored node.
type canvass struct {
	holders, holdersHeard int
	known, knownHeard     int
	// tookBack says that a peer had an action that the copy lacked.
	tookBack bool
}

// doubt returns why the answers are too few, or nil.
func (c canvass) doubt() error {
	switch {
	case 2*c.holdersHeard <= c.holders:
		return fmt.Errorf("%d of the chain's %d holders gave a list that it could take (if they are up, check this machine's clock)", c.holdersHeard, c.holders)
	case 2*c.knownHeard > c.known, c.known == 0 && c.tookBack:
		return nil
	case 2*c.holdersHeard > dht.K && (c.tookBack || c.knownHeard > 0):
		// The old peers have gone, from a network large enough to have handed the chain on.
		return nil
	case c.known == 0:
		return errors.New("the copy knew no peers, and those that answered hold nothing later than it does")
	}
	return fmt.Errorf("%d of the %d peers that the copy knew have answered, and it takes more than half", c.knownHeard, c.known)
}

func countAmong(peers, answered []peer.ID) int {
	return len(slices.DeleteFunc(slices.Clone(peers), func(p peer.ID) bool { return !slices.Contains(answered, p) }))
}

// fillGaps fetches by their CIDs the actions that the chain's holders lack. One
// that stays missing may be a commitment, which the node must not make again.
func (n *Node) fillGaps() error {
	for tried := (chain.CID{}); ; {
		var afterGap *harmony.Action
		next := n.probation.Length
		err := n.scanChain(n.agent, dht.Position{Rank: next}, func(a *harmony.Action) bool {
			if a.Seq > next {
				afterGap = a
			}
			next = a.Seq + 1
			return afterGap == nil
		})
		if err != nil || afterGap == nil {
			return err
		}
		data, _, err := n.dht.Get(n.ctx, afterGap.Prev)
		if err != nil || afterGap.Prev == tried {
			return fmt.Errorf("no peer has action %d of the chain", afterGap.Seq-1)
		}
		tried = afterGap.Prev
		if _, err := n.hold("", []dht.Item{{Data: data}}); err != nil {
			return err
		}
	}
}

func (n *Node) syncFollowed() error {
	followed, err := n.store.Followed()
	return errors.Join(err, inParallel(followed, func(request chain.CID) error {
		return n.dht.Sync(n.ctx, dht.Query{Basis: harmony.RoundBasis(request), Patience: dht.Patient})
	}))
}
