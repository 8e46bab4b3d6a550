package dlq

import (
	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/config"
	"reseek/dlq/internal/produce"
)

// ErrRefused reports a record that Kafka turned down even when it was sent alone.
var ErrRefused = produce.ErrRefused

// RoundClient writes records to Kafka in rounds, as a [Store] does. It is for reseek's own use.
type RoundClient = produce.Client

// NewRoundClient returns a client of any cluster, which the caller closes. It is for reseek's own use.
func NewRoundClient(connection config.Connection, opts ...kgo.Opt) (*RoundClient, error) {
	connect := func(opts ...kgo.Opt) (*kgo.Client, error) { return NewClient(connection, opts...) }
	return produce.NewClient(connect, opts...)
}

// MaxRoundBytes is the most that a [RoundClient] puts in one record batch, before compression. It is for reseek's own use.
const MaxRoundBytes = produce.MaxBatchBytes

// IsContentRefusal reports whether Kafka refused a record batch because of what it held. That is
// a record's own fault only if the record was alone in its round. It is for reseek's own use.
func IsContentRefusal(err error) bool { return produce.IsContentRefusal(err) }
