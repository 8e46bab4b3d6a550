package httpsink

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"

	"reseek/config"
	"reseek/config/reach"
)

// The fast path makes a request's first try over HTTP/1.1 in the caller's goroutine, whereas net/http passes a request
// between three goroutines. Anything unusual takes the standard path, through net/http, so that both paths make the
// same requests and outcomes.

// idleCheckInterval is how often idle connections are checked. One that the target has closed does no harm meanwhile,
// because each is also checked before use.
const idleCheckInterval = 5 * time.Second

// fastPool has the fast path's connections to one origin.
type fastPool struct {
	manager *transportManager
	scheme  string
	host    string
	address string
	dial    func(ctx context.Context, network, address string) (net.Conn, error)
	tls     *tls.Config // nil for plain HTTP

	direct bool        // no proxy or setting rules the fast path out
	usable atomic.Bool // direct is set, and the target is known to speak HTTP/1.1

	mu        sync.Mutex
	idle      []*fastConn // the one used longest ago first
	idleTimer *time.Timer // nil while none is idle
}

// fastPoolFor returns the pool of t, or nil if the request is for another origin. A set of transports has one pool, for
// the origin of its first request.
func (tm *transportManager) fastPoolFor(t *transportSet, request *http.Request) *fastPool {
	pool := t.fast.Load()
	if pool == nil {
		t.fast.CompareAndSwap(nil, tm.newFastPool(t, request))
		pool = t.fast.Load()
	}
	if !pool.serves(request.URL) { // http.url_file has changed the origin, which gets a pool when t is replaced
		return nil
	}
	return pool
}

func (tm *transportManager) newFastPool(t *transportSet, request *http.Request) *fastPool {
	u := request.URL
	p := &fastPool{manager: tm, scheme: u.Scheme, host: u.Host, address: addressOf(u), dial: t.pooled.DialContext}
	proxy, err := tm.proxy(request)
	p.direct = canSeeClosed && !tm.standardOnly && tm.version() != config.HTTP2 && proxy == nil && err == nil && isPlainHost(u.Host)
	if u.Scheme == "https" {
		p.tls = t.fresh.Clone().TLSClientConfig
		p.tls.NextProtos = nil
		if p.tls.ServerName == "" {
			p.tls.ServerName = u.Hostname()
		}
	}
	p.usable.Store(p.direct && (p.tls == nil || tm.version() == config.HTTP1))
	return p
}

func (p *fastPool) serves(u *url.URL) bool { return u.Scheme == p.scheme && u.Host == p.host }

func addressOf(u *url.URL) string {
	port := u.Port()
	if port == "" {
		port = map[string]string{"http": "80", "https": "443"}[u.Scheme]
	}
	return net.JoinHostPort(u.Hostname(), port)
}

// isPlainHost reports whether net/http would write a host as it is.
func isPlainHost(host string) bool {
	return !strings.HasSuffix(host, ":") && !strings.ContainsFunc(host, func(r rune) bool { return r > unicode.MaxASCII || r == '%' })
}

// noteProtocol is called for each answer on the standard path. If TLS offered HTTP/2 and the target chose HTTP/1.1, it
// turns on the fast path.
func (t *transportSet) noteProtocol(request *http.Request, answer *http.Response) {
	pool := t.fast.Load()
	if pool != nil && pool.direct && answer.ProtoMajor == 1 && pool.serves(request.URL) {
		pool.usable.Store(true)
	}
}

// tryFast makes m's first try. tried is false if the request needs the standard path. Otherwise either r or failure is set.
func (c *client) tryFast(m message) (r *response, failure *fastFailure, tried bool) {
	ctx, set := m.request.Context(), c.transports.current()
	pool := c.transports.fastPoolFor(set, m.request)
	if pool == nil || !pool.usable.Load() || httptrace.ContextClientTrace(ctx) != nil {
		return nil, nil, false
	}
	if plain := m.buffer.writeHeaderBlock(m.request, len(m.body)); !plain {
		return nil, nil, false
	}
	conn, err := pool.takeConn(ctx, m.due)
	if err != nil {
		return nil, &fastFailure{err: err}, true
	}
	r, failure = conn.exchange(m)
	if failure == nil {
		set.noteAnswered()
		return r, nil, true
	}
	failure.certSuspected = set.mayHaveRefusedCert(m.request)
	if reach.TimedOut(failure.err) && ctx.Err() == nil {
		c.transports.connections.closeUnused(c.transports.timeout)
	}
	return nil, failure, true
}

// fastFailure is a try that got no status. Its flags mean what those of tryTrace do.
type fastFailure struct {
	err                                 error
	connected, answering, certSuspected bool
}

// takeConn returns the most recently used idle connection that is still sound, or else dials a new one.
func (p *fastPool) takeConn(ctx context.Context, due time.Time) (*fastConn, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for conn := p.takeIdle(); conn != nil; conn = p.takeIdle() {
		if conn.checkReusable() {
			return conn, nil
		}
		conn.close()
	}
	ctx, cancel := context.WithDeadline(ctx, due)
	defer cancel()
	raw, err := p.dial(ctx, "tcp", p.address)
	if err != nil {
		return nil, err
	}
	conn := newFastConn(p, raw)
	if p.tls == nil {
		return conn, nil
	}
	if err := conn.startTLS(ctx, p.tls); err != nil {
		conn.close()
		return nil, err
	}
	return conn, nil
}

func (p *fastPool) takeIdle() *fastConn {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.idle) - 1
	if last < 0 {
		return nil
	}
	conn := p.idle[last]
	p.idle[last] = nil
	p.idle = p.idle[:last]
	return conn
}

// giveBack keeps a connection for the next request, or closes it if the pool is full.
func (p *fastPool) giveBack(conn *fastConn) {
	conn.idleChecks = 0
	p.mu.Lock()
	hasRoom := len(p.idle) < p.manager.concurrency
	if hasRoom {
		p.idle = append(p.idle, conn)
		if p.idleTimer == nil {
			p.idleTimer = time.AfterFunc(idleCheckInterval, p.closeStale)
		}
	}
	p.mu.Unlock()
	if !hasRoom {
		conn.closeIdle()
	}
}

// closeStale closes the connections that the target has closed, or that have been idle too long.
func (p *fastPool) closeStale() {
	p.closeIdleIf(func(conn *fastConn) bool {
		conn.idleChecks++
		if conn.idleChecks > int(idleTimeout/idleCheckInterval) {
			return true
		}
		return !conn.checkReusable()
	})
}

func (p *fastPool) closeIdle() {
	p.closeIdleIf(func(*fastConn) bool { return true })
}

func (p *fastPool) closeIdleIf(unwanted func(*fastConn) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = slices.DeleteFunc(p.idle, func(conn *fastConn) bool {
		closes := unwanted(conn)
		if closes {
			conn.closeIdle()
		}
		return closes
	})
	switch {
	case len(p.idle) > 0:
		p.idleTimer.Reset(idleCheckInterval)
	case p.idleTimer != nil:
		p.idleTimer.Stop()
		p.idleTimer = nil
	}
}
