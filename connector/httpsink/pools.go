package httpsink

import (
	"container/list"
	"sync"
	"sync/atomic"
	"time"

	"reseek/config"
)

// maxIdleConnections is for all rows together.
const maxIdleConnections = 2048

// pools lets the rows of a table share connections where they can, and limits how many stay open.
type pools struct {
	open  atomic.Int64 // connections, in use or idle
	limit int64

	mu     sync.Mutex
	byKey  map[poolKey]*pool
	recent list.List // of the pools that may have idle connections, the one used longest ago first
}

// poolKey is equal for rows that may share connections.
type poolKey struct {
	host string // empty for rows that use the connector's URL, and so may inherit its client certificate
	// A time-out closes every connection that has been silent for that long. That would break a request of a row with a
	// longer time-out.
	timeout time.Duration
	// A connection is authenticated by the certificate that it was made with, so a row with its own TLS settings shares
	// no connection.
	ownTLS *config.RowHTTP
}

type pool struct {
	key        poolKey
	transports *transportManager
	rows       int           // how many rows use it
	place      *list.Element // in recent, or nil
}

func newPools(concurrency int) *pools {
	return &pools{limit: int64(maxIdleConnections + concurrency), byKey: map[poolKey]*pool{}}
}

// acquire returns the pool for key, which is made from settings if it is new. The caller gives it back with release.
func (ps *pools) acquire(key poolKey, settings *config.Connector) *pool {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	p := ps.byKey[key]
	if p == nil {
		p = &pool{key: key, transports: newTransportManager(settings, &ps.open)}
		ps.byKey[key] = p
	}
	p.rows++
	return p
}

func (ps *pools) release(p *pool) {
	ps.mu.Lock()
	p.rows--
	unused := p.rows == 0
	if unused {
		delete(ps.byKey, p.key)
		ps.unlist(p)
	}
	ps.mu.Unlock()
	if unused {
		p.transports.close()
	}
}

// noteUse is called after each delivery. If too many connections are open, it closes the idle ones of the least
// recently used pools.
func (ps *pools) noteUse(p *pool) {
	ps.mu.Lock()
	if p.place == nil {
		p.place = ps.recent.PushBack(p)
	} else {
		ps.recent.MoveToBack(p.place)
	}
	ps.mu.Unlock()
	for ps.open.Load() > ps.limit {
		oldest := ps.takeOldest()
		if oldest == nil {
			return
		}
		oldest.transports.closeIdle()
	}
}

func (ps *pools) takeOldest() *pool {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if ps.recent.Len() == 0 {
		return nil
	}
	oldest, _ := ps.recent.Front().Value.(*pool)
	ps.unlist(oldest)
	return oldest
}

func (ps *pools) unlist(p *pool) {
	if p.place != nil {
		ps.recent.Remove(p.place)
		p.place = nil
	}
}
