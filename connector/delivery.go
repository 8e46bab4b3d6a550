package connector

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"

	"reseek/connector/sink"
	"reseek/dlq"
)

// FirstDelivery returns what the named connector's sink is given when it first reads r.
func FirstDelivery(connector string, r *dlq.Record) sink.Delivery {
	return sink.Delivery{Record: r, Attempt: 1, IdempotencyKey: idempotencyKey(connector, r, 0)}
}

// idempotencyKey is the same for every attempt at one generation of a record, on any instance.
// Targets store it, so its derivation can never change.
func idempotencyKey(connector string, r *dlq.Record, generation int64) string {
	input := append(make([]byte, 0, 128), r.TopicID[:]...)
	input = binary.BigEndian.AppendUint32(input, uint32(r.ID.Partition.Number))
	input = binary.BigEndian.AppendUint64(input, uint64(r.ID.Offset))
	input = binary.BigEndian.AppendUint32(input, uint32(r.LeaderEpoch))
	input = binary.BigEndian.AppendUint64(input, uint64(generation))
	sum := sha256.Sum256(append(input, connector...))
	return string(hex.AppendEncode(input[:0], sum[:16]))
}
