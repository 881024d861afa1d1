package api

import (
	"context"
	"net/http"
	"strings"

	"example.org/valid/harmony"
	"example.org/valid/internal/node"
)

// uncached is the default, since nearly every answer can change: even a
// complete round's proof gains warrants and related rounds.
func uncached(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

type cacheableOutput struct {
	Status       int
	CacheControl string `header:"Cache-Control"`
	ETag         string `header:"ETag" doc:"Only for a complete record that was asked for by its own CID."`
	Body         any
}

// cacheableRecord marks the one answer that is fixed for good. A partial record
// gains a successor, and a request may gain a fuller record.
func (s *Server) cacheableRecord(ctx context.Context, in *recordInput) (*cacheableOutput, error) {
	body, err := s.record(ctx, in)
	out := &cacheableOutput{Status: http.StatusOK, CacheControl: "no-store", Body: body}
	record, isRecord := body.(node.RecordView)
	if asked, _ := in.parse(); err != nil || !isRecord || record.CID != asked || record.Status != harmony.PhaseComplete {
		return out, err
	}
	// The tag is weak, since a later version may add keys.
	tag := `"` + record.CID.String() + `.json"`
	out.CacheControl, out.ETag = "public, max-age=31536000, immutable", "W/"+tag
	if in.IfNoneMatch == "*" || strings.Contains(in.IfNoneMatch, tag) {
		out.Status = http.StatusNotModified
	}
	return out, nil
}
