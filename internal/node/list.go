package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
	"example.org/valid/internal/fault"
)

const (
	// roundsPerPage is how many rounds one call looks at. Each costs a sync.
	roundsPerPage  = 100
	actionsPerPage = 1000
)

// A Page says where a list goes on.
type Page struct {
	// Next is the cursor of the following page, if there is one. A page may be
	// empty and still have a next.
	Next string `json:"next,omitempty"`
	// Stale says why the list's holders could not be asked, if they could not.
	Stale string `json:"stale,omitempty"`
}

// syncFirstPage brings bases up to date when a list is begun, and returns where
// to read from.
func (n *Node) syncFirstPage(ctx context.Context, page *Page, cursor string, start uint64, bases ...chain.Hash) (dht.Position, error) {
	if cursor != "" {
		return parseCursor(cursor)
	}
	if err := n.Ready(ctx); err != nil {
		return dht.Position{}, err
	}
	if err := inParallel(bases, func(basis chain.Hash) error { return n.dht.Sync(ctx, dht.Query{Basis: basis, From: start}) }); err != nil {
		page.Stale = err.Error()
	}
	return dht.Position{Rank: start}, nil
}

func formatCursor(at dht.Position) string { return fmt.Sprintf("%d.%s", at.Rank, at.CID) }

func parseCursor(cursor string) (dht.Position, error) {
	rankText, cidText, _ := strings.Cut(cursor, ".")
	rank, rankErr := strconv.ParseUint(rankText, 10, 64)
	c, cidErr := chain.ParseCID(cidText)
	if errors.Join(rankErr, cidErr) != nil {
		return dht.Position{}, fault.Invalid.Errorf("%.100q is not a cursor: pass the last page's next unchanged", cursor)
	}
	return dht.Position{Rank: rank, CID: c}, nil
}

// A RoundList is one page of rounds.
type RoundList struct {
	Rounds []Summary `json:"rounds"`
	Page
}

// Joinable lists the requests that have a seat for this node, in the given
// disciplines, soonest deadline first.
func (n *Node) Joinable(ctx context.Context, disciplines []harmony.Discipline, cursor string) (list RoundList, err error) {
	var bases []chain.Hash
	for _, d := range disciplines {
		bases = append(bases, harmony.DisciplineBasis(d))
	}
	from, err := n.syncFirstPage(ctx, &list.Page, cursor, uint64(now()), bases...)
	if err != nil {
		return list, err
	}
	var announced []listed
	for _, a := range n.announced.Values() {
		request := a.Body.(*harmony.Request)
		at := dht.Position{Rank: uint64(request.CommitBy), CID: a.CID}
		if slices.Contains(disciplines, request.Discipline) && byPosition(at, from) >= 0 {
			announced = append(announced, listed{at, a})
		}
	}
	err = n.listRounds(ctx, &list, bases, from, announced, func(r *round) bool { return r.Joinable(n.agent, now()) })
	return list, err
}

// RoundsFor lists every round for a deposit, oldest first.
func (n *Node) RoundsFor(ctx context.Context, dataHash chain.Hash, cursor string) (list RoundList, err error) {
	basis := harmony.DataBasis(dataHash)
	from, err := n.syncFirstPage(ctx, &list.Page, cursor, 0, basis)
	if err != nil {
		return list, err
	}
	err = n.listRounds(ctx, &list, []chain.Hash{basis}, from, nil, func(*round) bool { return true })
	return list, err
}

type listed struct {
	at      dht.Position
	request *harmony.Action
}

func byPosition(a, b dht.Position) int {
	return cmp.Or(cmp.Compare(a.Rank, b.Rank), a.CID.Compare(b.CID))
}

// listRounds fills list with the wanted rounds among the next page of requests.
func (n *Node) listRounds(ctx context.Context, list *RoundList, bases []chain.Hash, from dht.Position, requests []listed, wanted func(*round) bool) error {
	for _, basis := range bases {
		taken := 0
		err := n.scanActions(basis, from, func(a *harmony.Action) bool {
			requests = append(requests, listed{positionUnder(basis, a), a})
			taken++
			return taken <= roundsPerPage
		})
		if err != nil {
			return err
		}
	}
	slices.SortFunc(requests, func(a, b listed) int { return byPosition(a.at, b.at) })
	requests = slices.CompactFunc(requests, func(a, b listed) bool { return a.at == b.at })
	if len(requests) > roundsPerPage {
		requests, list.Next = requests[:roundsPerPage], formatCursor(requests[roundsPerPage].at)
	}

	var summaries sync.Map
	err := inParallel(requests, func(l listed) error {
		f, err := n.findFrom(ctx, lead{data: l.request.Bytes}, unlessComplete)
		if err != nil {
			return err
		}
		defer n.rounds.release(f.round)
		return n.show(f, func(f found, result *harmony.Result) error {
			if wanted(f.round) {
				summaries.Store(l.at, summarize(f.round, result))
			}
			return nil
		})
	})
	list.Rounds = []Summary{}
	for _, l := range requests {
		if summary, ok := summaries.Load(l.at); ok {
			list.Rounds = append(list.Rounds, summary.(Summary))
		}
	}
	return err
}

func positionUnder(basis chain.Hash, a *harmony.Action) dht.Position {
	listings := a.Listings()
	i := slices.IndexFunc(listings, func(f harmony.Filing) bool { return f.Basis == basis })
	return dht.Position{Rank: listings[i].Rank, CID: a.CID}
}

// A Link is one action of a chain.
type Link struct {
	Seq     uint64     `json:"seq"`
	CID     chain.CID  `json:"cid"`
	Time    chain.Time `json:"time"`
	Kind    chain.Kind `json:"kind"`
	Request chain.CID  `json:"request,omitzero"`
	// Action is the signed bytes, from which a reader can check all the rest.
	Action []byte `json:"action"`
}

// A ChainPage is part of an agent's chain, in order of seq.
type ChainPage struct {
	Agent   chain.Agent `json:"agent"`
	Actions []Link      `json:"actions"`
	Page
}

// Chain lists an agent's actions.
func (n *Node) Chain(ctx context.Context, agent chain.Agent, cursor string) (ChainPage, error) {
	page := ChainPage{Agent: agent, Actions: []Link{}}
	basis := harmony.AgentBasis(agent)
	from, err := n.syncFirstPage(ctx, &page.Page, cursor, 0, basis)
	if err != nil {
		return page, err
	}
	size := 0
	err = n.scanActions(basis, from, func(a *harmony.Action) bool {
		if len(page.Actions) == actionsPerPage || size > 16*chain.MaxActionSize {
			page.Next = formatCursor(dht.Position{Rank: a.Seq, CID: a.CID})
			return false
		}
		page.Actions = append(page.Actions, Link{a.Seq, a.CID, a.Time, a.Kind, a.Round, a.Bytes})
		size += len(a.Bytes)
		return true
	})
	return page, err
}
