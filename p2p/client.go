package p2p

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"
)

// A Refusal is a peer's reason for not answering a call. It is the peer's own
// text.
type Refusal string

func (r Refusal) Error() string { return fmt.Sprintf("the peer said %.500q", string(r)) }

var errNoAnswer = errors.New("the peer did not answer in time")

// A Client makes calls on one protocol. It keeps one stream to each peer, with
// any number of calls in flight on it.
type Client struct {
	ctx      context.Context
	host     host.Host
	protocol protocol.ID
	maxReply uint32

	mu    sync.Mutex
	links map[peer.ID]*link
}

// A link is one kept stream.
type link struct {
	// opened is closed once out is set, and broken once err is.
	opened, broken chan struct{}
	out            frameWriter
	err            error

	mu      sync.Mutex
	last    uint32
	waiting map[uint32]chan<- reply
}

type reply struct {
	tag  byte
	body []byte
}

// NewClient returns a client that calls from h, and takes replies of up to
// maxReply bytes. Its streams end with ctx.
func NewClient(ctx context.Context, h host.Host, id protocol.ID, maxReply uint32) *Client {
	return &Client{ctx: ctx, host: h, protocol: id, maxReply: maxReply, links: map[peer.ID]*link{}}
}

// Call sends body to p and returns the reply. Calls must be safe to repeat: one
// that finds its stream broken is tried again on a new one. A peer that stays
// silent for the timeout loses its connection.
func (c *Client) Call(ctx context.Context, p peer.ID, op Op, body []byte, timeout time.Duration) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errNoAnswer)
	defer cancel()
	for retried := false; ; retried = true {
		l := c.linkTo(p, timeout)
		select {
		case <-l.opened:
		case <-l.broken:
			if l.out.stream == nil {
				return nil, l.err
			}
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		r, err := l.call(ctx, op, body)
		switch {
		case err == nil && r.tag != tagOK:
			return nil, Refusal(r.body)
		case err == nil || retried || ctx.Err() != nil:
			return r.body, err
		}
	}
}

func (c *Client) linkTo(p peer.ID, timeout time.Duration) *link {
	c.mu.Lock()
	defer c.mu.Unlock()
	l := c.links[p]
	if l == nil {
		l = &link{opened: make(chan struct{}), broken: make(chan struct{}), waiting: map[uint32]chan<- reply{}}
		c.links[p] = l
		go func() {
			l.err = c.run(l, p, timeout)
			c.mu.Lock()
			delete(c.links, p)
			c.mu.Unlock()
			close(l.broken)
		}()
	}
	return l
}

// run opens the link's stream, and hands out replies until it breaks. The link
// is shared, so no one caller's context governs it.
func (c *Client) run(l *link, p peer.ID, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(c.ctx, timeout)
	stream, err := c.host.NewStream(ctx, p, c.protocol)
	cancel()
	if err != nil {
		return err
	}
	defer func() { _ = stream.Reset() }()
	// This also frees a write that is stuck on a peer that has stopped reading.
	defer context.AfterFunc(c.ctx, func() { _ = stream.Reset() })()
	l.out.stream = stream
	close(l.opened)

	in := bufio.NewReader(stream)
	for {
		h, err := readHeader(in)
		if err != nil {
			return err
		}
		if err := h.checkSize(c.maxReply); err != nil {
			return err
		}
		body, err := readBody(in, h.size, func(size int) []byte { return make([]byte, size) })
		if err != nil {
			return err
		}
		if waiter := l.claim(h.call); waiter != nil {
			waiter <- reply{h.tag, body}
		}
	}
}

func (l *link) call(ctx context.Context, op Op, body []byte) (reply, error) {
	answer := make(chan reply, 1)
	l.mu.Lock()
	l.last++
	number := l.last
	l.waiting[number] = answer
	l.mu.Unlock()
	defer l.claim(number)

	// A peer killed under QUIC leaves a connection that still looks alive.
	// Closing it also frees a write that is stuck on it.
	stop := context.AfterFunc(ctx, func() {
		if errors.Is(context.Cause(ctx), errNoAnswer) {
			_ = l.out.stream.Conn().Close()
		}
	})
	defer func() {
		if ctx.Err() == nil {
			stop()
		}
	}()
	if l.out.write(number, byte(op), body) != nil {
		_ = l.out.stream.Reset()
	}
	select {
	case r := <-answer:
		return r, nil
	case <-l.broken:
		if len(answer) > 0 {
			return <-answer, nil
		}
		return reply{}, l.err
	case <-ctx.Done():
		return reply{}, context.Cause(ctx)
	}
}

func (l *link) claim(number uint32) chan<- reply {
	l.mu.Lock()
	defer l.mu.Unlock()
	waiter := l.waiting[number]
	delete(l.waiting, number)
	return waiter
}
