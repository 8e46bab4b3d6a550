package httpsink

import (
	"context"
	"sync"
	"time"

	"reseek/config"
	"reseek/connector/internal/unlisted"
	"reseek/connector/sink"
)

const (
	// rowIdleTimeout is how long a row that sends nothing keeps its token and its memory.
	rowIdleTimeout = 10 * time.Minute
	evictInterval  = time.Second
)

// rowEndpoints has an endpoint for each row of the table that has lately been used.
type rowEndpoints struct {
	settings   *config.Connector
	connector  *endpoint // nil if it has no URL
	classifier *classifier
	pools      *pools
	stop       context.CancelFunc
	evicting   sync.WaitGroup

	mu     sync.Mutex
	byName map[string]*rowEndpoint
}

type rowEndpoint struct {
	*endpoint
	row  *config.RowHTTP
	pool *pool // nil if it uses the connector's connections

	users    int // one for each delivery in flight, and one while byName lists this endpoint
	lastUsed time.Time
}

func newRowEndpoints(settings *config.Connector, connector *endpoint, classifier *classifier) *rowEndpoints {
	ctx, stop := context.WithCancel(context.Background())
	rs := &rowEndpoints{
		settings: settings, connector: connector, classifier: classifier, pools: newPools(settings.Concurrency), stop: stop,
		byName: map[string]*rowEndpoint{},
	}
	rs.evicting.Go(func() { rs.evictUnusedUntil(ctx) })
	return rs
}

// acquire returns a destination's endpoint, and a function to call after using it. If the destination has no usable
// endpoint, e is nil, and refusal is the outcome for its records.
func (rs *rowEndpoints) acquire(name string) (e *endpoint, release func(), refusal sink.Outcome) {
	var replaced *rowEndpoint
	// This runs after the unlock. By then the new endpoint uses any pool that the two share, so the pool stays open.
	defer func() { rs.release(replaced) }()
	rs.mu.Lock()
	defer rs.mu.Unlock()
	// Read under the lock, so that an older table never replaces the endpoint of a newer one.
	table := rs.settings.Destinations.Table()
	route, row := table.Route(name), table.HTTP(name)
	switch {
	case route.Unknown:
		return nil, nil, unlisted.Outcome(rs.settings.Destinations.OnUnknown)
	case row == nil:
		return rs.connector, func() {}, sink.Outcome{}
	}
	r := rs.byName[name]
	if r == nil || r.row != row {
		built, err := rs.build(row, route.Host)
		if err != nil {
			return nil, nil, unreachable(sink.DestinationScope, err.Error())
		}
		replaced = r
		r = built
		rs.byName[name] = r
	}
	r.users++
	r.lastUsed = time.Now()
	return r.endpoint, func() { rs.finishDelivery(r) }, sink.Outcome{}
}

// build makes the endpoint of a row. The caller holds rs.mu.
func (rs *rowEndpoints) build(row *config.RowHTTP, host string) (*rowEndpoint, error) {
	settings := *rs.settings
	settings.HTTP = row.HTTP
	r := &rowEndpoint{row: row, users: 1}

	client := newClient(&row.HTTP, nil, nil)
	if row.OwnLogin {
		client.login = newLogin(&row.HTTP)
		client.tokenScope = sink.DestinationScope
	} else {
		client.login = rs.connector.client.login
	}
	// A TLS failure is then this destination's alone: another row on the same host may have the right certificates.
	if row.OwnTLS || row.OwnURL {
		client.tlsScope = sink.DestinationScope
	}
	var err error
	r.endpoint, err = newEndpoint(&settings, client, rs.classifier)
	if err != nil {
		return nil, err
	}

	key := poolKey{host: host, timeout: row.Timeout}
	if row.OwnTLS {
		key.ownTLS = row
	}
	if key == (poolKey{timeout: rs.settings.HTTP.Timeout}) {
		client.transports = rs.connector.client.transports
	} else {
		r.pool = rs.pools.acquire(key, &settings)
		client.transports = r.pool.transports
	}
	return r, nil
}

func (rs *rowEndpoints) finishDelivery(r *rowEndpoint) {
	if r.pool != nil {
		rs.pools.noteUse(r.pool)
	}
	rs.release(r)
}

// release ends one use of r, which may be nil. Only the last use closes r's pool and login, so no request in flight is broken.
func (rs *rowEndpoints) release(r *rowEndpoint) {
	if r == nil {
		return
	}
	rs.mu.Lock()
	r.users--
	unused := r.users == 0
	rs.mu.Unlock()
	if !unused {
		return
	}
	if r.pool != nil {
		rs.pools.release(r.pool)
	}
	if r.row.OwnLogin && r.client.login != nil {
		r.client.login.Close()
	}
}

func (rs *rowEndpoints) evictUnusedUntil(ctx context.Context) {
	ticker := time.NewTicker(evictInterval)
	defer ticker.Stop()
	var seen *config.Table
	var lastEviction time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticker.C:
			table := rs.settings.Destinations.Table()
			if table != seen || now.Sub(lastEviction) > rowIdleTimeout/10 {
				seen, lastEviction = table, now
				rs.evictUnused(now.Add(-rowIdleTimeout))
			}
		}
	}
}

// evictUnused removes the endpoints whose rows have changed or gone, and those last used before the given time.
func (rs *rowEndpoints) evictUnused(before time.Time) {
	var evicted []*rowEndpoint
	rs.mu.Lock()
	table := rs.settings.Destinations.Table()
	for name, r := range rs.byName {
		if r.row != table.HTTP(name) || r.lastUsed.Before(before) {
			delete(rs.byName, name)
			evicted = append(evicted, r)
		}
	}
	rs.mu.Unlock()
	for _, r := range evicted {
		rs.release(r)
	}
}

func (rs *rowEndpoints) close() {
	rs.stop()
	rs.evicting.Wait()
	rs.evictUnused(time.Now().Add(time.Hour))
}
