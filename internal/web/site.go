// Package web is a node's pages, rendered on the server from embedded templates.
//
// The public pages only read. The owner's are the same pages under a secret
// path, with forms added, which act through the node's API as the CLI does.
// Every page sits in one directory and links relatively, so one template serves
// both.
package web

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2/negotiation"
	"github.com/klauspost/compress/gzhttp"

	"example.org/valid/chain"
	"example.org/valid/internal/api"
	"example.org/valid/internal/node"
)

// patience is how long a page waits for peers.
const patience = 20 * time.Second

// A Site serves one node's pages.
type Site struct {
	node     *node.Node
	token    string
	log      *slog.Logger
	sessions *sessions
	audits   *memo[*audited]
	badges   *memo[badge]
}

// New returns the pages of n, whose API takes token.
func New(n *node.Node, token string, log *slog.Logger) *Site {
	return &Site{
		node: n, token: token, log: log, sessions: newSessions(token, time.Now()),
		audits: newMemo[*audited](auditsKept, auditLife), badges: newMemo[badge](badgesKept, badgeLife),
	}
}

// Public adds the pages that anyone may read to an API.
func (s *Site) Public(next http.Handler) http.Handler { return s.publicRoutes(next) }

func (s *Site) publicRoutes(next http.Handler) *http.ServeMux {
	mux := http.NewServeMux()
	mux.Handle("/", next)
	mux.Handle("GET /{$}", s.page(s.browse))
	mux.Handle("GET /record", forBrowsers(s.page(s.record), next))
	mux.Handle("GET /round", forBrowsers(s.page(s.record), next))
	mux.Handle("GET /agent", forBrowsers(s.page(s.agent), next))
	mux.Handle("GET /peers", forBrowsers(s.page(s.peers), next))
	mux.HandleFunc("GET /badge", s.serveBadge)
	mux.Handle("GET /static/{name}", gzhttp.GzipHandler(http.HandlerFunc(serveAsset)))
	return mux
}

// Owner adds the public pages and the owner's to an API.
func (s *Site) Owner(next http.Handler) http.Handler {
	owned := s.publicRoutes(next)
	owned.Handle("GET /due", s.page(s.due))
	owned.Handle("GET /find", s.page(s.find))
	owned.Handle("POST /join", s.page(s.join))
	owned.Handle("POST /lock", s.page(s.lock))
	for path, show := range map[string]pageFunc{"/publish": s.publish, "/seal": s.seal, "/abstain": s.abstain} {
		owned.Handle("GET "+path, s.page(show))
		owned.Handle("POST "+path, s.page(show))
	}

	mux := s.publicRoutes(next)
	mux.HandleFunc("GET "+entrancePath, s.enter)
	mux.Handle(ownerPath+"{session}/", s.forOwner(owned))
	return api.ForNoOtherOrigin(mux)
}

// forBrowsers gives one address two forms: a page, and the API's JSON.
func forBrowsers(page, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Add("Vary", "Accept")
		if negotiation.SelectQValue(r.Header.Get("Accept"), []string{"application/json", "text/html"}) == "text/html" {
			page.ServeHTTP(w, r)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

func patiently(r *http.Request) (context.Context, context.CancelFunc) {
	return context.WithTimeout(r.Context(), patience)
}

func recordLink(target chain.CID) string { return "record?hash=" + target.String() }

func now() chain.Time { return chain.At(time.Now()) }
