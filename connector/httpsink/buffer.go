package httpsink

import (
	"sync"
	"sync/atomic"
)

// buffer is room for the body of a batch. A target can answer before a transport has
// written the body, so it is used again only if it went to one connection, and whole.
type buffer struct {
	bytes           []byte // empty
	started, writes atomic.Int32
}

var buffers = sync.Pool{New: func() any { return new(buffer) }}

func newBuffer(size int) *buffer {
	b, _ := buffers.Get().(*buffer)
	if cap(b.bytes) < size {
		return &buffer{bytes: make([]byte, 0, size+size/8)}
	}
	return &buffer{bytes: b.bytes} // with counts of its own, which no earlier request can reach
}

// recycle is called once the exchange is over.
func (b *buffer) recycle() {
	if b.started.Load() == 1 && b.writes.Load() == 1 {
		buffers.Put(b)
	}
}
