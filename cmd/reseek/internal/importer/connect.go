package importer

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// This file has what Kafka Connect does for every sink.

const (
	toleranceKey       = "errors.tolerance"
	deadLetterTopicKey = "errors.deadletterqueue.topic.name"

	backoffPolicyKey, exponential = "retry.backoff.policy", "exponential_with_jitter"
)

func (d *draft) toleratesErrors() bool { return d.readChoice(toleranceKey, "none", "all") == "all" }

// failureAction returns reseek's action for a failed record: a dead letter where Connect skipped it, and a hold where the task stopped.
func failureAction(skipsFailures bool) string {
	if skipsFailures {
		return "dead_letter"
	}
	return "hold"
}

// carryFailureActions sets what becomes of a record whose retries run out, and of one that cannot be converted.
func (d *draft) carryFailureActions(skipsFailures bool, key string) {
	d.set("retry.on_exhausted", failureAction(skipsFailures), key)
	d.set("retry.on_rejected", failureAction(d.toleratesErrors()), toleranceKey)
	if skipsFailures {
		d.note(differs, "A record that Connect passed over becomes a dead letter, which reseek dlq redrive can send again.", key)
	}
	if !skipsFailures || !d.toleratesErrors() {
		d.note(differs, "Where the task failed, the record is held and nothing is skipped. reseek keeps running, "+
			"so alert on held references, and release them with reseek refs retry.", slices.Compact([]string{key, toleranceKey})...)
	}
}

// carryRetries carries over a count of retries after the first try, and the wait between them.
func (d *draft) carryRetries() {
	const countKey, waitKey = "max.retries", "retry.backoff.ms"
	if isFromProvider(d.text(countKey)) {
		d.askUser("retry.max_attempts", provided+", plus one", countKey)
	} else {
		d.set("retry.max_attempts", fmt.Sprint(min(d.readNumber(countKey, 0)+1, math.MaxInt32)), countKey)
	}
	d.carryNumber("retry.backoff", waitKey, "ms", 1, math.MaxInt32)
	if d.readChoice(backoffPolicyKey, "constant_value", exponential) == exponential {
		d.note(differs, "The wait doubles each time, up to retry.max_backoff.", backoffPolicyKey)
	} else {
		limit := d.entries[len(d.entries)-1] // a copy of retry.backoff, since the wait does not grow
		limit.path = d.fullPath("retry.max_backoff")
		limit.from = slices.Concat(limit.from, d.cite([]string{backoffPolicyKey}))
		d.entries = append(d.entries, limit)
	}
	d.note(differs, "retry.max_attempts includes the first try. An outage spends no attempts, jitter shortens a wait by up to a fifth, "+
		"and Retry-After can lengthen it. Without these settings reseek makes 20 attempts with growing waits.", countKey, waitKey)
}

func (d *draft) carryDeadLetters(earlier []*draft) {
	const prefix = "errors.deadletterqueue."
	const topicKey, replicasKey = deadLetterTopicKey, prefix + "topic.replication.factor"
	topic := d.text(topicKey)
	switch {
	case topic == "":
	case strings.Contains(topic, "${connector}"):
		d.note(differs, "reseek has a dead-letter topic of its own.", topicKey)
	case slices.ContainsFunc(earlier, func(other *draft) bool { return other.text(topicKey) == topic }):
		d.note(differs, "Connectors cannot share a dead-letter topic, so this one has its own.", topicKey)
	default:
		d.carry("storage.dead_letter_topic", topicKey)
		d.note(differs, "reseek refuses this topic if it exists with limited retention: lift the limit, set storage.dead_letter_retention "+
			"to match, or remove storage.dead_letter_topic to get a new topic. No other connector may write to it, "+
			"and the dead letters that Connect wrote cannot be listed or redriven.", topicKey)
	}
	if d.text(replicasKey) == "-1" {
		d.set("storage.replication_factor", "auto", replicasKey)
	} else if d.text(replicasKey) != "" {
		d.carryNumber("storage.replication_factor", replicasKey, "", 1, math.MaxInt16)
		d.note(differs, "This also applies to the topics of references and copies, which hold the records that are not yet delivered.", replicasKey)
	}
	d.noteIfGiven(differs, "Dead letters always have the __connect.errors.* headers.", prefix+"context.headers.enable")
	d.noteIfGiven(differs, "Failures are always logged, and payloads never.", "errors.log.enable", "errors.log.include.messages")
	d.noteIfGiven(notNeeded, "These retried converters and transforms. reseek waits for a registry that is down.",
		"errors.retry.timeout", "errors.retry.delay.max.ms")
}

// carryWorkerBehaviour carries over how Connect runs every sink, and accounts for the keys that concern only Connect.
func (d *draft) carryWorkerBehaviour() {
	d.set("ordering", "partition")
	d.note(differs, "As in Connect, each partition is sent in order, and a failing record holds up those behind it. All partitions are sent "+
		"at once, whatever the number of tasks. With ordering: key, a failure holds up only its own key.", "tasks.max", "spec.tasksMax", "spec.taskMax")
	d.note(differs, "Requests also carry Kafka-* headers, the record's key among them, Reseek-Attempt, Idempotency-Key, "+
		"and the record's traceparent and tracestate. HTTPS_PROXY and HTTP_PROXY apply unless http.proxy is set.")
	d.noteIfGiven(differs, "reseek sends as soon as it runs; see reseek pause.", "spec.state", "spec.pause")
	d.noteIfGiven(notNeeded, "These concern only Connect.", d.unhandledKeys("confluent.license", "confluent.topic", "config.action.reload", "config.providers",
		"header.converter", "tasks.max.enforce", "admin.override.", "producer.override.", "spec.")...)
}

// splitList returns the items that are not blank.
func splitList(text, separator string) (items []string) {
	for item := range strings.SplitSeq(text, separator) {
		if item := strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
