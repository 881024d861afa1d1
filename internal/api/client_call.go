package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"example.org/valid/internal/fault"
)

func call[T any](ctx context.Context, c *Client, path string, query url.Values, body any) (answer T, err error) {
	data, err := c.do(ctx, path, query, body)
	if err == nil {
		err = json.Unmarshal(data, &answer)
	}
	return answer, err
}

// do posts body if there is one, and otherwise gets.
func (c *Client) do(ctx context.Context, path string, query url.Values, body any) (answer []byte, err error) {
	// What follows hears of a cancellation too late to hold back a call that signs.
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil, ctx.Err()
	}
	// The node is given the deadline, and a moment more to say what it was
	// still waiting for.
	wait := maxWait
	if deadline, ok := ctx.Deadline(); ok {
		wait = min(max(time.Until(deadline), time.Millisecond), maxWait)
	}
	callCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), wait+2*time.Second)
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		if !errors.Is(ctx.Err(), context.DeadlineExceeded) {
			cancel()
		}
	})()

	method, content := http.MethodGet, []byte(nil)
	if body != nil {
		method = http.MethodPost
		if content, err = json.Marshal(body); err != nil {
			return nil, fault.Invalid.Wrap(err)
		}
	}
	path += "?timeout=" + wait.Round(time.Millisecond).String() + "&" + query.Encode()
	err = c.exchange(callCtx, method, path, content, func(body io.Reader) (err error) {
		if answer, err = io.ReadAll(body); err != nil {
			return unanswered(err)
		}
		return nil
	})
	return answer, err
}

// stream is for an answer that takes as long as ctx allows. It sends no body,
// since the server notices that a caller has gone only once none is left to read.
func (c *Client) stream(ctx context.Context, method, path string, read func(io.Reader) error) error {
	return c.exchange(ctx, method, path, nil, read)
}

// exchange makes one call, and passes a successful answer to read.
func (c *Client) exchange(ctx context.Context, method, path string, body []byte, read func(io.Reader) error) error {
	req, err := http.NewRequestWithContext(ctx, method, c.URL+path, bytes.NewReader(body))
	if err != nil {
		return fault.Invalid.Wrap(err)
	}
	if method == http.MethodPost {
		req.Header.Set("Content-Type", "application/json")
		if c.Token != "" {
			req.Header.Set("Authorization", "Bearer "+c.Token)
		}
	}
	resp, err := cmp.Or(c.HTTP, direct).Do(req)
	if err != nil {
		return unanswered(errors.Unwrap(err))
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK {
		data, _ := io.ReadAll(io.LimitReader(resp.Body, maxBodySize)) // the status stands in for what is missing
		return readProblem(resp.StatusCode, data)
	}
	return read(resp.Body)
}

func unanswered(cause error) error {
	return fmt.Errorf("%w: %w; `valid status` says whether it is running", ErrNoAnswer, cause)
}
