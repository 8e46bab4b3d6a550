package httpsink

import (
	"context"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"

	"reseek/config/reach"
)

// tryTrace records how far a try got. That tells whether the target can have seen the record. net/http's errors do not
// tell, since most of them have no type.
type tryTrace struct {
	hooks         httptrace.ClientTrace
	header        http.Header // the request's real header; see noHeader
	buffer        *buffer
	conn          net.Conn    // of the current try, once connected
	certSuspected bool        // the target may have refused the client certificate
	retried       bool        // the current try is the second, because the first one's connection broke
	connected     atomic.Bool // the current try got a connection
	answering     atomic.Bool // the first byte of a response came
}

type tryTraceKey struct{}

func newTryTrace(m message) *tryTrace { return &tryTrace{header: m.request.Header, buffer: m.buffer} }

// attach returns a context in which net/http tells p how far the request gets.
func (p *tryTrace) attach(ctx context.Context) context.Context {
	p.hooks.WroteRequest = func(httptrace.WroteRequestInfo) { p.buffer.writes.Add(1) }
	p.hooks.GotConn = func(got httptrace.GotConnInfo) {
		p.conn = got.Conn
		p.connected.Store(true)
	}
	p.hooks.GotFirstResponseByte = func() { p.answering.Store(true) }
	return context.WithValue(httptrace.WithClientTrace(ctx, &p.hooks), tryTraceKey{}, p)
}

func tryTraceOf(ctx context.Context) *tryTrace {
	p, _ := ctx.Value(tryTraceKey{}).(*tryTrace)
	return p
}

// reached reports whether the try that ended in err had a working connection.
func (p *tryTrace) reached(err error) bool {
	return p.connected.Load() && reach.Alert(err) == nil && !reach.NeedsRenegotiation(err)
}

// brokeBeforeAnswer reports whether err ended a working connection before any byte of an answer came.
func (p *tryTrace) brokeBeforeAnswer(err error) bool { return p.reached(err) && !p.answering.Load() }
