package api

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/node"
)

// Target names a round.
type Target struct {
	Patience
	Hash string `query:"hash" required:"true" doc:"The CID of a record or a request."`
}

func (t Target) parse() (chain.CID, error) {
	c, err := ParseTarget(t.Hash)
	return c, at("query.hash", err)
}

// ParseTarget reads the CID of a record or a request, and explains a data hash
// given in its place.
func ParseTarget(s string) (chain.CID, error) {
	if hash, ok := asDataHash(s); ok {
		return chain.CID{}, fault.Invalid.Errorf("%s is a data hash, which may have many rounds: list them with "+
			"`valid requests --data-hash %[1]s` or GET /record?hash=%[1]s, and give one's CID", hash)
	}
	c, err := chain.ParseCID(strings.TrimSpace(s))
	return c, fault.Invalid.Wrap(err)
}

func asDataHash(s string) (chain.Hash, bool) {
	hash, err := chain.ParseHash(strings.TrimSpace(s))
	return hash, err == nil
}

// Paging continues a list.
type Paging struct {
	Cursor string `query:"cursor" doc:"The last page's next."`
}

type recordInput struct {
	Target
	Paging
	IfNoneMatch string `header:"If-None-Match" doc:"The ETag of a complete record."`
}

type proofInput struct {
	Target
	IfNoneMatch string `header:"If-None-Match" doc:"The ETag of an earlier answer."`
}

type roundInput struct {
	Target
	Wait bool `query:"wait" doc:"Answer only once the round has ended, or the timeout has passed."`
}

type requestsInput struct {
	Patience
	Paging
	Discipline string `query:"discipline"`
}

type roundsInput struct {
	Patience
	Paging
	Discipline string `query:"discipline"`
	Outcome    string `query:"outcome"`
	DataHash   string `query:"data_hash" doc:"A deposit's SHA-256 in hex."`
	Agent      string `query:"agent" doc:"A researcher or a validator. It is ignored beside data_hash."`
}

type chainInput struct {
	Patience
	Paging
	Agent string `query:"agent" doc:"By default, this node."`
}

type agentInput struct {
	Patience
	Agent string `query:"agent" doc:"By default, this node."`
	Limit int    `query:"limit" doc:"How many of its latest rounds to count." default:"100" minimum:"1" maximum:"10000"`
}

type proofOutput struct {
	Status       int
	CacheControl string `header:"Cache-Control"`
	ETag         string `header:"ETag"`
	ContentType  string `header:"Content-Type"`
	Disposition  string `header:"Content-Disposition"`
	Body         []byte
}

func get(path, summary string) huma.Operation {
	return huma.Operation{Method: http.MethodGet, Path: path, Summary: summary}
}

func (s *Server) addReads(api huma.API) {
	s.addHealth(api)
	s.addEvents(api)
	route(api, get("/status", "What the node is doing"), func(context.Context, *Patience) (node.Status, error) {
		return s.node.Status()
	})
	route(api, get("/id", "Who the node is, and how to reach it"), func(context.Context, *Patience) (node.Identity, error) {
		return s.node.Identity(), nil
	})
	route(api, get("/peers", "The node's peers, once it has tried them"), func(ctx context.Context, _ *Patience) (node.Peers, error) {
		_ = s.node.Ready(ctx) // the answer says whether it is
		return s.node.Peers(), nil
	})
	route(api, get("/requests", "Open requests that this node may join"), s.requests)
	route(api, get("/rounds", "Rounds, the latest first: those held here, or the network's for a deposit or an agent"), s.rounds)
	route(api, get("/round", "The state of a round"), s.round)
	route(api, get("/chain", "An agent's source chain"), s.chain)
	route(api, get("/agent", "An agent's track record"), s.agent)
	register(api, get("/proof", "The proof file of a record, or of a round so far"), s.proof)

	record := get("/record", "A HarmonyRecord; for a data hash in hex, every round for that deposit")
	record.Responses = map[string]*huma.Response{"200": response("OK", "application/json",
		&huma.Schema{OneOf: []*huma.Schema{schemaOf[node.RecordView](api), schemaOf[node.RoundList](api)}})}
	route(api, record, s.record)
	documentReads(api)
}

func (s *Server) record(ctx context.Context, in *recordInput) (any, error) {
	if hash, ok := asDataHash(in.Hash); ok {
		return s.node.RoundsFor(ctx, hash, in.Cursor)
	}
	target, err := in.parse()
	if err != nil {
		return nil, err
	}
	return s.node.Record(ctx, target)
}

func (s *Server) proof(ctx context.Context, in *proofInput) (*proofOutput, error) {
	target, err := in.parse()
	if err != nil {
		return nil, err
	}
	proof, err := s.node.Proof(ctx, target)
	// Even a complete round's proof gains warrants and related rounds, so a cache must ask each time.
	out := &proofOutput{
		Status: http.StatusOK, CacheControl: "no-cache", ETag: `"` + chain.Sum(proof).String() + `"`,
		ContentType: "application/octet-stream", Disposition: `attachment; filename="` + target.String() + `.proof"`, Body: proof,
	}
	if callerHas(in.IfNoneMatch, out.ETag) {
		out.Status, out.Body = http.StatusNotModified, nil
	}
	return out, err
}

func (s *Server) round(ctx context.Context, in *roundInput) (node.RoundView, error) {
	target, err := in.parse()
	if err != nil {
		return node.RoundView{}, err
	}
	return s.node.Round(ctx, target, in.Wait)
}

func (s *Server) requests(ctx context.Context, in *requestsInput) (node.RoundList, error) {
	var errs []error
	disciplines := harmony.Disciplines()
	if d := field(&errs, "query.discipline", in.Discipline, harmony.ParseDiscipline, ""); d != "" {
		disciplines = []harmony.Discipline{d}
	}
	if errs != nil {
		return node.RoundList{}, errors.Join(errs...)
	}
	return s.node.Joinable(ctx, disciplines, in.Cursor)
}

func (s *Server) rounds(ctx context.Context, in *roundsInput) (node.RoundList, error) {
	var errs []error
	search := node.Search{
		Discipline: field(&errs, "query.discipline", in.Discipline, harmony.ParseDiscipline, ""),
		Outcome:    field(&errs, "query.outcome", in.Outcome, harmony.ParseOutcome, ""),
		DataHash:   field(&errs, "query.data_hash", in.DataHash, chain.ParseHash, chain.Hash{}),
		Agent:      field(&errs, "query.agent", in.Agent, chain.ParseAgent, chain.Agent{}),
	}
	if errs != nil {
		return node.RoundList{}, errors.Join(errs...)
	}
	return s.node.Browse(ctx, search, in.Cursor)
}

func (s *Server) chain(ctx context.Context, in *chainInput) (node.ChainPage, error) {
	var errs []error
	agent := field(&errs, "query.agent", in.Agent, chain.ParseAgent, s.node.Agent())
	if errs != nil {
		return node.ChainPage{}, errors.Join(errs...)
	}
	return s.node.Chain(ctx, agent, in.Cursor)
}

func (s *Server) agent(ctx context.Context, in *agentInput) (node.AgentView, error) {
	var errs []error
	agent := field(&errs, "query.agent", in.Agent, chain.ParseAgent, s.node.Agent())
	if errs != nil {
		return node.AgentView{}, errors.Join(errs...)
	}
	return s.node.TrackRecord(ctx, agent, in.Limit)
}
