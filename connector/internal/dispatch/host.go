package dispatch

import (
	"reseek/config"
	"reseek/connector/internal/health"
	"reseek/connector/sink"
)

// Routes is the table of destinations. A nil *config.Table stands for none.
type Routes interface {
	Route(name string) config.Route
	Hosts() int
}

// host is shared by the destinations with one config.Route.Host.
type host struct {
	*health.Host
	name         string
	destinations int
}

// SetRoutes takes a new table. A destination whose row has changed starts afresh, and the others are not affected.
func (d *Dispatcher) SetRoutes(routes Routes) {
	d.routes = routes
	for _, to := range d.destinations {
		if to.name != "" && routes.Route(to.name) != to.route {
			to.leaveHost()
			to.clearHealth()
			to.failure = failure{}
			to.setRoute()
			d.enqueue(to)
		}
	}
}

func (to *destination) setRoute() {
	d := to.dispatcher
	if to.name == "" {
		return
	}
	to.route = d.routes.Route(to.name)
	if to.route.Unknown {
		return
	}
	to.host = d.hosts[to.route.Host]
	if to.host == nil {
		to.host = &host{Host: health.NewHost(&d.thresholds.Health), name: to.route.Host}
		d.hosts[to.host.name] = to.host
	}
	to.host.destinations++
}

func (to *destination) leaveHost() {
	if to.host == nil {
		return
	}
	to.host.destinations--
	if to.host.destinations == 0 {
		delete(to.dispatcher.hosts, to.host.name)
	}
	to.host = nil
}

// waitsForHost reports whether the destination gets only its host's probes. While the host still answers, a destination that
// has not failed is tried as usual, since it may be only the others that are down.
func (to *destination) waitsForHost() bool {
	return to.host != nil && to.host.Probing() && (to.host.Unreachable() || to.failure.since != 0)
}

// noteWorking says that the destination has accepted or rejected a record.
func (to *destination) noteWorking() {
	to.failure = failure{}
	if to.host != nil {
		to.host.NoteWorking()
	}
}

// noteFailure tells the destination's host of a failure, and reports whether the host then looks down.
func (to *destination) noteFailure(outcome *sink.Outcome, newEvidence bool) (hostLooksDown bool) {
	d, h := to.dispatcher, to.host
	if h == nil {
		return false
	}
	if to.failure.since == 0 {
		to.failure = failure{since: d.now, hostSuccesses: h.Successes()}
	}
	to.failure.cause = outcome.Cause
	lookedDown := h.LooksDown()
	h.Failed(d.now, to.name, outcome, newEvidence && to.failure.hostSuccesses == h.Successes())
	if h.LooksDown() && !lookedDown {
		for _, name := range h.Failing() { // their failures were the start of the host's outage
			if other := d.byName[name]; other != nil && other.health != nil {
				other.health.NoteWiderOutage()
				other.health.reassessFailures()
			}
		}
	}
	return h.LooksDown()
}

// HostsDown returns the outage of each host that is down, by its name in config.Route.
func (d *Dispatcher) HostsDown() map[string]health.Outage {
	down := map[string]health.Outage{}
	for name, h := range d.hosts {
		if h.Down() {
			down[name] = h.Outage()
		}
	}
	return down
}

// Outage describes the outage that keeps the instance from sending, or returns false. With destinations, there is one only if
// every host is down. Without them, Cause is that of the last failure since a success, even if there is no outage.
func (d *Dispatcher) Outage() (health.Outage, bool) {
	if d.soleDestination != nil {
		return d.soleDestination.health.Outage()
	}
	if len(d.hosts) == 0 || len(d.hosts) < d.routes.Hosts() {
		return health.Outage{}, false
	}
	var last *host
	for _, h := range d.hosts {
		if !h.Down() {
			return health.Outage{}, false
		}
		if last == nil || h.Outage().Since > last.Outage().Since {
			last = h
		}
	}
	return last.Outage(), true
}
