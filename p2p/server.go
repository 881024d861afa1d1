package p2p

import (
	"bufio"
	"context"
	"sync"
	"time"

	pool "github.com/libp2p/go-buffer-pool"
	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"
)

// maxCallsPerPeer bounds the calls served at once for one peer, over all its
// streams. Further calls wait unread.
const maxCallsPerPeer = 16

// An Op says what a call asks for.
type Op byte

// A Handler answers a call. The text of its error goes to the caller. The body
// is reused once the reply has been sent.
type Handler func(ctx context.Context, from peer.ID, op Op, body []byte) ([]byte, error)

// A Server answers calls on one protocol.
type Server struct {
	host     host.Host
	protocol protocol.ID
	handle   Handler
	ctx      context.Context
	cancel   context.CancelFunc
	running  sync.WaitGroup

	mu      sync.Mutex
	callers map[peer.ID]*caller
}

type caller struct {
	streams int
	calls   chan struct{}
}

// Serve answers calls to h until Close.
func Serve(h host.Host, id protocol.ID, handle Handler) *Server {
	s := &Server{host: h, protocol: id, handle: handle, callers: map[peer.ID]*caller{}}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	h.SetStreamHandler(id, s.serve)
	return s
}

// Close stops serving, and waits for running handlers.
func (s *Server) Close() {
	s.host.RemoveStreamHandler(s.protocol)
	s.mu.Lock()
	s.cancel()
	s.mu.Unlock()
	s.running.Wait()
}

func (s *Server) serve(stream network.Stream) {
	from := stream.Conn().RemotePeer()
	c := s.enter(from)
	if c == nil {
		_ = stream.Reset()
		return
	}
	defer s.leave(from)
	defer context.AfterFunc(s.ctx, func() { _ = stream.Reset() })()
	var answering sync.WaitGroup
	defer func() {
		answering.Wait()
		_ = stream.Close()
	}()

	in, out := bufio.NewReader(stream), &frameWriter{stream: stream}
	for {
		h, err := readHeader(in)
		if err != nil {
			return
		}
		if err := h.checkSize(MaxRequestSize); err != nil {
			_ = out.write(h.call, tagRefused, []byte(err.Error()))
			return
		}
		c.calls <- struct{}{}
		awaited := in.Buffered() < int(h.size)
		if awaited {
			_ = stream.SetReadDeadline(time.Now().Add(ioTimeout))
		}
		body, err := readBody(in, h.size, pool.Get)
		if awaited {
			_ = stream.SetReadDeadline(time.Time{})
		}
		if err != nil {
			<-c.calls
			return
		}
		answering.Go(func() {
			defer func() { <-c.calls }()
			defer pool.Put(body)
			GrowStack()
			tag, reply := s.answer(from, Op(h.tag), body)
			if out.write(h.call, tag, reply) != nil {
				_ = stream.Reset()
			}
		})
	}
}

func (s *Server) answer(from peer.ID, op Op, body []byte) (tag byte, reply []byte) {
	reply, err := s.handle(s.ctx, from, op, body)
	if err != nil {
		return tagRefused, []byte(err.Error())
	}
	return tagOK, reply
}

func (s *Server) enter(p peer.ID) *caller {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return nil
	}
	c := s.callers[p]
	if c == nil {
		c = &caller{calls: make(chan struct{}, maxCallsPerPeer)}
		s.callers[p] = c
	}
	c.streams++
	s.running.Add(1)
	return c
}

func (s *Server) leave(p peer.ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.callers[p].streams--; s.callers[p].streams == 0 {
		delete(s.callers, p)
	}
	s.running.Done()
}
