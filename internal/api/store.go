package api

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"example.org/valid/internal/store"
)

// addStore registers the calls on the whole store. They take as long as it is
// large, so they have no timeout.
func (s *Server) addStore(api huma.API, admit huma.Middlewares) {
	operation := func(path, summary string) huma.Operation {
		op := signing(path, summary, admit)
		op.OperationID, op.Security = strings.TrimPrefix(path, "/"), []map[string][]string{{"token": {}}}
		return op
	}
	huma.Register(api, operation("/checkpoint", "The store's files as a tar stream, with sealed verdicts and without the key"),
		func(context.Context, *struct{}) (*huma.StreamResponse, error) {
			return &huma.StreamResponse{Body: func(ctx huma.Context) { s.checkpoint(api, ctx) }}, nil
		})
	huma.Register(api, operation("/check_store", "Check the whole store"), func(ctx context.Context, _ *struct{}) (*output[store.Report], error) {
		report, err := s.options.Store.Check(ctx, s.node.Identity().Network, s.node.Agent())
		if err != nil {
			return nil, problem(err)
		}
		return &output[store.Report]{report}, nil
	})
	route(api, signing("/known_peers", "The addresses that the node remembers", admit), func(context.Context, *Patience) ([]string, error) {
		return s.options.Store.Peers()
	})
}

func (s *Server) checkpoint(api huma.API, ctx huma.Context) {
	begun := false
	err := s.options.Store.WithCheckpoint(func(dir string) error {
		begun = true
		ctx.SetHeader("Content-Type", "application/x-tar")
		return store.Pack(ctx.BodyWriter(), dir)
	})
	if err != nil && begun {
		// Only a broken connection tells the caller that the stream is not whole.
		panic(http.ErrAbortHandler)
	} else if err != nil {
		_ = huma.WriteErr(api, ctx, http.StatusServiceUnavailable, err.Error())
	}
}

// PackStore calls POST /checkpoint, and copies the stream to w.
func (c *Client) PackStore(ctx context.Context, w io.Writer) error {
	return c.stream(ctx, http.MethodPost, "/checkpoint", func(body io.Reader) error {
		_, err := io.Copy(w, body)
		return err
	})
}

// CheckStore calls POST /check_store.
func (c *Client) CheckStore(ctx context.Context) (report store.Report, err error) {
	err = c.stream(ctx, http.MethodPost, "/check_store", func(body io.Reader) error { return json.NewDecoder(body).Decode(&report) })
	return report, err
}

// KnownPeers calls POST /known_peers.
func (c *Client) KnownPeers(ctx context.Context) ([]string, error) {
	return call[[]string](ctx, c, "/known_peers", nil, struct{}{})
}
