package web

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/audit"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/node"
)

// A listing is a page of rounds, with the filters that picked them.
type listing struct {
	node.RoundList
	node.Search
	Query string
	// Problem says why the query could not be read.
	Problem string
	// First and Following lead to those pages, if this is not the first or the last.
	First, Following string
}

// Disciplines and Outcomes are the filters' options.
func (listing) Disciplines() []harmony.Discipline { return harmony.Disciplines() }
func (listing) Outcomes() []harmony.Outcome       { return bestFirst() }

func bestFirst() []harmony.Outcome {
	outcomes := harmony.Outcomes()
	slices.Reverse(outcomes)
	return outcomes
}

// Filtered reports whether the list leaves any round out.
func (l listing) Filtered() bool { return l.Search != node.Search{} }

func (l *listing) readFilters(r *http.Request) error {
	var disciplineErr, outcomeErr error
	if text := r.FormValue("discipline"); text != "" {
		l.Discipline, disciplineErr = harmony.ParseDiscipline(text)
	}
	if text := r.FormValue("outcome"); text != "" {
		l.Outcome, outcomeErr = harmony.ParseOutcome(text)
	}
	return fault.Invalid.Wrap(errors.Join(disciplineErr, outcomeErr))
}

func (l *listing) linkPages(r *http.Request) {
	query := r.URL.Query()
	if query.Has("cursor") {
		query.Del("cursor")
		l.First = "?" + query.Encode()
	}
	if l.Next != "" {
		query.Set("cursor", l.Next)
		l.Following = "?" + query.Encode()
	}
}

func (s *Site) browse(r *http.Request) (page, error) { return s.search(r, r.FormValue("q")) }

func (s *Site) search(r *http.Request, query string) (page, error) {
	l := &listing{Query: strings.TrimSpace(query)}
	p := page{Template: "browse.html", Title: "Rounds", Section: "rounds", Data: l}
	if err := l.readFilters(r); err != nil {
		return p, err
	}
	name := strings.TrimPrefix(l.Query, audit.URNPrefix)
	if link, err := url.Parse(name); err == nil && audit.IsURL(name) {
		name = link.Query().Get("hash")
	}
	if target, err := chain.ParseCID(name); err == nil {
		return page{Redirect: recordLink(target)}, nil
	}
	if hash, err := chain.ParseHash(name); err == nil && !hash.IsZero() {
		l.DataHash = hash
	} else if agent, err := chain.ParseAgent(name); err == nil {
		l.Agent = agent
	} else if l.Query != "" {
		l.Problem, p.Status = "Give the whole CID of a record or a request, a deposit's SHA-256 in hex, or an agent's key.", http.StatusBadRequest
		return p, nil
	}

	ctx, cancel := patiently(r)
	defer cancel()
	var err error
	l.RoundList, err = s.node.Browse(ctx, l.Search, r.FormValue("cursor"))
	l.linkPages(r)
	return p, err
}

// trackedRounds is how many of an agent's latest rounds its page counts.
const trackedRounds = 100

type agentPage struct {
	node.AgentView
	Latest []audit.AgentRound
}

func (s *Site) agent(r *http.Request) (page, error) {
	agent, err := s.node.Agent(), error(nil)
	if name := strings.TrimSpace(r.FormValue("agent")); name != "" {
		if agent, err = chain.ParseAgent(name); err != nil {
			return page{}, fault.Invalid.Wrap(err)
		}
	}
	ctx, cancel := patiently(r)
	defer cancel()
	view, err := s.node.TrackRecord(ctx, agent, trackedRounds)
	data := agentPage{view, view.Rounds[:min(len(view.Rounds), node.BrowsedPerPage)]}
	return page{Template: "agent.html", Title: "Agent " + short(agent), Data: data}, err
}

type peersPage struct {
	node.Identity
	node.Condition
	List node.Peers
}

func (s *Site) peers(*http.Request) (page, error) {
	data := peersPage{s.node.Identity(), s.node.Condition(), s.node.Peers()}
	return page{Template: "peers.html", Title: "This node", Section: "node", Data: data}, nil
}
