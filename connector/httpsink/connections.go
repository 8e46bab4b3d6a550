package httpsink

import (
	"context"
	"crypto/tls"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// connections tracks when bytes last passed on each open connection, so that silent ones can be closed. net/http does
// not report that, and can only close all of its idle connections at once.
type connections struct {
	dialer net.Dialer
	began  time.Time
	total  *atomic.Int64 // counts the open connections; several trackers may share the counter

	mu   sync.Mutex
	open map[*watchedConn]struct{}
}

type watchedConn struct {
	net.Conn
	owner               *connections
	lastRead, lastWrite atomic.Int64 // as told by connections.clock
}

func newConnections(dialTimeout time.Duration, total *atomic.Int64) *connections {
	if total == nil {
		total = new(atomic.Int64)
	}
	return &connections{total: total, dialer: net.Dialer{Timeout: dialTimeout}, began: time.Now(), open: map[*watchedConn]struct{}{}}
}

// clock returns the nanoseconds since cs was made: a monotonic time that fits an atomic integer.
func (cs *connections) clock() int64 { return int64(time.Since(cs.began)) }

func (cs *connections) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := cs.dialer.DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	watched := &watchedConn{Conn: conn, owner: cs}
	watched.lastRead.Store(cs.clock())
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.open[watched] = struct{}{}
	cs.total.Add(1)
	return watched, nil
}

// remove stops tracking c, and may be called twice for it. The caller holds cs.mu.
func (cs *connections) remove(c *watchedConn) {
	if _, open := cs.open[c]; open {
		delete(cs.open, c)
		cs.total.Add(-1)
	}
}

// closeUnused closes the connections on which nothing has passed for a whole time-out, since no request can still be
// waiting on those. A request that picks such a connection at this very moment is sent again on a new one.
func (cs *connections) closeUnused(timeout time.Duration) {
	since := cs.clock() - int64(timeout)
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for c := range cs.open {
		if max(c.lastRead.Load(), c.lastWrite.Load()) <= since {
			cs.remove(c)
			_ = c.Conn.Close()
		}
	}
}

// silentFor reports whether nothing has arrived on conn for the given period. conn may be wrapped in TLS.
func (cs *connections) silentFor(conn net.Conn, period time.Duration) bool {
	switch c := conn.(type) {
	case *tls.Conn:
		return cs.silentFor(c.NetConn(), period)
	case *watchedConn:
		return c.lastRead.Load() <= cs.clock()-int64(period)
	default:
		return false
	}
}

func (c *watchedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.lastRead.Store(c.owner.clock())
	}
	return n, err
}

func (c *watchedConn) Write(p []byte) (int, error) {
	c.lastWrite.Store(c.owner.clock())
	return c.Conn.Write(p)
}

func (c *watchedConn) Close() error {
	c.owner.mu.Lock()
	c.owner.remove(c)
	c.owner.mu.Unlock()
	return c.Conn.Close()
}
