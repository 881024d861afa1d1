package web

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/audit"
	"example.org/valid/internal/node"
)

// seatPatience is short, since the round's page shows a seat that comes later.
const seatPatience = 5 * time.Second

// client calls the API that r came in by, so that a form is held to the same
// checks as any other caller.
func (s *Site) client(r *http.Request) *api.Client {
	return &api.Client{URL: "http://" + r.Context().Value(http.LocalAddrContextKey).(net.Addr).String(), Token: s.token}
}

// report tells the owner that an action is signed, and how far it has got.
func report(r *http.Request, done string, delivery node.Delivery) {
	if delivery.Acknowledged > 0 {
		done += fmt.Sprintf(" Acknowledged by %s.", audit.Plural(delivery.Acknowledged, "peer"))
	}
	ownerOf(r).tell(append([]string{done}, delivery.Notices...)...)
}

type duePage struct {
	node.Status
	Owed, Waiting []node.Summary
}

func (s *Site) due(*http.Request) (page, error) {
	status, err := s.node.Status()
	data := duePage{Status: status}
	for _, round := range status.Rounds {
		if round.OwesVerdict() {
			data.Owed = append(data.Owed, round)
		} else if !round.Phase.Ended() {
			data.Waiting = append(data.Waiting, round)
		}
	}
	return page{Template: "due.html", Title: "What is due", Section: "due", Data: data}, err
}

func (s *Site) find(r *http.Request) (page, error) {
	l := new(listing)
	err := l.readFilters(r)
	if err != nil {
		return page{}, err
	}
	disciplines := harmony.Disciplines()
	if l.Discipline != "" {
		disciplines = []harmony.Discipline{l.Discipline}
	}
	ctx, cancel := patiently(r)
	defer cancel()
	l.RoundList, err = s.node.Joinable(ctx, disciplines, r.FormValue("cursor"))
	l.linkPages(r)
	return page{Template: "find.html", Title: "Find a request", Section: "find", Data: l}, err
}

func (s *Site) join(r *http.Request) (page, error) {
	request, err := api.ParseTarget(r.URL.Query().Get("hash"))
	if err != nil {
		return page{}, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), seatPatience)
	defer cancel()
	if joined, err := s.client(r).Join(ctx, request); err != nil {
		ownerOf(r).tell(err.Error())
	} else {
		report(r, "You have a seat.", joined.Delivery)
	}
	return page{Redirect: recordLink(request)}, nil
}

func (s *Site) abstain(r *http.Request) (page, error) {
	round, err := s.auditOf(r, r.URL.Query().Get("hash"))
	if err != nil {
		return page{}, err
	}
	f := &form{
		Title: "Abstain", Button: "Abstain for good", About: round,
		Lead:   "This withdraws your offer and gives back your seat. You cannot join this round again.",
		Fields: []*field{{Name: "reason", Label: "Reason", Hint: "Public, and one line.", Input: textInput}},
	}
	return f.handle(r, func() (string, error) {
		if err := f.check(); err != nil {
			return "", err
		}
		ctx, cancel := patiently(r)
		defer cancel()
		abstained, err := s.client(r).Abstain(ctx, round.Request, f.text("reason"))
		if err == nil {
			report(r, "You have abstained.", abstained.Delivery)
		}
		return recordLink(round.Request), err
	})
}
