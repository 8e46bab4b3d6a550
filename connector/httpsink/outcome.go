package httpsink

import (
	"context"
	"net/http"

	"reseek/config/reach"
	"reseek/connector/sink"
)

var peer = reach.Peer{Name: "the target", URLKey: "http.url"}

// resultOf says what a status means when no rule matches. docs/delivery.md has the same table.
func resultOf(status int) sink.Result {
	switch status {
	case http.StatusUnauthorized, http.StatusTooManyRequests,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return sink.Unavailable
	case http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusRequestTimeout,
		http.StatusConflict, http.StatusUnsupportedMediaType, http.StatusTooEarly:
		return sink.Failed
	}
	switch status / 100 {
	case 2:
		return sink.Delivered
	case 4:
		return sink.Rejected
	default: // 500 and the other 5xx, and any 1xx or 3xx
		return sink.Failed
	}
}

// cancelled is the outcome for a stop or a rebalance, which says nothing about the record.
var cancelled = sink.Outcome{Result: sink.Unavailable, Cause: "request cancelled"}

func unlessCancelled(ctx context.Context, outcome sink.Outcome) sink.Outcome {
	if outcome.Result == sink.Failed && ctx.Err() != nil {
		return cancelled
	}
	return outcome
}

// unreachable is the outcome when something has failed that is no fault of the record.
func unreachable(what sink.ScopeKind, cause string) sink.Outcome {
	return sink.Outcome{Result: sink.Unreachable, Cause: cause, Scope: sink.Scope{Kind: what}}
}

// unansweredOutcome classifies a request that got no status. The cause is never err's text, which can quote the URL and
// whatever the target sent.
func unansweredOutcome(err error, p *tryTrace) sink.Outcome {
	switch {
	case !p.reached(err) && p.retried:
		// The target may have seen the first try, and has gone away since.
		return sink.Outcome{Result: sink.Unavailable, Cause: "connection broken, then " + peer.Cause(err)}
	case !p.reached(err):
		return unreachable(sink.TargetScope, peer.Cause(err))
	case reach.TimedOut(err):
		return sink.Outcome{Result: sink.Unavailable, Cause: "timed out waiting for an answer"}
	case p.brokeBeforeAnswer(err) && p.certSuspected:
		// In TLS 1.3 the alert that refuses a certificate races with the request, and is often lost.
		return sink.Outcome{Result: sink.Unavailable, Cause: "connection broken, perhaps because the target wants a client certificate that it trusts"}
	case p.brokeBeforeAnswer(err):
		return sink.Outcome{Result: sink.Failed, Cause: "connection broken"}
	default:
		return sink.Outcome{Result: sink.Failed, Cause: "response headers malformed, cut short or too large"}
	}
}
