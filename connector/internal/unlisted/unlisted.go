// Package unlisted has the outcome that every sink gives a record whose destination has no row in the table.
package unlisted

import (
	"reseek/config"
	"reseek/connector/sink"
)

const cause = "the destination has no row in destinations.file"

// Outcome returns the outcome that destinations.on_unknown calls for. The target is not asked.
func Outcome(onUnknown config.UnknownAction) sink.Outcome {
	if onUnknown == config.UnknownReject {
		return sink.Outcome{Result: sink.Rejected, Cause: cause}
	}
	return sink.Outcome{Result: sink.Unreachable, Cause: cause, Scope: sink.Scope{Kind: sink.DestinationScope}}
}
