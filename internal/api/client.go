package api

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"example.org/valid/chain"
	"example.org/valid/internal/audit"
	"example.org/valid/internal/node"
	"example.org/valid/internal/nodedir"
	"example.org/valid/prml"
)

// A Client calls one node's API.
type Client struct {
	URL   string
	Token string
	// HTTP, if set, makes the calls in place of a direct connection.
	HTTP *http.Client
}

// ErrNoAnswer means that a call got no answer. It may still have been carried out.
var ErrNoAnswer = errors.New("the daemon did not answer")

// direct ignores HTTP_PROXY, which would be shown the token and the verdicts.
var direct = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 16, IdleConnTimeout: time.Minute}}

// Open returns a client of the daemon that serves dir.
func Open(dir nodedir.Dir) (*Client, error) {
	base, err := dir.Daemon()
	if err != nil {
		return nil, err
	}
	token, err := dir.Token()
	return &Client{URL: base, Token: token}, err
}

// Status calls GET /status.
func (c *Client) Status(ctx context.Context) (node.Status, error) {
	return call[node.Status](ctx, c, "/status", nil, nil)
}

// Metrics calls GET /metrics.
func (c *Client) Metrics(ctx context.Context) ([]byte, error) { return c.do(ctx, "/metrics", nil, nil) }

// Identity calls GET /id.
func (c *Client) Identity(ctx context.Context) (node.Identity, error) {
	return call[node.Identity](ctx, c, "/id", nil, nil)
}

// Peers calls GET /peers.
func (c *Client) Peers(ctx context.Context) (node.Peers, error) {
	return call[node.Peers](ctx, c, "/peers", nil, nil)
}

// Submit calls POST /submit_validation_request.
func (c *Client) Submit(ctx context.Context, sub Submission) (node.Submitted, error) {
	return call[node.Submitted](ctx, c, submitPath, nil, sub)
}

// Register calls POST /register.
func (c *Client) Register(ctx context.Context, manifest *prml.Manifest) (node.Registered, error) {
	return call[node.Registered](ctx, c, "/register", nil, Registration{manifest.JSON()})
}

// Requests calls GET /requests.
func (c *Client) Requests(ctx context.Context, discipline, cursor string) (node.RoundList, error) {
	return call[node.RoundList](ctx, c, "/requests", url.Values{"discipline": {discipline}, "cursor": {cursor}}, nil)
}

// RoundsFor calls GET /record with a data hash.
func (c *Client) RoundsFor(ctx context.Context, dataHash chain.Hash, cursor string) (node.RoundList, error) {
	return call[node.RoundList](ctx, c, "/record", url.Values{"hash": {dataHash.String()}, "cursor": {cursor}}, nil)
}

// Rounds calls GET /rounds.
func (c *Client) Rounds(ctx context.Context, search node.Search, cursor string) (node.RoundList, error) {
	query := url.Values{"discipline": {string(search.Discipline)}, "outcome": {string(search.Outcome)}, "cursor": {cursor}}
	if !search.DataHash.IsZero() {
		query.Set("data_hash", search.DataHash.String())
	}
	if !search.Agent.IsZero() {
		query.Set("agent", search.Agent.String())
	}
	return call[node.RoundList](ctx, c, "/rounds", query, nil)
}

// Join calls POST /join.
func (c *Client) Join(ctx context.Context, request chain.CID) (node.Joined, error) {
	return call[node.Joined](ctx, c, "/join", nil, Offer{request.String()})
}

// Abstain calls POST /abstain.
func (c *Client) Abstain(ctx context.Context, request chain.CID, reason string) (node.Abstained, error) {
	return call[node.Abstained](ctx, c, "/abstain", nil, Abstention{request.String(), reason})
}

// Commit calls POST /commit.
func (c *Client) Commit(ctx context.Context, verdict Commit) (node.Committed, error) {
	return call[node.Committed](ctx, c, "/commit", nil, verdict)
}

// Round calls GET /round.
func (c *Client) Round(ctx context.Context, target chain.CID) (node.RoundView, error) {
	return call[node.RoundView](ctx, c, "/round", hashQuery(target), nil)
}

// Wait calls GET /round until the round has ended. If ctx ends first, it
// returns the round as it stands.
func (c *Client) Wait(ctx context.Context, target chain.CID) (node.RoundView, error) {
	query := hashQuery(target)
	query.Set("wait", "true")
	for {
		view, err := call[node.RoundView](ctx, c, "/round", query, nil)
		if err != nil || view.Phase.Ended() || ctx.Err() != nil {
			return view, err
		}
	}
}

// Record calls GET /record.
func (c *Client) Record(ctx context.Context, target chain.CID) (node.RecordView, error) {
	return call[node.RecordView](ctx, c, "/record", hashQuery(target), nil)
}

// Proof calls GET /proof.
func (c *Client) Proof(ctx context.Context, target chain.CID) ([]byte, error) {
	return c.do(ctx, "/proof", hashQuery(target), nil)
}

// Chain calls GET /chain. An empty agent is the node's own.
func (c *Client) Chain(ctx context.Context, agent, cursor string) (node.ChainPage, error) {
	return call[node.ChainPage](ctx, c, "/chain", url.Values{"agent": {agent}, "cursor": {cursor}}, nil)
}

// TrackRecord calls GET /agent. An empty agent is the node's own.
func (c *Client) TrackRecord(ctx context.Context, agent string, limit int) (node.AgentView, error) {
	return call[node.AgentView](ctx, c, "/agent", url.Values{"agent": {agent}, "limit": {strconv.Itoa(limit)}}, nil)
}

// Issue calls POST /issue_credential.
func (c *Client) Issue(ctx context.Context, credential Issue) (node.Issued, error) {
	return call[node.Issued](ctx, c, "/issue_credential", nil, credential)
}

// AddCredential calls POST /add_credential.
func (c *Client) AddCredential(ctx context.Context, action []byte) (audit.Credential, error) {
	return call[audit.Credential](ctx, c, "/add_credential", nil, Handover{action})
}

// Revoke calls POST /revoke_credential.
func (c *Client) Revoke(ctx context.Context, credential chain.CID, reason string) (node.Revoked, error) {
	return call[node.Revoked](ctx, c, "/revoke_credential", nil, Revoke{credential.String(), reason})
}

func hashQuery(target chain.CID) url.Values { return url.Values{"hash": {target.String()}} }
