package httpsink

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"reseek/config/reach"
	"reseek/connector/internal/jq"
	"reseek/connector/sink"
)

// classifyItems runs http.batch.results on the answer, and returns an outcome for each item of the batch. An error
// quotes nothing of the answer.
func (c *classifier) classifyItems(ctx context.Context, a *answer) ([]sink.Outcome, error) {
	if a.readErr != nil {
		return nil, a.readErr
	}
	a.parse()
	document := a.document
	if a.parseErr != nil {
		// A failure in plain text can name its item. A success that is not JSON is more likely a proxy's page.
		if resultOf(a.status) == sink.Delivered || brokenJSON(a) != nil {
			return nil, errors.New("the answer is not JSON")
		}
		document = jq.Document{Value: string(a.body), Size: len(a.body)}
	}
	outputs, err := c.results.Run(ctx, jq.Limits{Time: jqTime, Outputs: 2}, document, a.status)
	if err != nil {
		return nil, jqFailure(err)
	}
	if len(outputs) == 1 {
		if results, ok := outputs[0].([]jq.Value); ok {
			return c.outcomesByPosition(ctx, a, results)
		}
		if member(outputs[0], "stopped_at") != nil {
			return c.outcomesFromStop(ctx, a, outputs[0])
		}
		if failures, ok := member(outputs[0], "failures").([]jq.Value); ok {
			a.listsNoFailure = len(failures) == 0
			return c.outcomesFromFailures(ctx, a, failures)
		}
	}
	return nil, errors.New("the expression gave not one array, {failures: [...]} or {stopped_at: n}")
}

var notTried = sink.Outcome{Result: sink.NotSent, Cause: "not tried: the target stopped at an earlier item"}

// markNotTriedAfter records that the target tried no item after the one at index.
func markNotTriedAfter(outcomes []sink.Outcome, index int) {
	for i := index + 1; i < len(outcomes); i++ {
		outcomes[i] = notTried
	}
}

// outcomesByPosition reads a list with a result for each item. With in_order, the list may end at the item that the
// target stopped at.
func (c *classifier) outcomesByPosition(ctx context.Context, a *answer, results []jq.Value) ([]sink.Outcome, error) {
	outcomes := make([]sink.Outcome, a.items)
	stopped := false
	for i, result := range results[:min(len(results), a.items)] {
		if _, isObject := result.(map[string]jq.Value); !isObject {
			result = map[string]jq.Value{"status": result}
		}
		outcomes[i] = c.classifyItem(ctx, a, result, false)
		status, hasStatus := integer(member(result, "status"))
		failed := hasStatus && resultOf(status) != sink.Delivered
		a.namesFailure = a.namesFailure || failed
		stopped = c.inOrder && (outcomes[i].Result != sink.Delivered || failed && i == len(results)-1)
		if stopped {
			markNotTriedAfter(outcomes, i)
			break
		}
	}
	if len(results) > a.items || len(results) < a.items && !stopped {
		return nil, fmt.Errorf("%d results for %d items", len(results), a.items)
	}
	return outcomes, nil
}

func allDelivered(a *answer) []sink.Outcome {
	return slices.Repeat([]sink.Outcome{{Result: sink.Delivered, Status: a.status}}, a.items)
}

// outcomesFromFailures reads {failures: [...]}. An item that is not listed was delivered.
func (c *classifier) outcomesFromFailures(ctx context.Context, a *answer, failures []jq.Value) ([]sink.Outcome, error) {
	outcomes := allDelivered(a)
	first := a.items // the lowest index that failed
	for _, failure := range failures {
		if _, isObject := failure.(map[string]jq.Value); !isObject {
			failure = map[string]jq.Value{"index": failure}
		}
		i, ok := integer(member(failure, "index"))
		if !ok || i < 0 || i >= a.items {
			return nil, fmt.Errorf("a failure has no index from 0 to %d", a.items-1)
		}
		// Of several entries for one item, the first that is a failure counts.
		if outcomes[i].Result == sink.Delivered {
			outcomes[i] = c.classifyItem(ctx, a, failure, true)
		}
		first = min(first, i)
		a.namesFailure = true
	}
	if c.inOrder {
		markNotTriedAfter(outcomes, first)
	}
	return outcomes, nil
}

// outcomesFromStop reads {stopped_at: n}: the items before n were stored, item n failed, and the rest were not tried.
func (c *classifier) outcomesFromStop(ctx context.Context, a *answer, stop jq.Value) ([]sink.Outcome, error) {
	i, ok := integer(member(stop, "stopped_at"))
	if !ok || i < 0 || i >= a.items {
		return nil, fmt.Errorf("stopped_at is not an index from 0 to %d", a.items-1)
	}
	result := map[string]jq.Value{"status": member(stop, "status"), "error": member(stop, "error")}
	if result["status"] == nil && resultOf(a.status) != sink.Delivered {
		result["status"] = a.status
	}
	if result["error"] == nil {
		result["error"] = string(a.body)
	}
	outcomes := allDelivered(a)
	outcomes[i] = c.classifyItem(ctx, a, result, true)
	a.namesFailure = true
	markNotTriedAfter(outcomes, i)
	return outcomes, nil
}

// classifyItem classifies one item's result. A rule's body pattern searches the result's "error", and its when
// expression gets the whole result.
func (c *classifier) classifyItem(ctx context.Context, whole *answer, result jq.Value, failed bool) sink.Outcome {
	a := answer{
		method: whole.method, items: 1, retryAfter: whole.retryAfter,
		parsed: true, document: jq.Document{Value: result, Size: whole.document.Size},
	}
	switch text := member(result, "error").(type) {
	case nil:
	case string:
		a.body = []byte(text)
	default:
		var err error
		a.body, err = c.marshal(text)
		if err != nil {
			a.readErr = errors.New("the item's error is over http.max_answer_bytes")
		}
	}
	var outcome sink.Outcome
	given := member(result, "status")
	switch status, ok := integer(given); {
	case ok && status >= 200 && status <= 599:
		a.status = status
		outcome = c.classifyAnswer(ctx, &a)
	case given == nil && failed:
		outcome = c.classifyAnswer(ctx, &a)
	default:
		outcome = c.failureOutcome(&a, sink.Failed)
		outcome.Cause = "http.batch.results gave no status from 200 to 599"
	}
	outcome.Response = c.itemResponseText(result)
	if a.status == 0 {
		outcome.Status = whole.status
	}
	if outcome.Result != sink.Delivered {
		outcome.Cause = "item of a batch: " + outcome.Cause
	}
	return outcome
}

// marshal returns v as JSON, or fails if that is over http.max_answer_bytes.
func (c *classifier) marshal(v jq.Value) ([]byte, error) {
	return jq.Marshal(v, int(min(c.maxAnswerBytes, math.MaxInt32)))
}

func member(object jq.Value, name string) jq.Value {
	members, _ := object.(map[string]jq.Value)
	return members[name]
}

// integer reads a whole number, even one that is written as 200.0 or in a string, as some targets do.
func integer(v jq.Value) (int, bool) {
	var text string
	switch v := v.(type) {
	case int:
		return v, true
	case float64:
		text = strconv.FormatFloat(v, 'f', -1, 64)
	case json.Number:
		text = string(v)
	case string:
		text = v
	}
	return reach.Integer(text)
}
