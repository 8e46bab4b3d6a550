package kafkasink

import (
	"errors"

	"reseek/connector/internal/keyorder"
	"reseek/connector/sink"
)

// With in_order, a key's records are written together only if they go to one partition, whose queue keeps their order.

// errNotSent is the err of a write that was kept back for an earlier one of its key.
var errNotSent = errors.New("an earlier record of its key goes first")

// keyChains links each write to the next of its key. Its zero value is empty.
type keyChains struct {
	stopped keyorder.Stopped
	routes  keyorder.Routes[targetPartition]
	last    map[int]*write
}

// add links w to the previous write of its key. If w must wait for another batch, it gets errNotSent instead.
func (c *keyChains) add(d sink.Delivery, w *write) {
	if d.OrderKey == 0 {
		return
	}
	if c.stopped.Has(d) {
		w.err = errNotSent
	}
	if w.err == nil {
		if samePartition := c.routes.Take(d, w.targetPartition()); !samePartition {
			w.err = errNotSent
		}
	}
	if w.err != nil {
		c.stopped.Add(d)
		return
	}
	if c.last == nil {
		c.last = map[int]*write{}
	}
	if before := c.last[d.OrderKey]; before != nil {
		before.nextOfKey = w
	}
	c.last[d.OrderKey] = w
}

// keepBackRestOfKey marks the later records of w's key as not sent, because w will not join its queue at once.
func (w *write) keepBackRestOfKey() {
	for next := w.nextOfKey; next != nil; next = next.nextOfKey {
		next.err = errNotSent
	}
	w.nextOfKey = nil
}
