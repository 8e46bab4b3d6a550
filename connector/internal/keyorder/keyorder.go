// Package keyorder helps a sink to keep a key's records in order within one batch.
package keyorder

import "reseek/connector/sink"

// NotSent is the outcome of a record that must wait for an earlier one.
var NotSent = sink.Outcome{Result: sink.NotSent, Cause: "not sent: an earlier record of its batch goes first"}

// Stopped holds the order keys that have a record which was not sent. No later record of such a key may be sent. The
// zero value is empty.
type Stopped struct{ keys map[int]bool }

// Add notes that d was not sent, which stops the later records of its key.
func (s *Stopped) Add(d sink.Delivery) {
	if d.OrderKey == 0 {
		return
	}
	if s.keys == nil {
		s.keys = map[int]bool{}
	}
	s.keys[d.OrderKey] = true
}

// Has reports whether an earlier record of d's key was added.
func (s *Stopped) Has(d sink.Delivery) bool { return s.keys[d.OrderKey] }

// Routes remembers where each order key's records go, such as into which request. Records stay in order only if they
// take the same route, so one that needs another route waits for the next batch. The zero value is empty.
type Routes[Route comparable] struct{ first map[int]Route }

// Take assigns route to d's key, unless the key has a route already. It reports whether the key's route is the given one.
func (r *Routes[Route]) Take(d sink.Delivery, route Route) bool {
	if d.OrderKey == 0 {
		return true
	}
	if taken, has := r.first[d.OrderKey]; has {
		return taken == route
	}
	if r.first == nil {
		r.first = map[int]Route{}
	}
	r.first[d.OrderKey] = route
	return true
}
