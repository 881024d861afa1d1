package p2p

import (
	"encoding/binary"
	"fmt"
	"io"
	"sync"
	"time"

	pool "github.com/libp2p/go-buffer-pool"
	"github.com/libp2p/go-libp2p/core/network"
)

const (
	// MaxRequestSize bounds the body of a call.
	MaxRequestSize = 1 << 20

	headerSize = 9
	// trustedSize is how much is allocated on the strength of a header alone.
	trustedSize = 64 << 10
	// ioTimeout bounds writing one frame, or reading the rest of one.
	ioTimeout = time.Minute
)

// A reply's tag says how the call went. A request's tag is its Op.
const (
	tagOK      = 0
	tagRefused = 1
)

// A header is three big-endian fields: the body's size, the call's number on
// its stream, and a tag.
type header struct {
	size uint32
	call uint32
	tag  byte
}

func readHeader(r io.Reader) (header, error) {
	var b [headerSize]byte
	_, err := io.ReadFull(r, b[:])
	return header{binary.BigEndian.Uint32(b[:]), binary.BigEndian.Uint32(b[4:]), b[8]}, err
}

func (h header) checkSize(limit uint32) error {
	if h.size > limit {
		return fmt.Errorf("a message of %d bytes is over the limit of %d", h.size, limit)
	}
	return nil
}

// readBody allocates as the bytes arrive, not as the header claims.
func readBody(r io.Reader, size uint32, allocate func(int) []byte) (body []byte, err error) {
	for len(body) < int(size) && err == nil {
		grown := allocate(min(int(size), max(trustedSize, 4*len(body))))
		_, err = io.ReadFull(r, grown[copy(grown, body):])
		pool.Put(body)
		body = grown
	}
	return body, err
}

// A frameWriter writes whole frames to a stream from many goroutines.
type frameWriter struct {
	mu       sync.Mutex
	stream   network.Stream
	deadline time.Time
}

func (w *frameWriter) write(call uint32, tag byte, body []byte) error {
	buffer := pool.Get(headerSize + len(body))
	defer pool.Put(buffer)
	frame := binary.BigEndian.AppendUint32(buffer[:0], uint32(len(body)))
	frame = binary.BigEndian.AppendUint32(frame, call)
	frame = append(append(frame, tag), body...)

	w.mu.Lock()
	defer w.mu.Unlock()
	// Moving the deadline costs as much as a small write, so it is not done for each.
	if now := time.Now(); w.deadline.Sub(now) < ioTimeout {
		w.deadline = now.Add(ioTimeout + time.Second)
		_ = w.stream.SetWriteDeadline(w.deadline) // a dead stream fails the write
	}
	_, err := w.stream.Write(frame)
	return err
}
