package api

import (
	"encoding/json"
	"net/http"
	"strings"

	"example.org/valid/chain"
)

// Header values are shared between answers, and never changed.
var (
	noStore   = []string{"no-store"}
	immutable = []string{"public, max-age=31536000, immutable"}
	jsonType  = []string{"application/json"}
	// A browser gets a page at a record's URL.
	byAccept = []string{"Accept"}
)

// withCaching answers for a complete record that is held here and asked for by
// its own CID, which is the one thing that never changes. It is also what a
// cited record costs a gateway, so it bypasses the router. The rest goes to
// next, uncached: a partial record gains a successor, and a request a record.
func (s *Server) withCaching(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/record" || r.Method != http.MethodGet && r.Method != http.MethodHead || !s.serveCompleteRecord(w, r) {
			w.Header()["Cache-Control"] = noStore
			next.ServeHTTP(w, r)
		}
	})
}

func (s *Server) serveCompleteRecord(w http.ResponseWriter, r *http.Request) (served bool) {
	target, err := chain.ParseCID(r.URL.Query().Get("hash"))
	if err != nil {
		return false
	}
	record, held := s.node.CompleteRecord(target)
	if !held {
		return false
	}
	// The tag is weak, since a later version may add keys.
	tag := `W/"` + target.String() + `.json"`
	h := w.Header()
	h["Cache-Control"], h["Etag"], h["Content-Type"] = immutable, []string{tag}, jsonType
	h["Vary"] = append(byAccept[:1:1], h["Vary"]...)
	if callerHas(r.Header.Get("If-None-Match"), tag) {
		w.WriteHeader(http.StatusNotModified)
		return true
	}
	_ = json.NewEncoder(w).Encode(&record) // the caller may have gone
	return true
}

// callerHas compares an If-None-Match header with a tag, weakly as RFC 9110 asks.
func callerHas(ifNoneMatch, tag string) bool {
	return ifNoneMatch == "*" || strings.Contains(ifNoneMatch, strings.TrimPrefix(tag, "W/"))
}
