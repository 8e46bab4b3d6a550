// Package sink is the contract between a connector and the code that talks to its target.
package sink

import (
	"context"
	"time"

	"reseek/config"
	"reseek/dlq"
)

// Sink delivers records to a target. It is called from many goroutines at once.
type Sink interface {
	// Deliver makes one try at batch, and returns an outcome for each item, in order. The records are of one partition
	// and one destination, and no two of them must stay in order, unless the sink is a [BatchTaker]. Deliver returns
	// promptly once ctx ends, and never changes a record.
	Deliver(ctx context.Context, batch []Delivery) []Outcome
}

// BatchTaker is a sink that opts in to the batches that the settings in_order and mix_partitions allow. A sink that
// wraps another should return [BatchesOf] the wrapped sink from Takes.
type BatchTaker interface {
	Sink
	Takes() Batches
}

// Batches says what a sink can take in one call of Deliver.
type Batches struct {
	// InOrder allows several records with one [Delivery.OrderKey]. The sink applies those in the batch's order.
	// Once one of them is neither Delivered nor Filtered, it applies none of the rest, and calls them NotSent.
	InOrder bool
	// MixedPartitions allows records of several partitions of one topic.
	MixedPartitions bool
}

// BatchesOf returns what s has opted in to.
func BatchesOf(s Sink) Batches {
	if taker, ok := s.(BatchTaker); ok {
		return taker.Takes()
	}
	return Batches{}
}

// Delivery is one try at one record.
type Delivery struct {
	Record         *dlq.Record // as it is to be sent
	Attempt        int         // one more than the attempts that have counted so far
	IdempotencyKey string
	// Unmapped is the record after decoding and before mapping, or nil if there is no mapping.
	// Templates read it, so that a mapping need not keep the fields that they use.
	Unmapped *dlq.Record
	// Reopened says that an operator edited, redrove or replayed the record.
	Reopened bool
	// Destination is the name that destinations.by gives the record, or empty if that is not set.
	Destination string
	// OrderKey is equal for the records of a batch that must stay in order. It is 0 for a record that has no such constraint.
	OrderKey int
}

// Outcome is what became of a Delivery.
type Outcome struct {
	Result Result
	Status int // the target's status code, or 0 if it gave none
	// Cause is a short description, such as "503 Service Unavailable" or "connection refused".
	// It is logged, so it holds no secret and nothing that the target or a record said.
	Cause string
	// Answer is the start of the target's response, with configured secrets removed.
	// It can echo the payload, so it is never logged. For an Invalid record it is the
	// decoder's own words, which go to its dead letter and never to a reference.
	Answer     string
	RetryAfter time.Duration // how long the target asked to be left alone; not yet capped
	// Action, if set, takes the place of retry.on_rejected for a Rejected record.
	Action config.FailureAction
	// Shared is how many records were in the request, if the target gave one answer for them all, and otherwise 0.
	// Above 1, a failure cannot be blamed on this record, and the connector tries the records in smaller batches.
	Shared int
	// Scope says what failed. It matters only for Failed, Unavailable and Unreachable.
	Scope Scope
	// Response is for the outcomes topic: the start of the target's response, to a success too, with configured secrets
	// removed. A sink need give no more than [config.Connector.ResponseBytes]. If it is empty, Answer stands in.
	Response string
}

// Scope is something that can fail by itself. While it is down, only the records that need it wait. The zero value
// names nothing, and the connector then looks at other records' outcomes to tell whose fault a failure is.
type Scope struct {
	Kind ScopeKind
	// Name tells schemas or topics apart. A record may have chosen it, so it is never logged.
	Name string
}

// ScopeKind says what sort of thing failed.
type ScopeKind uint8

const (
	// RecordScope is this record and nothing else. The try counts as an attempt, whatever else fails.
	RecordScope ScopeKind = iota + 1
	// TargetScope is the target as a whole, which every record needs. With destinations,
	// it is the host that the record was meant for, and the destinations on other hosts go on.
	TargetScope
	// TokenServerScope is the server that gives out the target's tokens or AWS credentials, which every record needs.
	TokenServerScope
	// SchemaScope is one schema of a registry. Records with other schemas go on.
	SchemaScope
	// TopicScope is one topic, or one partition, of a Kafka target. Records for the others go on.
	TopicScope
	// DestinationScope is something that only the record's destination needs, such as a login or certificate of its own.
	DestinationScope
)

// Result classifies an outcome by whose fault it is.
type Result uint8

const (
	// Failed may be the record's fault, as with a 500. It is retried, and the try counts as an attempt unless many
	// other keys fail too. Failed is the zero value, so that an outcome that nobody filled in loses no record.
	Failed Result = iota
	// Unavailable is probably the target's fault, as with a 503 or a time-out. It is retried. The try counts as an
	// attempt only if the record was refused before, and the target accepts other requests both before and after this
	// try. Many such outcomes slow the connector down.
	Unavailable
	// Unreachable cannot be the record's fault, as when no connection was made. The try never counts as an attempt.
	Unreachable
	// Rejected is final: the target will never take this record as it is.
	Rejected
	// Delivered means that the target accepted the record.
	Delivered
	// Invalid is final, and the target was not asked: the record cannot be decoded, mapped or made into a request.
	Invalid
	// Filtered means that the settings leave the record out. The target was not asked.
	Filtered
	// NotSent means that the target did not get as far as this record. It goes again
	// with no wait, and spends no attempt. Some other record of its batch must have another result.
	NotSent
)
