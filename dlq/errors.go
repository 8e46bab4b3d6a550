package dlq

import (
	"fmt"

	"reseek/config"
	"reseek/dlq/internal/link"
)

// NeedsOperator marks an error that waiting will not cure.
type NeedsOperator struct{ err error }

// Error gives the cause and the remedy.
func (e NeedsOperator) Error() string { return e.err.Error() }

// Unwrap returns the error that was marked.
func (e NeedsOperator) Unwrap() error { return e.err }

// NeedsOperatorf returns a NeedsOperator with a formatted message.
func NeedsOperatorf(format string, args ...any) error {
	return NeedsOperator{err: fmt.Errorf(format, args...)}
}

// ConnectionError is a failure to reach a broker or to log in, with its remedy.
type ConnectionError = link.Error

// Explain returns a [*ConnectionError] in place of a client's error that the connection's
// settings can cure, and any other error as it is.
func Explain(connection config.Connection, err error) error { return link.Explain(connection, err) }
