package dlq

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/config"
	"reseek/dlq/internal/link"
)

// ConnectionError is a failure to reach a broker or to log in, with its remedy.
type ConnectionError = link.Error

// Explain returns a [*ConnectionError] in place of a client's error that the connection's
// settings can cure, and any other error as it is.
func Explain(connection config.Connection, err error) error { return link.Explain(connection, err) }

// ErrNotYet reports an offset that holds no committed record so far, but may.
// A new leader needs a moment to learn how much of its log is committed.
var ErrNotYet = errors.New("beyond the committed records of its partition")

// BatchError reports a record batch that cannot be decoded. Reading cannot go past it.
type BatchError struct {
	at  ID
	err error
}

// Error gives the cause and the remedy.
func (e *BatchError) Error() string {
	if errors.Is(e.err, kgo.ErrMaxDecompress) {
		return fmt.Sprintf("the record batch at %s is too large once decompressed; raise kafka.fetch.max_batch_bytes", e.at)
	}
	return fmt.Sprintf("the record batch at %s cannot be decoded, so have another replica lead or skip it with reseek offsets set: %v", e.at, e.err)
}

// Unwrap returns the client's error.
func (e *BatchError) Unwrap() error { return e.err }
