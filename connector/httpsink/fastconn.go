package httpsink

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"math"
	"net"
	"net/http"
	"os"
	"time"
)

const (
	readBufferBytes = 4 << 10
	// smallRequest is how much a socket takes without waiting for the target to read. A larger request
	// is written while the answer is awaited, since a target may answer early and read no further.
	smallRequest = 16 << 10
	// earlyAnswerWait is how long a write goes on once the target has refused the request.
	earlyAnswerWait = 50 * time.Millisecond
)

var (
	longAgo            = time.Unix(1, 0)
	errHeadersTooLarge = errors.New("the response headers are too large")
)

// fastConn is one HTTP/1.1 connection of the fast path. It serves one request at a time.
type fastConn struct {
	pool       *fastPool
	raw        net.Conn
	conn       net.Conn  // raw, or TLS over it
	underTLS   *muteConn // nil without TLS
	socket     socket
	reader     *bufio.Reader
	readLimit  int64 // how many more bytes reader may take from conn
	idleChecks int   // how many of the pool's checks have found it idle since its last use

	interrupt func() // ends any wait on conn
}

func newFastConn(pool *fastPool, raw net.Conn) *fastConn {
	c := &fastConn{pool: pool, raw: raw, conn: raw}
	c.socket.attach(raw)
	c.reader = bufio.NewReaderSize(c, readBufferBytes)
	c.interrupt = func() { _ = raw.SetDeadline(longAgo) }
	return c
}

// startTLS makes the handshake. Call it before the first request.
func (c *fastConn) startTLS(ctx context.Context, settings *tls.Config) error {
	c.underTLS = &muteConn{Conn: c.raw}
	secured := tls.Client(c.underTLS, settings)
	c.conn = secured
	return secured.HandshakeContext(ctx)
}

// muteConn is a connection whose reads can be made to time out at once. That is cheaper than setting a deadline.
type muteConn struct {
	net.Conn
	muted bool
}

func (c *muteConn) Read(p []byte) (int, error) {
	if c.muted {
		return 0, os.ErrDeadlineExceeded
	}
	return c.Conn.Read(p)
}

// Read feeds c.reader. It limits the size of an answer's headers.
func (c *fastConn) Read(p []byte) (int, error) {
	if c.readLimit <= 0 {
		return 0, errHeadersTooLarge
	}
	n, err := c.conn.Read(p[:min(int64(len(p)), c.readLimit)])
	c.readLimit -= int64(n)
	return n, err
}

// checkReusable reports whether an idle connection is open, with no stray bytes that could be taken for the next answer.
// It may consume such bytes, so the caller must close a connection that fails the check.
func (c *fastConn) checkReusable() bool {
	if c.underTLS != nil {
		// TLS may have read ahead. While muted, Peek returns only what TLS already holds.
		c.underTLS.muted = true
		_, err := c.reader.Peek(1)
		c.underTLS.muted = false
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return false
		}
	}
	return c.reader.Buffered() == 0 && c.socket.checkReusable()
}

func (c *fastConn) closeIdle() { _ = c.conn.Close() }

// close skips TLS's closing alert, whose write could block on a target that does not read.
func (c *fastConn) close() { _ = c.raw.Close() }

// fastExchange is one request's use of a connection. It is the body of its response.
type fastExchange struct {
	response
	conn         *fastConn
	stopWatching func() bool      // reports false if the caller's context has ended
	written      chan bool        // says whether the whole request was written; nil unless a goroutine is writing it
	reusable     bool             // the connection can serve again, provided that the body is read to its end
	sized        io.LimitedReader // the body, if fasthttp parsed the headers
	rest         io.Reader        // the body, if net/http parsed the headers; nil once it has been read to its end
}

// exchange sends m, whose header block is already in its buffer, and reads the status and headers of the answer.
func (c *fastConn) exchange(m message) (*response, *fastFailure) {
	_ = c.raw.SetDeadline(m.due) // a closed connection fails the write too
	x := &fastExchange{conn: c, stopWatching: context.AfterFunc(m.request.Context(), c.interrupt)}
	x.body = x
	x.interrupt = c.interrupt
	sent := x.write(m)

	// A target that has answered and hung up breaks the write, so the answer is looked for in any case.
	c.readLimit = maxResponseHeaderBytes
	_, err := c.reader.Peek(1)
	answering := err == nil
	if answering {
		err = x.readHeaderBlock(m.buffer.headerMemory, m.request)
	}
	if err != nil {
		x.reusable = false
		_ = x.Close()
		return nil, &fastFailure{err: err, connected: true, answering: answering}
	}
	c.readLimit = math.MaxInt64
	x.reusable = x.reusable && sent
	return &x.response, nil
}

// write sends a small request at once, and reports whether that worked. For a large request it starts a goroutine and
// reports true; awaitWritten has the result.
func (x *fastExchange) write(m message) bool {
	conn, wire := x.conn.conn, &m.buffer.headerMemory.request
	if len(*wire)+len(m.body) <= smallRequest {
		*wire = append(*wire, m.body...)
		_, err := conn.Write(*wire)
		return err == nil
	}
	block, body := *wire, m.body
	written := make(chan bool, 1)
	x.written = written
	go func() {
		_, err := conn.Write(block)
		if err == nil {
			_, err = conn.Write(body)
		}
		written <- err == nil
	}()
	return true
}

func (x *fastExchange) readHeaderBlock(h *headerMemory, request *http.Request) error {
	reader := x.conn.reader
	if h.readPlain(reader, &x.response) {
		x.sized = io.LimitedReader{R: reader, N: x.length}
		x.reusable = !h.answer.ConnectionClose()
		return nil
	}
	for {
		answer, err := http.ReadResponse(reader, request) //nolint:bodyclose // that would read to its end, which may never come
		if err != nil {
			return err
		}
		if answer.StatusCode/100 != 1 || answer.StatusCode == http.StatusSwitchingProtocols {
			x.copyHeaders(answer)
			x.reusable = !answer.Close && answer.StatusCode >= http.StatusOK
			if !x.empty {
				x.rest = answer.Body
			}
			return nil
		}
	}
}

// Read reads the body.
func (x *fastExchange) Read(p []byte) (int, error) {
	if x.rest == nil {
		n, err := x.sized.Read(p)
		if errors.Is(err, io.EOF) && x.sized.N > 0 {
			err = io.ErrUnexpectedEOF
		}
		return n, err
	}
	n, err := x.rest.Read(p)
	if errors.Is(err, io.EOF) {
		x.rest = nil
	}
	return n, err
}

// Close returns the connection to the pool if the exchange is complete, and otherwise closes it. After Close, nothing
// uses the request's buffer.
func (x *fastExchange) Close() error {
	c := x.conn
	if c == nil {
		return nil
	}
	x.conn = nil
	written := x.awaitWritten(c)
	uninterrupted := x.stopWatching()
	bodyRead := x.rest == nil && x.sized.N == 0
	if x.reusable && bodyRead && written && uninterrupted && !x.aborted {
		c.pool.giveBack(c)
	} else {
		c.close()
	}
	return nil
}

// awaitWritten reports whether the whole of a large request was written. A target that has answered early with a
// success gets longer to read the rest.
func (x *fastExchange) awaitWritten(c *fastConn) bool {
	if x.written == nil {
		return true
	}
	wait := earlyAnswerWait
	if x.status/100 == 2 {
		wait = bodyWait
	}
	select {
	case whole := <-x.written:
		return whole
	case <-time.After(wait):
	}
	c.interrupt()
	<-x.written
	return false
}
