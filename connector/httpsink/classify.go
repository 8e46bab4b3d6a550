package httpsink

import (
	"context"
	"fmt"
	"time"

	"reseek/config"
	"reseek/config/reach"
	"reseek/connector/internal/jq"
	"reseek/connector/sink"
)

// classifier turns answers into outcomes. The first of http.rules that matches decides, and otherwise resultOf does.
type classifier struct {
	rules          []rule
	results        *jq.Program // http.batch.results; nil unless answers have a result for each item
	resultsFor     config.Rule // covers the statuses of the answers that have such results
	inOrder        bool        // the target stops at the first item that fails
	maxAnswerBytes int64       // the most that is read of an answer
	responseBytes  int         // the most that an outcome's Response holds
	redact         func(text string, whole bool) string
}

// newClassifier leaves redact for an endpoint to set.
func newClassifier(connector *config.Connector) (*classifier, error) {
	settings := &connector.HTTP
	c := &classifier{
		resultsFor:     config.Rule{Statuses: settings.ResultStatuses},
		inOrder:        settings.Batch.InOrder,
		maxAnswerBytes: settings.MaxAnswerBytes,
		responseBytes:  connector.ResponseBytes(),
	}
	if len(settings.ResultStatuses) == 0 {
		c.resultsFor.Statuses = []config.StatusRange{{First: 200, Last: 299}}
	}
	for _, settings := range settings.Rules {
		r, err := newRule(settings)
		if err != nil {
			return nil, fmt.Errorf("http.rules.%s: %w", settings.Name, err)
		}
		c.rules = append(c.rules, r)
	}
	if settings.Batch.Results != "" {
		var err error
		c.results, err = jq.Compile(settings.Batch.Results, "$status")
		if err != nil {
			return nil, fmt.Errorf("http.batch.results: %w", err)
		}
	}
	return c, nil
}

// classifyResponse reads as much of the answer to m as is needed, and classifies it. whole is the outcome of the
// request. each is nil, unless the answer has a result for each item of a batch.
func (c *classifier) classifyResponse(m message, r *response) (whole sink.Outcome, each []sink.Outcome) {
	a := answer{status: r.status, method: m.request.Method, items: m.items}
	itemized := c.results != nil && a.items > 0 && c.resultsFor.Covers(a.status)
	switch first := c.firstRule(&a); {
	case itemized || first != nil && first.ReadsBody():
		a.body, a.readErr = readWhole(r, c.maxAnswerBytes)
		a.partial = a.readErr != nil
	case first == nil && resultOf(a.status) == sink.Delivered:
		// The target has accepted the request, even if the body cannot be read.
		start, all := readBody(r, c.bodyBuffer(r, 0))
		return sink.Outcome{Result: sink.Delivered, Status: a.status, Response: c.responseText(start, all)}, nil
	default: // the status decides, and the start of the body is only for the operator to read
		start, all := readBody(r, c.bodyBuffer(r, maxAnswer))
		a.body = start
		a.partial = !all
	}
	a.retryAfter = reach.RetryAfter(r.retryAfter, time.Now())
	ctx, cancel := context.WithDeadline(m.request.Context(), m.due)
	defer cancel()
	switch {
	case !itemized:
		return c.classifyWhole(ctx, &a), nil
	case resultOf(a.status) == sink.Delivered:
		return c.classifyItemizedSuccess(ctx, &a)
	}
	// The status is a failure. Unless the results name an item that failed, they do not prove that any other was stored.
	each, err := c.classifyItems(ctx, &a)
	whole = c.classifyWhole(ctx, &a)
	if err != nil || !a.namesFailure {
		return whole, nil
	}
	return whole, each
}

// classifyWhole returns the one outcome that every record of the request gets.
func (c *classifier) classifyWhole(ctx context.Context, a *answer) sink.Outcome {
	outcome := c.classifyAnswer(ctx, a)
	outcome.Response = c.responseText(a.body, !a.partial)
	return outcome
}

// classifyItemizedSuccess classifies a 2xx answer that should have a result for each item. If the results are
// unreadable or list no failure, a rule may still find that the target refused the whole batch.
func (c *classifier) classifyItemizedSuccess(ctx context.Context, a *answer) (whole sink.Outcome, each []sink.Outcome) {
	each, err := c.classifyItems(ctx, a)
	if err == nil && !a.listsNoFailure {
		return sink.Outcome{Result: sink.Delivered, Status: a.status}, each
	}
	whole = c.classifyAnswer(ctx, a)
	switch {
	case err == nil && whole.Result == sink.Delivered:
		return whole, each
	case err == nil, whole.Result == sink.Rejected && whole.Action != config.Discard:
		return whole, nil
	}
	// The results are unreadable, so no record may be counted as delivered or be discarded, whatever a rule says.
	return c.undecidedOutcome(a, fmt.Errorf("http.batch.results: %w", err)), nil
}

// classifyAnswer classifies an answer, or one item's result, by the first rule that matches or else by its status.
func (c *classifier) classifyAnswer(ctx context.Context, a *answer) sink.Outcome {
	result := resultOf(a.status)
	r, err := c.match(ctx, a)
	switch {
	case err != nil:
		return c.undecidedOutcome(a, err)
	case r == nil && result == sink.Delivered,
		// A 2xx is about the whole batch. Another status, such as a 409 for "already there", may be about just one record.
		r != nil && r.Action == config.RuleDelivered && (a.items <= 1 || result == sink.Delivered):
		return sink.Outcome{Result: sink.Delivered, Status: a.status}
	}
	outcome := c.failureOutcome(a, result)
	if r == nil {
		return outcome
	}
	outcome.Cause += " (rule " + r.Name + ")"
	switch {
	case r.Action == config.RuleRetry:
		outcome.Result = retryResult(result)
	case r.Action == config.RuleDeadLetter:
		outcome.Result, outcome.Action = sink.Rejected, config.DeadLetter
	case r.Action == config.RuleDrop && a.items <= 1:
		outcome.Result, outcome.Action = sink.Rejected, config.Discard
	default:
		// The rule says hold, or it says delivered or drop for several records at once. The connector splits such a
		// batch and tries its parts. Hold is the action that would lose no record if it did not.
		outcome.Result, outcome.Action = sink.Rejected, config.Hold
	}
	return outcome
}

// retryResult returns the result for an answer that is to be retried. Unavailable stays as it is, so that an outage
// spends no attempts.
func retryResult(byStatus sink.Result) sink.Result {
	if byStatus == sink.Unavailable {
		return byStatus
	}
	return sink.Failed
}

func (c *classifier) failureOutcome(a *answer, result sink.Result) sink.Outcome {
	start := a.body[:min(len(a.body), maxAnswer)]
	isWhole := !a.partial && len(start) == len(a.body)
	outcome := sink.Outcome{
		Result: result, Status: a.status, Cause: reach.Status(a.status), RetryAfter: a.retryAfter,
		Answer: truncateText(c.redact(string(start), isWhole), maxAnswer),
	}
	if a.status == 0 {
		outcome.Cause = "listed as failed"
	}
	return outcome
}

// undecidedOutcome has an answer retried because it cannot be classified. why quotes nothing from the target, and goes
// in front of the stored answer.
func (c *classifier) undecidedOutcome(a *answer, why error) sink.Outcome {
	outcome := c.failureOutcome(a, retryResult(resultOf(a.status)))
	outcome.Cause += ", but " + why.Error()
	if outcome.Answer != "" {
		outcome.Answer = truncateText(why.Error()+": "+outcome.Answer, maxAnswer)
	}
	return outcome
}
