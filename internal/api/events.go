package api

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"example.org/valid/chain"
	"example.org/valid/internal/node"
)

const (
	// maxStreams leaves half of a gateway's places to calls that end.
	maxStreams = maxGatewayCalls / 2
	// keepAlive is under the idle limits of common proxies.
	keepAlive = 20 * time.Second
	// maxStall is how long a reader may leave one event unread.
	maxStall = 30 * time.Second
	// maxEventSize has room for the longest verdict in every seat, however JSON escapes it.
	maxEventSize = 64 << 20
	// endID marks a round's last event. A browser reconnects to any stream that
	// ends, and sends this back, until it is answered with 204.
	endID = "end"
)

type eventsInput struct {
	Patience
	Hash        string `query:"hash" doc:"A request's CID. By default, every round that this node holds or hears announced."`
	LastEventID string `header:"Last-Event-ID"`
}

func (s *Server) addEvents(api huma.API) {
	op := get("/events", "Server-sent events: a round's state each time that it changes")
	op.Responses = map[string]*huma.Response{
		"200": response("The data of each round event. An error event, whose data is a problem, ends the stream",
			"text/event-stream", schemaOf[node.RoundView](api)),
		"204": {Description: "The caller has had the round's last event"},
	}
	streams := make(chan struct{}, maxStreams)
	register(api, op, func(ctx context.Context, in *eventsInput) (*huma.StreamResponse, error) {
		if in.LastEventID == endID {
			return &huma.StreamResponse{Body: func(ctx huma.Context) { ctx.SetStatus(http.StatusNoContent) }}, nil
		}
		select {
		case streams <- struct{}{}:
		default:
			return nil, errors.New("this node has too many event streams open: try again later, or poll /round")
		}
		feed, err := s.subscribe(ctx, in.Hash)
		if err != nil {
			<-streams
			return nil, err
		}
		return &huma.StreamResponse{Body: func(ctx huma.Context) {
			defer func() { <-streams }()
			defer feed.Close()
			r, w := humago.Unwrap(ctx)
			w.Header().Set("Content-Type", "text/event-stream")
			w.Header().Set("X-Accel-Buffering", "no") // or nginx holds events back
			if r.Method != http.MethodHead {
				relay(r.Context(), w, feed, in.Hash != "")
			}
		}}, nil
	})
}

func (s *Server) subscribe(ctx context.Context, hash string) (*node.Feed, error) {
	if hash == "" {
		return s.node.Events(), nil
	}
	target, err := Target{Hash: hash}.parse()
	if err != nil {
		return nil, err
	}
	return s.node.EventsOf(ctx, target)
}

// relay writes a feed's events until it ends, or the reader goes or stalls.
func relay(ctx context.Context, w http.ResponseWriter, feed *node.Feed, single bool) {
	connection := http.NewResponseController(w)
	defer func() { _ = connection.SetWriteDeadline(time.Time{}) }()
	send := func(format string, args ...any) bool {
		_ = connection.SetWriteDeadline(time.Now().Add(maxStall)) // every connection of net/http takes one
		_, err := fmt.Fprintf(w, format, args...)
		return err == nil && connection.Flush() == nil
	}

	var last []byte
	for open := send(": subscribed\n\n"); open && ctx.Err() == nil; {
		waiting, cancel := context.WithTimeout(ctx, keepAlive)
		view, err := feed.Next(waiting)
		cancel()
		data, _ := json.Marshal(view) // it has only plain fields
		switch {
		case errors.Is(err, io.EOF):
			return
		case errors.Is(err, context.DeadlineExceeded):
			open = send(":\n\n")
		case err != nil:
			data, _ = json.Marshal(newProblem(http.StatusServiceUnavailable, err.Error()))
			send("event: error\ndata: %s\n\n", data)
			return
		case single && view.Phase.Ended():
			open = send("event: round\nid: %s\ndata: %s\n\n", endID, data)
		case !bytes.Equal(data, last):
			open, last = send("event: round\ndata: %s\n\n", data), data
		}
	}
}

// Events calls GET /events. For a request it yields the round's state now, and
// at each change until it ends. For the zero CID it yields every round that
// changes at the node, until ctx ends. An error is the last that it yields.
func (c *Client) Events(ctx context.Context, request chain.CID) iter.Seq2[node.RoundView, error] {
	path := "/events"
	if !request.IsZero() {
		path += "?" + hashQuery(request).Encode()
	}
	return func(yield func(node.RoundView, error) bool) {
		err := c.stream(ctx, http.MethodGet, path, func(body io.Reader) error {
			return readEvents(body, func(view node.RoundView) bool {
				return yield(view, nil) && (request.IsZero() || !view.Phase.Ended())
			})
		})
		if err != nil {
			yield(node.RoundView{}, err)
		}
	}
}

// readEvents reads what relay writes, until visit returns false.
func readEvents(stream io.Reader, visit func(node.RoundView) bool) error {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, maxEventSize)
	for failed := false; lines.Scan(); {
		failed = failed || lines.Text() == "event: error"
		data, isData := bytes.CutPrefix(lines.Bytes(), []byte("data: "))
		if !isData {
			continue
		}
		if failed {
			return readProblem(http.StatusServiceUnavailable, data)
		}
		var view node.RoundView
		if err := json.Unmarshal(data, &view); err != nil || !visit(view) {
			return err
		}
	}
	return unanswered(cmp.Or(lines.Err(), io.ErrUnexpectedEOF))
}
