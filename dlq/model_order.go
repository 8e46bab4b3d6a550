package dlq

import "cmp"

// QueuePosition is where a reference stands among the references of its key. It is for reseek's own use.
type QueuePosition struct {
	Offset int64 // the record's own
	Place  int64 // as in [Reference]
	Opened Time  // as in [Reference]
}

// QueuePosition returns the position of r, which refers to the record at offset. It is for reseek's own use.
func (r *Reference) QueuePosition(offset int64) QueuePosition {
	return QueuePosition{Offset: offset, Place: r.Place, Opened: r.Opened}
}

// Compare returns a negative number if the record at p is sent before the record at other, and a positive number if after.
//
// Records are sent in the order of their offsets. A redriven or replayed record has a Place, and is sent just before
// the record at that offset. Records with the same Place are sent in the order in which their references were opened.
func (p QueuePosition) Compare(other QueuePosition) int {
	if order := cmp.Compare(p.queuedAt(), other.queuedAt()); order != 0 {
		return order
	}
	return cmp.Or(
		cmp.Compare(max(other.Place, 0), max(p.Place, 0)), // a record with a Place goes first
		cmp.Compare(p.Opened, other.Opened),
		cmp.Compare(p.Offset, other.Offset),
	)
}

func (p QueuePosition) queuedAt() int64 {
	if p.Place > 0 {
		return p.Place
	}
	return p.Offset
}
