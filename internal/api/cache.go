package api

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"
	"sync"

	"github.com/VictoriaMetrics/fastcache"

	"example.org/valid/chain"
)

// answerCacheSize holds over 100,000 usual records. The memory is taken only as
// they are asked for, and on Unix is outside Go's heap.
const answerCacheSize = 128 << 20

func newAnswerCache() *fastcache.Cache { return fastcache.New(answerCacheSize) }

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Header values are shared between answers, and never changed.
var (
	noStore   = []string{"no-store"}
	immutable = []string{"public, max-age=31536000, immutable"}
	jsonType  = []string{"application/json"}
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
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	if *buffer = s.appendCompleteRecord((*buffer)[:0], target); len(*buffer) == 0 {
		return false
	}
	// The tag is weak, since a later version may add keys.
	tag := `W/"` + target.String() + `.json"`
	h := w.Header()
	h["Cache-Control"], h["Etag"], h["Content-Type"] = immutable, []string{tag}, jsonType
	if callerHas(r.Header.Get("If-None-Match"), tag) {
		w.WriteHeader(http.StatusNotModified)
		return true
	}
	_, _ = w.Write(*buffer) // the caller may have gone
	return true
}

// appendCompleteRecord appends nothing unless c names one that is held here.
func (s *Server) appendCompleteRecord(dst []byte, c chain.CID) []byte {
	if answer, cached := s.answers().HasGet(dst, c[:]); cached {
		return answer
	}
	record, held := s.node.CompleteRecord(c)
	if !held {
		return dst
	}
	answer := bytes.NewBuffer(dst)
	encoder := json.NewEncoder(answer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(&record) // it has only plain fields
	s.answers().Set(c[:], answer.Bytes()[len(dst):])
	return answer.Bytes()
}

// callerHas compares an If-None-Match header with a tag, weakly as RFC 9110 asks.
func callerHas(ifNoneMatch, tag string) bool {
	return ifNoneMatch == "*" || strings.Contains(ifNoneMatch, strings.TrimPrefix(tag, "W/"))
}
