// Package api is a node's HTTP API, and the client that the CLI uses.
package api

import (
	"bytes"
	"context"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/VictoriaMetrics/fastcache"
	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"golang.org/x/time/rate"

	"example.org/valid/bundle"
	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/node"
	"example.org/valid/internal/store"
)

// Version is the API's. Within one, keys and endpoints are only added.
const Version = "1"

const (
	// maxBodySize has room for the longest notes, however JSON escapes them, and
	// for the longest bundle.
	maxBodySize = bundle.MaxSize + 1<<20

	defaultWait = 30 * time.Second
	maxWait     = 10 * time.Minute

	// Anonymous submissions share one allowance, since each is signed for good.
	openSubmissionsPerSecond = 1
	openSubmissionsBurst     = 100
)

// Options say who may use a node's key.
type Options struct {
	// Token admits a caller to everything.
	Token string
	// OpenSubmissions lets anyone submit a request, which is marked as relayed.
	OpenSubmissions bool
	// Store is the node's, for backups and checks.
	Store *store.Store
}

// A Server serves one node.
type Server struct {
	node      *node.Node
	options   Options
	anonymous *rate.Limiter
	// answers has the JSON of complete records, by CID.
	answers func() *fastcache.Cache
}

// NewServer returns the API of n.
func NewServer(n *node.Node, options Options) *Server {
	return &Server{
		node: n, options: options,
		anonymous: rate.NewLimiter(openSubmissionsPerSecond, openSubmissionsBurst), answers: sync.OnceValue(newAnswerCache),
	}
}

// Owner returns the whole API.
func (s *Server) Owner() http.Handler {
	mux, api := newAPI()
	s.addReads(api)
	s.addSubmit(api, s.admit(api, s.options.Token, s.options.OpenSubmissions))
	if s.options.OpenSubmissions {
		documentOpenSubmissions(api, true)
	}
	s.addResolve(api)
	mux.Handle("GET /metrics", s.metrics())
	documentMetrics(api)
	owner := s.admit(api, s.options.Token, false)
	s.addRegister(api, owner)
	s.addCredentials(api, owner)
	s.addValidation(api, owner)
	s.addStore(api, owner)
	documentAnswers(api)
	return ForNoOtherOrigin(s.withCaching(mux))
}

// Gateway returns the part that needs no token. It accepts none either. Serve
// it through Public.
func (s *Server) Gateway() http.Handler {
	mux, api := newAPI()
	s.addReads(api)
	if s.options.OpenSubmissions {
		s.addSubmit(api, s.admit(api, "", true))
		documentOpenSubmissions(api, false)
	}
	documentAnswers(api)
	return s.withCaching(mux)
}

// Public opens next, which may hold pages besides the Gateway, to strangers: to
// read only, at a limited rate, from any origin.
func (s *Server) Public(next http.Handler) http.Handler {
	return forAnyOrigin(newLimiter().guard(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet || r.Method == http.MethodHead || s.options.OpenSubmissions && r.URL.Path == submitPath {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Allow", "GET, HEAD")
		refuse(w, http.StatusMethodNotAllowed, "a gateway only reads: send this to your own node's API, with its token")
	})))
}

func newAPI() (*http.ServeMux, huma.API) {
	config := huma.DefaultConfig("valid", Version)
	// The stock docs page loads its scripts from elsewhere, and the hooks put
	// a $schema key in every answer.
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Transformers = []huma.Transformer{tidyProblem}
	format := huma.DefaultJSONFormat
	format.Unmarshal = func(data []byte, v any) error { return json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), v) }
	config.Formats = map[string]huma.Format{"application/json": format, "json": format}
	for ours, shownAs := range map[reflect.Type]reflect.Type{
		reflect.TypeFor[chain.Time]():       reflect.TypeFor[time.Time](),
		reflect.TypeFor[harmony.Span]():     reflect.TypeFor[string](),
		reflect.TypeFor[harmony.HexBytes](): reflect.TypeFor[string](),
	} {
		config.Components.Schemas.RegisterTypeAlias(ours, shownAs)
	}
	mux := http.NewServeMux()
	api := humago.New(mux, config)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		path := api.OpenAPI().Paths[r.URL.Path]
		if path == nil {
			refuse(w, http.StatusNotFound, "there is no such endpoint here: /openapi.json lists them")
			return
		}
		method := http.MethodGet
		if path.Post != nil {
			method = http.MethodPost
		}
		w.Header().Set("Allow", method)
		refuse(w, http.StatusMethodNotAllowed, r.URL.Path+" takes "+method)
	})
	return mux, api
}

// tidyProblem keeps an error from quoting the body, which may be huge or a
// verdict, and gives the next step for curl's default content type.
func tidyProblem(_ huma.Context, _ string, answer any) (any, error) {
	if problem, ok := answer.(*huma.ErrorModel); ok {
		if problem.Status == http.StatusUnsupportedMediaType {
			problem.Detail = `send JSON, with "Content-Type: application/json"`
		}
		problem.Errors = problem.Errors[:min(len(problem.Errors), 20)]
		for _, detail := range problem.Errors {
			detail.Value = nil
		}
	}
	return answer, nil
}

type anonymousKey struct{}

// admit lets in callers with the token, and, if open, a trickle without one.
func (s *Server) admit(api huma.API, token string, open bool) huma.Middlewares {
	return huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
		scheme, given, _ := strings.Cut(ctx.Header("Authorization"), " ")
		switch {
		case token != "" && strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(given), []byte(token)) == 1:
			next(ctx)
		case !open || scheme != "":
			ctx.SetHeader("WWW-Authenticate", "Bearer")
			_ = huma.WriteErr(api, ctx, http.StatusUnauthorized,
				`this signs with the node's key: send "Authorization: Bearer TOKEN" to its API, with TOKEN from the file named token in the node's directory`)
		case !s.anonymous.Allow():
			ctx.SetHeader("Retry-After", "1")
			_ = huma.WriteErr(api, ctx, http.StatusTooManyRequests, "too many submissions without a token: try again in a second")
		default:
			next(huma.WithValue(ctx, anonymousKey{}, true))
		}
	}}
}

// Patience is the query parameter that every operation takes.
type Patience struct {
	Timeout string `query:"timeout" doc:"How long to wait for peers, a seat or a record: 30s by default, 10m at most."`
}

func (p Patience) wait() (time.Duration, error) {
	if p.Timeout == "" {
		return defaultWait, nil
	}
	wait, err := time.ParseDuration(p.Timeout)
	if err != nil || wait <= 0 {
		return 0, at("query.timeout", fmt.Errorf("timeout: %.40q is not a duration such as 30s", p.Timeout))
	}
	return min(wait, maxWait), nil
}

type input interface {
	wait() (time.Duration, error)
}

type output[T any] struct{ Body T }

// route registers an operation that answers with JSON.
func route[In input, Out any](api huma.API, op huma.Operation, handle func(context.Context, *In) (Out, error)) {
	register(api, op, func(ctx context.Context, in *In) (*output[Out], error) {
		body, err := handle(ctx, in)
		return &output[Out]{body}, err
	})
}

func register[In input, Out any](api huma.API, op huma.Operation, handle func(context.Context, *In) (*Out, error)) {
	op.OperationID, op.MaxBodyBytes = strings.TrimPrefix(op.Path, "/"), maxBodySize
	if op.Middlewares != nil {
		op.Security = []map[string][]string{{"token": {}}}
	}
	huma.Register(api, op, func(ctx context.Context, in *In) (*Out, error) {
		wait, err := (*in).wait()
		if err != nil {
			return nil, problem(err)
		}
		ctx, cancel := context.WithTimeout(ctx, wait)
		defer cancel()
		out, err := handle(ctx, in)
		if err != nil {
			return nil, problemIn(bodyNames[op.OperationID], err)
		}
		return out, nil
	})
}
