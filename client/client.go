// Package client calls a node's HTTP API. It is the client that the valid
// command uses.
//
// [Open] finds the daemon that serves a directory, and may sign with its key.
// [New] reaches any node or gateway by URL. A [Client]'s methods are the
// endpoints of docs/http.md, such as Submit, Requests, Join, Commit, Wait, Events,
// Record and Proof. A context's deadline is passed on, as the time that the node
// may wait.
//
// A refusal is a [*Problem], which names the fields at fault. An answer is the
// node's word: to trust nobody, give the bytes from Proof to
// [example.org/valid/harmony.Verify].
package client

import (
	"strings"

	"example.org/valid/internal/api"
	"example.org/valid/internal/nodedir"
)

// A Client calls one node. It is safe for concurrent use.
type Client = api.Client

var (
	// ErrNoDaemon means that no daemon serves the directory.
	ErrNoDaemon = nodedir.ErrNoDaemon
	// ErrNoAnswer means that a call got no answer. It may still have been carried out.
	ErrNoAnswer = api.ErrNoAnswer
)

// Open returns a client of the daemon that serves dir now. An empty dir is the
// command's default: $VALID_DIR, or valid in the user's data directory.
func Open(dir string) (*Client, error) {
	return api.Open(nodedir.Dir(dir).OrDefault())
}

// New returns a client of the API or gateway at a URL. Reading needs no token.
func New(url, token string) *Client {
	return &Client{URL: strings.TrimRight(url, "/"), Token: token}
}
