// Package sink is the contract between a connector and the code that talks to its target.
package sink

import (
	"context"
	"time"

	"reseek/dlq"
)

// Sink delivers records to a target. It is called from many goroutines at once.
type Sink interface {
	// Deliver makes one attempt at batch and returns an outcome for each item, in order.
	// It returns promptly once ctx ends, and never changes a record.
	Deliver(ctx context.Context, batch []Delivery) []Outcome
}

// Delivery is one attempt at one record.
type Delivery struct {
	Record         *dlq.Record
	Attempt        int // from 1
	IdempotencyKey string
}

// Outcome is what became of a Delivery.
type Outcome struct {
	Result Result
	Status int // the target's status code, or 0 if it gave none
	// Cause is a short description, such as "503 Service Unavailable" or "connection refused".
	// It is logged, so it holds no secret and nothing that the target or a record said.
	Cause string
	// Answer is the start of the target's response, with configured secrets removed.
	// It can echo the payload, so it is stored with the failure but never logged.
	Answer     string
	RetryAfter time.Duration // how long the target asked to be left alone; not yet capped
}

// Result classifies an outcome by whose fault it is.
type Result uint8

const (
	// Failed may be the record's fault. It is retried, and the attempt counts
	// unless fresh records of many keys fail too. It is the zero value, so that
	// an outcome that nobody filled in loses nothing.
	Failed Result = iota
	// Unavailable is probably the target's fault. It is retried, and the attempt counts
	// only if the target accepts other requests both before and after it.
	Unavailable
	// Unreachable is Unavailable before the target saw the record: no connection was made.
	Unreachable
	// Rejected is final: the target will never take this record as it is.
	Rejected
	// Delivered means that the target accepted the record.
	Delivered
)
