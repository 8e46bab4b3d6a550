package audit

import (
	"fmt"

	"reseek/test/internal/record"
)

// checkOrder sorts the records into the queues that must each stay in order, and checks them.
func checkOrder(histories []*history, ordering string) []string {
	type name struct {
		partition        record.Partition
		destination, key string
	}
	queues := map[name][]*history{}
	for _, h := range histories {
		n := name{partition: h.ID.Partition, destination: h.destination}
		switch {
		case ordering == "partition":
		case ordering == "none", h.Key == nil:
			continue
		default:
			n.key = string(h.Key)
		}
		queues[n] = append(queues[n], h)
	}

	var violations []string
	for _, queue := range queues {
		violations = append(violations, checkFirstSends(queue)...)
		violations = append(violations, checkLastSend(queue)...)
	}
	return violations
}

// checkFirstSends requires that a record is first sent only after the earlier ones are finished.
func checkFirstSends(queue []*history) (violations []string) {
	var slowest *history // of the earlier records, the last to finish
	for _, h := range queue {
		if slowest != nil && !h.firstSent.IsZero() && (slowest.finished.IsZero() || h.firstSent.Before(slowest.finished)) {
			violations = append(violations, fmt.Sprintf("%s was sent before %s was finished", h.ID, slowest.ID))
		}
		if h.finished.IsZero() && (h.dropped || h.lost) {
			continue // Nothing shows when it ended; checkLastSend still covers it.
		}
		if slowest == nil || h.finished.IsZero() || (!slowest.finished.IsZero() && h.finished.After(slowest.finished)) {
			slowest = h
		}
	}
	return violations
}

// checkLastSend requires that the newest record is sent last, once the repeats after a crash are over.
func checkLastSend(queue []*history) []string {
	var newest, last *history
	for _, h := range queue {
		if h.firstSent.IsZero() {
			continue
		}
		newest = h
		if last == nil || !h.lastSent.Before(last.lastSent) {
			last = h
		}
	}
	if last == newest || newest.pending || newest.lost {
		return nil
	}
	return []string{fmt.Sprintf("%s was sent last, after the newer %s", last.ID, newest.ID)}
}
