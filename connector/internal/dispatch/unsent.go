package dispatch

import (
	"slices"

	"reseek/connector/sink"
)

// This file takes back the records of a request that must wait for others.

// partitionsRemoved reports whether all of req's partitions have been removed from the instance.
func (req *Request) partitionsRemoved() bool {
	return req.Partition.IsRemoved() && !slices.ContainsFunc(req.mixed, func(s *stream) bool { return !s.Partition().IsRemoved() })
}

func letsKeyGoOn(outcome *sink.Outcome) bool {
	return outcome.Result == sink.Delivered || outcome.Result == sink.Filtered
}

// requeueFollowers puts a follower back in its key's queue if a record ahead of it in req was not accepted. With nil
// outcomes, none was accepted. It returns, for each order key, the index of its first record that was not accepted.
func (req *Request) requeueFollowers(outcomes []sink.Outcome) (stoppedAt map[int]int) {
	for i := range req.Items {
		item := &req.Items[i]
		if item.OrderKey == 0 || item.Handle.Partition().IsRemoved() {
			continue
		}
		_, stopped := stoppedAt[item.OrderKey]
		switch {
		case stopped:
			item.Requeue()
		case outcomes != nil && letsKeyGoOn(&outcomes[i]):
		case stoppedAt == nil:
			stoppedAt = map[int]int{item.OrderKey: i}
		default:
			stoppedAt[item.OrderKey] = i
		}
	}
	return stoppedAt
}

// needsOutcome reports whether an item is still in flight, given what requeueFollowers returned.
func (req *Request) needsOutcome(i int, stoppedAt map[int]int) bool {
	at, stopped := stoppedAt[req.Items[i].OrderKey]
	requeued := stopped && i > at
	return !requeued && !req.Items[i].Handle.Partition().IsRemoved()
}

// limitUnsent makes the next batches smaller for records that this batch was too large for. Those are the followers in a
// batch that is being split, and the records that a sink left out though nothing failed. The latter would otherwise be put in
// a batch and left out again and again.
func (req *Request) limitUnsent(outcomes []sink.Outcome, sum summary) {
	mostlyLeftOut := sum.notSent > len(outcomes)/2 && sum.accepted+sum.notSent == len(outcomes)
	for i := range outcomes {
		switch item, o := &req.Items[i], &outcomes[i]; {
		case o.Result == sink.NotSent && mostlyLeftOut:
			item.LimitBatch(max(len(outcomes)/2, 2*sum.accepted))
		case item.OrderKey != 0 && o.Shared > 1 && splitsAtOnce(o):
			item.LimitBatch((o.Shared + 1) / 2)
		}
	}
}
