package api_test

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/node"
)

func TestOnlyACompleteRecordIsCachedForGood(t *testing.T) {
	t.Parallel()
	nodes := newLab(t, 2).Nodes
	request := submit(t, nodes[0], submission(1))
	commit(t, nodes[1], request, "")
	view, err := nodes[0].Wait(t.Context(), request)
	must(t, err)

	gateway := nodes[0].Daemon.Gateway
	for path, want := range map[string]string{
		"/record?hash=" + view.Record.String():   "public, max-age=31536000, immutable",
		"/record?hash=" + request.String():       "no-store",
		"/record?hash=" + view.DataHash.String(): "no-store",
		"/round?hash=" + request.String():        "no-store",
		"/proof?hash=" + view.Record.String():    "no-cache",
	} {
		h, _ := get(t, gateway+path)
		if h.status != http.StatusOK || h.Get("Cache-Control") != want || (h.Get("ETag") == "") != (want == "no-store") {
			t.Errorf("%s: got %v", path, h)
		}
		if again, body := get(t, gateway+path, "If-None-Match: "+h.Get("ETag")); want != "no-store" && (again.status != http.StatusNotModified || len(body) > 0) {
			t.Errorf("%s again: got %d %s", path, again.status, body)
		}
	}

	h, byRecord := get(t, gateway+"/record?hash="+view.Record.String())
	if _, byRequest := get(t, gateway+"/record?hash="+request.String()); string(byRecord) != string(byRequest) || !slices.Contains(h.Values("Vary"), "Accept") {
		t.Errorf("got %v\n%s%s", h, byRecord, byRequest)
	}

	before, _ := get(t, gateway+"/proof?hash="+request.String())
	submit(t, nodes[0], submission(2))
	if h, _ := get(t, gateway+"/proof?hash="+request.String(), "If-None-Match: "+before.Get("ETag")); h.status != http.StatusOK {
		t.Errorf("a proof that gained a related round: got %d", h.status)
	}
}

func TestOnlyTheGatewayIsOpenToOtherOrigins(t *testing.T) {
	t.Parallel()
	n := newLab(t, 1).Nodes[0]
	const origin = "Origin: https://journal.example"
	for _, c := range []struct {
		method, url string
		headers     []string
		status      int
		allowed     string
	}{
		{"GET", n.Daemon.Gateway + "/id", []string{origin, "Host: gateway.example"}, 200, "*"},
		{"POST", n.Daemon.Gateway + "/commit", []string{origin, "Authorization: Bearer " + n.Token}, 405, "*"},
		{"OPTIONS", n.Daemon.Gateway + "/id", []string{origin, "Access-Control-Request-Method: GET", "Access-Control-Request-Headers: if-none-match"}, 204, "*"},
		{"OPTIONS", n.Daemon.Gateway + "/id", []string{origin, "Access-Control-Request-Method: GET", "Access-Control-Request-Headers: authorization"}, 204, ""},
		{"GET", n.URL + "/id", []string{origin}, 200, ""},
		{"GET", n.URL + "/id", []string{"Host: journal.example"}, 403, ""},
		{"POST", n.URL + "/submit_validation_request", []string{origin}, 403, ""},
	} {
		if h, body := send(t, c.method, c.url, c.headers...); h.status != c.status || h.Get("Access-Control-Allow-Origin") != c.allowed {
			t.Errorf("%s %s %v: got %v %s", c.method, c.url, c.headers, h, body)
		}
	}
}

func TestTheGatewayLimitsEachAddressApart(t *testing.T) {
	t.Parallel()
	url := newLab(t, 1).Nodes[0].Daemon.Gateway + "/id"
	const greedy, other = "X-Forwarded-For: 192.0.2.1", "X-Forwarded-For: 192.0.2.1, 192.0.2.2"
	h, served := head{status: http.StatusOK}, -1
	for ; h.status == http.StatusOK && served < 10_000; served++ {
		h, _ = get(t, url, greedy)
	}
	if h.status != http.StatusTooManyRequests || h.Get("Retry-After") == "" || served < 200 {
		t.Errorf("after %d calls, got %v", served, h)
	}
	if h, _ := get(t, url, other); h.status != http.StatusOK {
		t.Errorf("another address got %d", h.status)
	}
}

func TestARefusalNamesEachFieldAtFault(t *testing.T) {
	t.Parallel()
	n := newLab(t, 1).Nodes[0]
	for want, spoil := range map[string]func(*api.Submission){
		"body.data_hash_hex body.panel[1]": func(s *api.Submission) { s.DataHash, s.Panel = "abc", []string{n.Agent.String(), "abc"} },
		"body.data_access_url":             func(s *api.Submission) { s.URL = "javascript:x" },
		"body.num_validators_required":     func(s *api.Submission) { s.Validators = 65 },
		"body.discipline.type":             func(s *api.Submission) { s.Discipline.Type = "Alchemy" },
		"body.researcher_institution":      func(s *api.Submission) { s.Institution = "a\nb" },
		"body.reveal_by":                   func(s *api.Submission) { s.CommitBy, s.RevealBy = "2d", "1d" },
		"body.claim":                       func(s *api.Submission) { s.Claim = []byte(`{}`) },
	} {
		sub := submission(3)
		spoil(&sub)
		_, err := n.Submit(t.Context(), sub)
		if got := blamed(err); got != want {
			t.Errorf("got %q from %v, want %q", got, err, want)
		}
	}
	if _, err := n.Requests(t.Context(), "", "nonsense"); blamed(err) != "query.cursor" {
		t.Errorf("got %v", err)
	}
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestACancelledCallIsNotSent(t *testing.T) {
	client := &api.Client{URL: "http://node.invalid", HTTP: &http.Client{Transport: transportFunc(func(r *http.Request) (*http.Response, error) {
		t.Errorf("%s was sent", r.URL.Path)
		return nil, errors.ErrUnsupported
	})}}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := client.Commit(ctx, api.Commit{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func blamed(err error) string {
	var locations []string
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		for _, e := range problem.Errors {
			locations = append(locations, e.Location)
		}
	}
	return strings.Join(locations, " ")
}

func TestAWrongPathOrMethodIsAProblemToo(t *testing.T) {
	t.Parallel()
	n := newLab(t, 1).Nodes[0]
	for path, want := range map[string]string{"/nonsense": `"status":404`, "/commit": "takes POST"} {
		if h, body := get(t, n.URL+path); h.Get("Content-Type") != "application/problem+json" || !strings.Contains(string(body), want) {
			t.Errorf("%s: got %v %s", path, h, body)
		}
	}
}

func TestPagesOfASearchHaveEachMatchOnce(t *testing.T) {
	t.Parallel()
	n := newLab(t, 1).Nodes[0]
	want := map[chain.CID]int{}
	for i := range 2 * (node.BrowsedPerPage + 1) {
		sub := submission(1 + i)
		if i%2 == 0 {
			sub.Discipline.Type = "Economics"
		}
		if request := submit(t, n, sub); i%2 == 0 {
			want[request] = 1
		}
	}
	got, pages := map[chain.CID]int{}, 0
	for cursor := ""; pages == 0 || cursor != ""; pages++ {
		list, err := n.Rounds(t.Context(), node.Search{Discipline: harmony.Economics, Agent: n.Agent}, cursor)
		must(t, err)
		for _, r := range list.Rounds {
			got[r.Request]++
		}
		cursor = list.Next
	}
	if pages < 2 || !maps.Equal(got, want) {
		t.Errorf("%d pages had %v", pages, got)
	}
}
