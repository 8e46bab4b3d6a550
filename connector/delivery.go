package connector

import (
	"reseek/config"
	"reseek/connector/internal/loop"
	"reseek/connector/internal/naming"
	"reseek/connector/sink"
	"reseek/dlq"
)

// FirstDelivery returns what the named connector's sink is given on the first try of r. Its idempotency key covers only r's
// place in the log, since only the partition's owner knows whether the key should cover the content too.
func FirstDelivery(connector string, r *dlq.Record) sink.Delivery {
	return sink.Delivery{Record: r, Attempt: 1, IdempotencyKey: loop.IdempotencyKey(connector, r, 0, false)}
}

// DestinationNamer returns a function that names a record's destination as the connector does. Its error
// says why the record is invalid, and holds nothing of it. Without destinations.by, every name is empty.
func DestinationNamer(settings *config.Connector) (func(*dlq.Record) (string, error), error) {
	namer, err := naming.New(settings)
	if err != nil {
		return nil, err
	}
	return namer.Name, nil
}
