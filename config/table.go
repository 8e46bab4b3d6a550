package config

import (
	"crypto/sha256"
	"maps"
	"slices"
	"time"
)

// Table is destinations.file as it stood at one moment. It never changes, and is safe for concurrent use.
type Table struct {
	rows       map[string]*row
	hosts      int
	usesOwn    bool // some record could go to the connector's own target
	hasDefault bool // on_unknown is default
}

// row is one destination's entry. It never changes, except that its secrets are reloaded from their files. A new Table
// shares the unedited rows of the one before.
type row struct {
	route       Route
	http        *RowHTTP // nil if it sets only limits
	files       []*secretFile
	fingerprint [sha256.Size]byte // a digest of what was typed, to notice an edit
}

// Route is what a connector needs to know about a destination, whatever its sink. It is for reseek's own use.
type Route struct {
	Unknown bool // the table lacks it, and on_unknown is wait or reject
	// Host is the scheme, host and port of the row's URL, or empty if the destination uses the connector's URL. A failed
	// connection to a Host concerns every destination that has it.
	Host        string
	Concurrency int           // its row's, or 0
	RateLimit   float64       // its row's, or 0
	Timeout     time.Duration // its row's, or 0
	Revision    uint64        // changes whenever its row does, or a file that the row names; 0 if it has none
}

// RowHTTP is the connector's HTTP settings with a row's settings laid over them. It must not be changed. It is for
// reseek's own use.
type RowHTTP struct {
	HTTP
	OwnURL   bool
	OwnLogin bool // the login, including Access.OAuth2, is the row's and not the connector's
	OwnTLS   bool // the row has a tls section
}

func newTable(rows map[string]*row, onUnknown UnknownAction) *Table {
	t := &Table{rows: rows, hasDefault: onUnknown == UnknownDefault}
	hosts := map[string]bool{}
	if t.hasDefault {
		hosts[""] = true
	}
	for _, r := range rows {
		hosts[r.route.Host] = true
	}
	t.hosts = max(len(hosts), 1)
	t.usesOwn = hosts[""]
	return t
}

// Route looks a destination up. On a nil Table, every destination has the zero Route. It is for reseek's own use.
func (t *Table) Route(name string) Route {
	if t == nil {
		return Route{}
	}
	if r := t.rows[name]; r != nil {
		return r.route
	}
	return Route{Unknown: !t.hasDefault}
}

// HTTP returns a destination's settings, or nil if it has none of its own. Later tables return the same pointer until
// its row is edited. It is for reseek's own use.
func (t *Table) HTTP(name string) *RowHTTP {
	if t == nil || t.rows[name] == nil {
		return nil
	}
	return t.rows[name].http
}

// Hosts returns how many distinct Hosts the routes can have, and at least 1. It is for reseek's own use.
func (t *Table) Hosts() int {
	if t == nil {
		return 1
	}
	return t.hosts
}

// UsesConnectorTarget reports whether any record could go to the connector's own URL or topic. It is for reseek's own use.
func (t *Table) UsesConnectorTarget() bool { return t == nil || t.usesOwn }

// Len returns the number of rows.
func (t *Table) Len() int {
	if t == nil {
		return 0
	}
	return len(t.rows)
}

// Names returns the names of the rows, sorted.
func (t *Table) Names() []string {
	if t == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(t.rows))
}
