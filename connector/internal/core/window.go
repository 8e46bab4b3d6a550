package core

import "slices"

// window holds the entries that the commit may not pass yet, in offset order.
//
// Invariant: every record below the first of them is finished, or Kafka has
// acknowledged its reference. A crash can repeat a record but cannot skip one.
type window struct {
	entries       []*entry // the first is not committable; later ones may be
	uncommittable int
}

func (w *window) add(e *entry) {
	w.entries = append(w.entries, e)
	w.uncommittable++
}

// markCommittable lets the commit pass e.
func (w *window) markCommittable(e *entry) {
	if e.committable {
		return
	}
	e.committable = true
	w.uncommittable--
	for len(w.entries) > 0 && w.entries[0].committable {
		w.entries[0], w.entries = nil, w.entries[1:]
	}
	// One slow record must not keep the entries of all later records in memory.
	if len(w.entries) > 2*w.uncommittable+64 {
		w.entries = slices.DeleteFunc(w.entries, func(e *entry) bool { return e.committable })
	}
}

// unreferenced returns the entries up to an offset that hold the commit back and could be given a reference.
func (w *window) unreferenced(through int64) []*entry {
	var found []*entry
	for _, e := range w.entries {
		if e.offset > through {
			break
		}
		if !e.committable && !e.hasReference && e.missing == 0 && e.phase != finished {
			found = append(found, e)
		}
	}
	return found
}
