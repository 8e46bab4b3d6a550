package connector

import (
	"reseek/connector/internal/loop"
	"reseek/connector/sink"
	"reseek/dlq"
)

// FirstDelivery returns what the named connector's sink is given when it first reads r.
func FirstDelivery(connector string, r *dlq.Record) sink.Delivery {
	return sink.Delivery{Record: r, Attempt: 1, IdempotencyKey: loop.IdempotencyKey(connector, r, 0)}
}
