package operate

import (
	"slices"

	"reseek/config"
	"reseek/dlq"
)

// compareQueued orders the references of one partition as its owner queues them.
func compareQueued(a, b Reference) int {
	return a.QueuePosition(a.ID.Offset).Compare(b.QueuePosition(b.ID.Offset))
}

// queueID names a queue within a partition. Order holds only among the records of one destination.
type queueID struct {
	destination string
	key         uint64
}

// queueOf returns the zero value for a record that waits for no other.
func queueOf(r *dlq.Reference, ordering config.Ordering) queueID {
	switch {
	case ordering == config.OrderPartition:
		return queueID{destination: r.Destination, key: 1}
	case ordering == config.OrderNone, r.KeyHash == 0:
		return queueID{}
	}
	return queueID{destination: r.Destination, key: r.KeyHash}
}

// placeInQueues sorts some references of one partition into the order of their queues, and sets their
// Head and Blocks. It passes once over the partition's other references, and does not sort those.
func (s *referenceSnapshot) placeInQueues(refs []Reference, ordering config.Ordering) {
	slices.SortFunc(refs, compareQueued)
	type queue struct {
		head    Reference
		members []*Reference
	}
	queues := map[queueID]*queue{}
	for i, r := range refs {
		if id := queueOf(r.Reference, ordering); id != (queueID{}) {
			if queues[id] == nil {
				queues[id] = &queue{head: r}
			}
			queues[id].members = append(queues[id].members, &refs[i])
		}
	}
	if len(queues) == 0 {
		return
	}
	source := refs[0].ID.Partition
	for offset, ref := range s.openIn(source) {
		q := queues[queueOf(ref, ordering)]
		if q == nil {
			continue
		}
		other := Reference{Reference: ref, ID: source.At(offset)}
		// other is counted for the member just ahead of it. The last loop adds that count to the earlier members too.
		ahead, _ := slices.BinarySearchFunc(q.members, other, func(m *Reference, other Reference) int { return compareQueued(*m, other) })
		if ahead > 0 {
			q.members[ahead-1].Blocks++
		} else if compareQueued(other, q.head) < 0 {
			q.head = other
		}
	}
	for _, q := range queues {
		behind := 0
		for _, member := range slices.Backward(q.members) {
			behind += member.Blocks
			member.Head, member.Blocks = q.head.ID.Offset, behind
		}
	}
}

// waitingBehind returns the first few references that wait behind r, in order.
func (s *referenceSnapshot) waitingBehind(r Reference, most int, ordering config.Ordering) []Reference {
	if r.Blocks == 0 {
		return nil
	}
	first := smallestItems[Reference]{limit: most, compare: compareQueued}
	for other := range s.candidates(r.ID.Partition, &Filter{}) {
		if queueOf(other.Reference, ordering) == queueOf(r.Reference, ordering) && compareQueued(other, r) > 0 && first.wants(other) {
			first.add(other)
		}
	}
	s.placeInQueues(first.items, ordering)
	return first.items
}
