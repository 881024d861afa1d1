package api

import (
	"context"
	"net/url"

	"github.com/danielgtaylor/huma/v2"

	"example.org/valid/chain"
	"example.org/valid/internal/node"
)

type resolveInput struct {
	Patience
	Prefix string `query:"prefix" required:"true" doc:"The start of a CID: bafkrei, and at least one character more."`
}

func (s *Server) addResolve(api huma.API) {
	route(api, get("/resolve", "The requests and records held here whose CIDs start with a prefix"),
		func(ctx context.Context, in *resolveInput) (node.Candidates, error) {
			prefix, err := chain.ParsePrefix(in.Prefix)
			if err != nil {
				return node.Candidates{}, at("query.prefix", err)
			}
			return s.node.Resolve(ctx, prefix)
		})
}

// Resolve calls GET /resolve.
func (c *Client) Resolve(ctx context.Context, prefix chain.Prefix) (node.Candidates, error) {
	return call[node.Candidates](ctx, c, "/resolve", url.Values{"prefix": {prefix.String()}}, nil)
}
