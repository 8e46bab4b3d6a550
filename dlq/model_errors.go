package dlq

import "fmt"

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
