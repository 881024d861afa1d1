package node

import (
	"slices"
	"sync"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
)

// Anyone may name a node as their convener, and each round that it takes up is
// one that it follows and signs in.
const (
	maxConvened          = 4096
	maxConvenedPerAuthor = 256
)

// convened are the open rounds that the node convenes for others.
type convened struct {
	mu       sync.Mutex
	authors  map[chain.CID]chain.Agent
	byAuthor map[chain.Agent]int
}

// admit reports whether the request is one of them, adding it if there is room.
func (c *convened) admit(request chain.CID, author chain.Agent) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, admitted := c.authors[request]; admitted {
		return true
	}
	if len(c.authors) >= maxConvened || c.byAuthor[author] >= maxConvenedPerAuthor {
		return false
	}
	if c.authors == nil {
		c.authors, c.byAuthor = map[chain.CID]chain.Agent{}, map[chain.Agent]int{}
	}
	c.authors[request] = author
	c.byAuthor[author]++
	return true
}

func (c *convened) release(request chain.CID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if author, admitted := c.authors[request]; admitted {
		delete(c.authors, request)
		if c.byAuthor[author]--; c.byAuthor[author] == 0 {
			delete(c.byAuthor, author)
		}
	}
}

// isAskedToConvene reports whether a is a request for this node to take up.
func (n *Node) isAskedToConvene(a *harmony.Action) bool {
	request, ok := a.Body.(*harmony.Request)
	return ok && n.convene && request.Convener == n.agent
}

// considerConvening takes up a round that names the node, if there is room. Its
// follower gives the room back.
func (s *step) considerConvening() {
	if s.node.isAskedToConvene(s.Request()) && !s.followed {
		s.me.Convenes = true
		_, open := s.Due(s.me, now())
		s.me.Convenes = !open || s.node.convened.admit(s.request, s.Request().Author)
	}
}

// keepConvening watches for requests that name this node as their convener.
func (n *Node) keepConvening() {
	watch := n.dht.Watch(harmony.ConvenerBasis(n.agent))
	defer watch.Stop()
	for {
		if err := watch.Sync(n.ctx, uint64(now()), dht.Hasty); err != nil {
			n.log.Debug("cannot ask for requests to convene", "error", err)
		}
		if err := n.takeUpConvened(); err != nil {
			n.log.Error("cannot read the requests to convene", "error", err)
		}
		select {
		case <-watch.Stale():
		case <-time.After(min(n.poll, renewal)):
		case <-n.ctx.Done():
			return
		}
	}
}

// takeUpConvened covers the requests that the node held before it convened, or
// had no room for. It looks at those with the nearest deadlines.
func (n *Node) takeUpConvened() error {
	var items []dht.Item
	byAuthor := map[chain.Agent]int{}
	err := n.scanActions(harmony.ConvenerBasis(n.agent), dht.Position{Rank: uint64(now())}, func(a *harmony.Action) bool {
		if byAuthor[a.Author]++; byAuthor[a.Author] <= 2*maxConvenedPerAuthor {
			items = append(items, dht.Item{Data: a.Bytes})
		}
		return len(items) < 2*maxConvened
	})
	if err == nil {
		_, err = n.hold("", items)
	}
	return err
}

// forwardConvened passes requests on to the conveners that watch for them.
func (b *batch) forwardConvened() {
	for i, a := range b.actions {
		if a == nil || a.Kind != harmony.KindRequest || b.receipts[i].Refused != "" {
			continue
		}
		convener := a.Body.(*harmony.Request).Convener
		if basis := harmony.ConvenerBasis(convener); slices.Contains(b.items[i].Bases, basis) && b.from == peer.ID(a.Author.PeerID()) {
			b.node.dht.Forward(basis, []dht.Item{{Data: a.Bytes, From: b.from}})
		}
	}
}
