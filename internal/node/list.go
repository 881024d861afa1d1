package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
	"example.org/valid/internal/fault"
)

// roundsPerPage is how many rounds one call looks at. Each costs a sync.
const roundsPerPage = 100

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

// ErrBadCursor means that a cursor is not one that a page gave.
var ErrBadCursor = errors.New("not a cursor: pass the last page's next unchanged")

func parseCursor(cursor string) (dht.Position, error) {
	rankText, cidText, _ := strings.Cut(cursor, ".")
	rank, rankErr := strconv.ParseUint(rankText, 10, 64)
	c, cidErr := chain.ParseCID(cidText)
	if errors.Join(rankErr, cidErr) != nil {
		return dht.Position{}, fault.Invalid.Errorf("%.100q is %w", cursor, ErrBadCursor)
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
	credentials, err := n.credentials(ctx)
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
	err = n.listRounds(ctx, &list, bases, from, announced, func(r *round) bool { return r.Joinable(n.agent, now(), credentials...) })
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

	actions := make([]*harmony.Action, len(requests))
	for i, l := range requests {
		actions[i] = l.request
	}
	summaries := make([]Summary, len(requests))
	err := n.eachRound(ctx, actions, func(i int, f found) {
		if wanted(f.round) {
			summaries[i] = summarize(f.round, f.Fullest(f.now()))
		}
	})
	list.Rounds = slices.DeleteFunc(summaries, func(s Summary) bool { return s.Request.IsZero() })
	return err
}

func positionUnder(basis chain.Hash, a *harmony.Action) dht.Position {
	listings := a.Listings()
	i := slices.IndexFunc(listings, func(f harmony.Filing) bool { return f.Basis == basis })
	return dht.Position{Rank: listings[i].Rank, CID: a.CID}
}
