// Package beacon fetches a drand chain's signatures from its HTTP relays.
package beacon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"example.org/valid/harmony"
	"example.org/valid/harmony/escrow"
)

const (
	fetchTimeout = 5 * time.Second
	maxReplySize = 4 << 10
)

// ErrNotYet means that a relay answered, and has no such round so far.
var ErrNotYet = errors.New("the beacon has not reached that round")

// A Reply is what a relay serves at /HASH/public/ROUND.
type Reply struct {
	Round      uint64           `json:"round"`
	Randomness harmony.HexBytes `json:"randomness"`
	Signature  harmony.HexBytes `json:"signature"`
}

// A Client asks one beacon's relays. It contacts nobody until it is asked to.
type Client struct {
	Beacon *harmony.Beacon
	Relays []string
	// Rest is how long it fails at once after no relay could be reached, so that
	// a node without internet stays quick.
	Rest time.Duration

	mu       sync.Mutex
	failure  error
	failedAt time.Time
}

// Fetch returns the beacon's signature of a round, verified, from whichever
// relay gives it first.
func (c *Client) Fetch(ctx context.Context, round uint64) ([]byte, error) {
	c.mu.Lock()
	failure, resting := c.failure, time.Since(c.failedAt) < c.Rest
	c.mu.Unlock()
	if resting {
		return nil, failure
	}
	signature, err := c.askAll(ctx, round)
	if err != nil && !errors.Is(err, ErrNotYet) && ctx.Err() == nil {
		c.mu.Lock()
		c.failure, c.failedAt = err, time.Now()
		c.mu.Unlock()
	}
	return signature, err
}

func (c *Client) askAll(ctx context.Context, round uint64) ([]byte, error) {
	if len(c.Relays) == 0 {
		return nil, errors.New("no relay of the beacon is known: name one with `valid daemon --beacon URL`")
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	type answer struct {
		signature []byte
		err       error
	}
	answers := make(chan answer, len(c.Relays))
	for _, relay := range c.Relays {
		go func() {
			signature, err := c.ask(ctx, relay, round)
			answers <- answer{signature, err}
		}()
	}
	var errs error
	for range c.Relays {
		a := <-answers
		if a.err == nil {
			return a.signature, nil
		}
		errs = errors.Join(errs, a.err)
	}
	return nil, errs
}

func (c *Client) ask(ctx context.Context, relay string, round uint64) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprintf("%s/%s/public/%d", strings.TrimSuffix(relay, "/"), c.Beacon.Chain, round), nil)
	if err != nil {
		return nil, err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	var reply Reply
	switch resp.StatusCode {
	case http.StatusOK:
		if err = json.NewDecoder(io.LimitReader(resp.Body, maxReplySize)).Decode(&reply); err == nil {
			err = escrow.Verify(c.Beacon.PublicKey, round, reply.Signature)
		}
	case http.StatusNotFound, http.StatusTooEarly:
		err = ErrNotYet
	default:
		err = fmt.Errorf("it answered %d", resp.StatusCode)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", req.URL.Host, err)
	}
	return reply.Signature, nil
}
