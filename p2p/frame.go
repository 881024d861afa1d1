package p2p

import (
	"encoding/binary"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
)

const (
	// MaxRequestSize bounds the body of a call.
	MaxRequestSize = 1 << 20

	headerSize = 9
	// trustedSize is how much is allocated on the strength of a header alone.
	trustedSize = 16 << 10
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
func readBody(r io.Reader, size uint32) ([]byte, error) {
	if size <= trustedSize {
		body := make([]byte, size)
		_, err := io.ReadFull(r, body)
		return body, err
	}
	body, err := io.ReadAll(io.LimitReader(r, int64(size)))
	if err == nil && len(body) < int(size) {
		err = io.ErrUnexpectedEOF
	}
	return body, err
}

// A frameWriter writes whole frames to a stream from many goroutines.
type frameWriter struct {
	mu     sync.Mutex
	stream network.Stream
}

func (w *frameWriter) write(call uint32, tag byte, body []byte) error {
	frame := make([]byte, 0, headerSize+len(body))
	frame = binary.BigEndian.AppendUint32(frame, uint32(len(body)))
	frame = binary.BigEndian.AppendUint32(frame, call)
	frame = append(append(frame, tag), body...)

	w.mu.Lock()
	defer w.mu.Unlock()
	_ = w.stream.SetWriteDeadline(time.Now().Add(ioTimeout)) // a dead stream fails the write
	_, err := w.stream.Write(frame)
	return err
}
