package httpsink

import (
	"net/http"
	"sync"
	"sync/atomic"
)

// buffer is the reusable memory of one request.
type buffer struct {
	request      http.Request
	header       http.Header
	values       [len(perRecordHeaders)]string // backs the values of perRecordHeaders
	body         []byte                        // always empty; its capacity is for a batch's body
	headerMemory *headerMemory

	started, writes atomic.Int32 // how many tries net/http has started, and how many it has finished writing
}

var buffers = sync.Pool{New: func() any { return &buffer{header: http.Header{}, headerMemory: new(headerMemory)} }}

func newBuffer() *buffer {
	b, _ := buffers.Get().(*buffer)
	return b
}

// emptyBody returns an empty slice with a capacity of at least size.
func (b *buffer) emptyBody(size int) []byte {
	if cap(b.body) < size {
		b.body = make([]byte, 0, size+size/8)
	}
	return b.body
}

// recycle is called once the exchange is over. A target can answer while net/http is still reading the request from the
// buffer. So the buffer is reused only if net/http made at most one try, and has finished writing it.
func (b *buffer) recycle() {
	if started := b.started.Load(); started <= 1 && b.writes.Load() == started {
		clear(b.header)
		*b = buffer{header: b.header, body: b.body, headerMemory: b.headerMemory}
		buffers.Put(b)
	}
}
