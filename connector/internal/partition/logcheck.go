package partition

import (
	"time"

	"reseek/dlq"
)

// leastRecreation is less than the time it takes to delete a topic, create it again and fill it. On brokers where a fetch
// names its topic and not the topic's ID, a recreation fails a fetch that is under way. But a reader that has made no fetch
// for this long would notice nothing, and must check.
const leastRecreation = 100 * time.Millisecond

// findCut compares the log with the trail of what was read from it. It is called after
// a fetch and before its records are believed, since the broker may have been restored.
func (r *reader) findCut(trail dlq.Trail) (*dlq.Cut, error) {
	return trail.FindCut(r.source.Log(r.reading, r.partition, r.topicID))
}

// mayBeCut reports whether a connection has been made since the reader last found the log intact. If not, no broker has
// restarted, and the fetch that findCut costs can be saved.
func (o *Owner) mayBeCut() bool { return o.opts.Cluster.Connections() != o.intactAt.Load() }
