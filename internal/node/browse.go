package node

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/store"
)

const (
	// BrowsedPerPage is the most rounds on a page of Browse.
	BrowsedPerPage = 20
	// A deposit's or an agent's list has no index by discipline or outcome, so a
	// page reads this much of it at most, and may come back short.
	maxSiftedActions = 100 * BrowsedPerPage
	maxSiftedRounds  = 5 * BrowsedPerPage
	// browsePatience is how long holders get to bring a page's open rounds up to date.
	browsePatience = 2 * time.Second
)

// A Search picks rounds. Whatever is zero matches all.
type Search struct {
	Discipline harmony.Discipline
	Outcome    harmony.Outcome
	DataHash   chain.Hash
	// Agent requested the round, or offered to validate it. With DataHash it is ignored.
	Agent chain.Agent
}

// A hit is a request, and where the list that names it does so.
type hit struct {
	at      dht.Position
	request chain.CID
}

// Browse lists the rounds that match, the latest first. For a deposit or an
// agent it asks the network. Otherwise it lists the requests that this node holds.
func (n *Node) Browse(ctx context.Context, q Search, cursor string) (list RoundList, err error) {
	var basis chain.Hash
	before := dht.Position{Rank: math.MaxUint64}
	switch {
	case !q.DataHash.IsZero():
		basis = harmony.DataBasis(q.DataHash)
	case !q.Agent.IsZero():
		basis, before.Rank = harmony.AgentBasis(q.Agent), harmony.RequestsRank
	}
	if cursor != "" {
		before, err = parseCursor(cursor)
	} else if !basis.IsZero() {
		_, err = n.syncFirstPage(ctx, &list.Page, "", 0, basis)
	}
	if err != nil {
		return list, err
	}

	var hits []hit
	var last *dht.Position
	if basis.IsZero() {
		hits, last, err = n.shelved(q, before)
	} else {
		hits, last, err = n.sift(basis, q, before)
	}
	if err != nil {
		return list, err
	}
	summaries, err := n.summarizeAll(ctx, hits)
	list.Rounds = []Summary{}
	for i, s := range summaries {
		if len(list.Rounds) == BrowsedPerPage {
			last = &hits[i-1].at
			break
		}
		if !s.Request.IsZero() && matches(q.Discipline, s.Discipline) && matches(q.Outcome, s.Outcome) {
			list.Rounds = append(list.Rounds, s)
		}
	}
	if last != nil {
		list.Next = formatCursor(*last)
	}
	return list, err
}

func matches[W ~string](wanted, have W) bool { return wanted == "" || wanted == have }

// shelved reads a page of the catalogue. last is where it stopped, if there is more.
func (n *Node) shelved(q Search, before dht.Position) (hits []hit, last *dht.Position, err error) {
	for _, discipline := range harmony.Disciplines() {
		if !matches(q.Discipline, discipline) {
			continue
		}
		positions, err := n.store.Shelved(store.Shelf{Discipline: discipline, Outcome: q.Outcome}, before, BrowsedPerPage+1)
		if err != nil {
			return nil, nil, err
		}
		for _, at := range positions {
			hits = append(hits, hit{at, at.CID})
		}
	}
	slices.SortFunc(hits, func(a, b hit) int { return byPosition(b.at, a.at) })
	if len(hits) > BrowsedPerPage {
		return hits[:BrowsedPerPage], &hits[BrowsedPerPage-1].at, nil
	}
	return hits, nil, nil
}

// sift is shelved for the requests and offers under a basis.
func (n *Node) sift(basis chain.Hash, q Search, before dht.Position) (hits []hit, last *dht.Position, err error) {
	wanted := BrowsedPerPage
	if q.Discipline != "" || q.Outcome != "" {
		wanted = maxSiftedRounds
	}
	positions, err := n.store.Filed(basis, before, maxSiftedActions+1)
	for i, at := range positions {
		if i == maxSiftedActions {
			return hits, &positions[i-1], nil
		}
		a, err := n.stored(at.CID)
		switch {
		case err != nil:
			return nil, nil, err
		case a.Kind != harmony.KindRequest && a.Kind != harmony.KindOffer:
		case len(hits) == wanted:
			return hits, &positions[i-1], nil
		default:
			hits = append(hits, hit{at, a.Round})
		}
	}
	return hits, nil, err
}

// summarizeAll leaves zero the summary of a round that cannot be had.
func (n *Node) summarizeAll(ctx context.Context, hits []hit) ([]Summary, error) {
	ctx, cancel := context.WithTimeout(ctx, browsePatience)
	defer cancel()
	summaries := make([]Summary, len(hits))
	return summaries, inParallelUpTo(len(hits), func(i int) error {
		err := n.read(ctx, hits[i].request, unlessComplete, func(f found, result *harmony.Result) error {
			summaries[i] = summarize(f.round, result)
			return nil
		})
		// An agent can make an offer for a round that does not exist.
		if kind := fault.Of(err); kind == fault.NotFound || kind == fault.Invalid || errors.Is(err, errNotTaken) {
			return nil
		}
		return err
	})
}
