package config

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"reseek/config/internal/parse"
	"reseek/config/internal/suggest"
)

// settings lists the keys outside connectors. A new setting takes a field and a line in one of
// these lists, from which the tables of docs/configuration.md are written.
func (c *Config) settings() []setting {
	return slices.Concat(c.Kafka.settings(), c.Admin.settings(), []setting{
		scalar("log.level", "info", &c.Log.Level, parse.OneOf(LogDebug, LogInfo, LogWarn, LogError)).
			means("`debug`, `info`, `warn` or `error`."),
		scalar("log.format", "auto", &c.Log.Format, parse.OneOf(LogAuto, LogText, LogJSON)).
			means("`text`, `json`, or `auto`: text on a terminal and JSON otherwise."),
	})
}

// settings lists the keys of a connector. Some defaults contain its name.
func (c *Connector) settings() []setting {
	var (
		own      = "reseek." + c.Name
		count    = parse.Int(1, math.MaxInt32)
		duration = parse.Duration(time.Millisecond, parse.Forever)
		timeout  = parse.Duration(100*time.Millisecond, 24*time.Hour)
		action   = parse.OneOf(DeadLetter, Hold, Discard)
	)
	return slices.Concat([]setting{
		list("topics", required, &c.Topics, parse.TopicPattern).
			means("Source topics, as a list of names or patterns. A pattern never matches Kafka's internal topics or reseek's own. To read another connector's dead-letter topic, give its name."),
		scalar("start", "earliest", &c.Start, parseStart).
			means("Where the first run begins to read: `earliest`, `latest`, an RFC 3339 time, or a date (midnight UTC). A partition that appears after the first run is read from its beginning."),
		scalar("group", own, &c.Group, parse.Group).
			means("Consumer group; each connector needs its own."),
		scalar("group_protocol", "classic", &c.ConsumerProtocol, parse.Either("classic", "consumer")).
			means("`classic`, or `consumer` for the [groups of KIP-848](kafka.md#the-consumer-group-protocol)."),
		scalar("instance_id", "", &c.InstanceID, parse.InstanceID).
			means("ID for static group membership; different on each instance."),
		scalar("session_timeout", "45s", &c.SessionTimeout, timeout).
			means("How long Kafka waits before it reassigns a silent instance's partitions; `100ms` to `1d`."),
		scalar("heartbeat_interval", "auto", &c.HeartbeatInterval, parse.Auto(parse.Duration(10*time.Millisecond, time.Hour))).
			means("Time between heartbeats to the group; at most a third of `session_timeout`. A shorter one notices a rebalance sooner."),
		scalar("drain_timeout", "20s", &c.DrainTimeout, timeout).
			means("Time limit for finishing work when reseek stops or gives up a partition; `100ms` to `1d`."),
		scalar("ordering", "key", &c.Ordering, parse.OneOf(OrderKey, OrderPartition, OrderNone)).
			means("Which records are delivered in order: those with the same `key`, those in the same `partition`, or `none`. With `key`, records whose key is null have no order."),
		scalar("concurrency", "64", &c.Concurrency, parse.Int(1, 10_000)).
			means("Most requests in flight per instance, 1 to 10000."),
		scalar("rate_limit", "unlimited", &c.RateLimit, parse.Unlimited(parse.Rate)).
			means("Most requests per second; may be fractional."),
		scalar("rate_limit_scope", "instance", &c.SharedRateLimit, parse.Either("instance", "connector")).
			means("With `instance`, each instance may use all of `rate_limit`. With `connector`, the instances share it, in proportion to the partitions that they own."),
		scalar("pacing", "auto", &c.NoPacing, parse.Either("auto", "off")).
			means("`auto` slows down to what the target can take, and never exceeds `concurrency` or `rate_limit`. `off` always runs at those limits."),
		scalar("max_buffer_bytes", "32MiB", &c.MaxBufferBytes, parse.Size(64)).
			means("Memory for the payloads of records that are being delivered; at least `64KiB`."),
		scalar("ttl", "unlimited", &c.TTL, parse.Unlimited(duration)).
			means("A record that is older than this, going by its timestamp, is not delivered."),
		scalar("on_null", "send", &c.OnNull, parse.OneOf(NullSend, NullSkip, NullDelete)).
			means("What to do with a record whose value is null: `send`, `skip` or `delete`. `delete` sends an HTTP DELETE, or writes a tombstone to a Kafka target."),
	}, c.Destinations.settings(), c.HTTP.settings(), c.Mapping.settings(), c.Kafka.settings(), []setting{
		scalar("retry.max_attempts", "20", &c.Retry.MaxAttempts, parse.Unlimited(count)).
			means("Attempts per record, the first delivery included, or `unlimited`."),
		scalar("retry.backoff", "1s", &c.Retry.Backoff, duration).
			means("Wait before the first retry. It doubles after each attempt, with jitter. If only `max_backoff` is set, and is below this default, the wait is `max_backoff`."),
		scalar("retry.max_backoff", "10m", &c.Retry.MaxBackoff, duration).
			means("Longest wait between attempts. If only `backoff` is set, and is above this default, the longest wait is `backoff`."),
		scalar("retry.max_retry_after", "1h", &c.Retry.MaxRetryAfter, duration).
			means("Longest `Retry-After` that is honoured."),
		scalar("retry.max_age", "unlimited", &c.Retry.MaxAge, parse.Unlimited(duration)).
			means("Time after which a record is no longer retried, even if it has attempts left. It runs from the record's first failure, or from when it got a reference if that was earlier. It also runs during an outage."),
		scalar("retry.on_exhausted", "dead_letter", &c.Retry.OnExhausted, action).
			means("What happens to a record whose retries run out: `dead_letter`, `hold` or `discard`. A held record keeps the later records of its key waiting until an operator acts."),
		scalar("retry.on_rejected", "dead_letter", &c.Retry.OnRejected, action).
			means("What happens to a record that is rejected or invalid, and so is not retried: `dead_letter`, `hold` or `discard`."),
		scalar("retry.max_references", "200000", &c.Retry.MaxReferences, count).
			means("Most open references per instance. At this limit, further records of a failing key or destination stay in the source topic, as a backlog."),
		scalar("retry.max_rescue_bytes", "1GiB", &c.Retry.MaxRescueBytes, parse.Size(0)).
			means("During an outage, reseek copies unread records before Kafka's retention removes them. This is the most that it copies; `0` copies none."),

		scalar("storage.reference_topic", own+".refs", &c.Storage.ReferenceTopic, parse.Topic).
			means("Name of the compacted topic that holds references. The three storage topics need different names."),
		scalar("storage.dead_letter_topic", own+".dlq", &c.Storage.DeadLetterTopic, parse.Topic).
			means("Name of the topic that holds dead letters."),
		scalar("storage.copy_topic", own+".copies", &c.Storage.CopyTopic, parse.Topic).
			means("Name of the compacted topic that holds copies of payloads."),
		scalar("storage.partitions", "auto", &c.Storage.Partitions, parse.Auto(parse.Int(1, 10_000))).
			means("Partitions of the reference, copy and outcomes topics; `auto` follows the source topics, up to 64. The dead-letter topic is created with one."),
		scalar("storage.replication_factor", "auto", &c.Storage.ReplicationFactor, parse.Auto(parse.Int(1, math.MaxInt16))).
			means("Number of replicas of each of the connector's own topics. `auto` follows the size of the cluster."),
		scalar("storage.dead_letter_retention", "unlimited", &c.Storage.DeadLetterRetention, parse.Unlimited(duration)).
			means("Retention that the dead-letter topic is created with. If the topic exists with a shorter retention, reseek refuses to use it."),
		scalar("storage.response_text", "true", &c.Storage.NoResponseText, parse.Off).
			means("Keeps the start of the target's answer in references, dead letters and outcomes. With `false`, they hold only the status."),
		scalar("storage.dead_letter_payloads", "true", &c.Storage.NoDeadLetterPayloads, parse.Off).
			means("Keeps the key, value and headers in dead letters, and the key in outcomes. With `false`, a redrive works only while the source has the record."),
		scalar("storage.compression", "auto", &c.Uncompressed, parse.Either("auto", "none")).
			means("`auto` writes reseek's topics with Snappy and gzip. `none` is for a cluster that refuses those."),
		scalar("storage.copies", "true", &c.Storage.NoCopies, parse.Off).
			means("Copies a failed record's payload before Kafka may remove it, and stores edited payloads. With `false`, a record that outlasts its source's retention is `lost`."),
	}, c.TopicSettings.settings(), c.Outcomes.settings())
}

func parseStart(text string) (Start, error) {
	words := []string{"earliest", "latest"}
	if word, err := parse.OneOf(words...)(text); err == nil {
		return Start{Latest: word == "latest"}, nil
	}
	t, err := parse.Time(text)
	if !errors.Is(err, parse.ErrNotTime) {
		return Start{Time: t}, err
	}
	remedy := "write a time like 2026-03-01T10:00:00Z, or a date like 2026-03-01"
	if word, ok := suggest.Closest(text, words); ok {
		remedy = fmt.Sprintf("did you mean %q?", word)
	}
	return Start{}, fmt.Errorf("is not earliest, latest or a time; %s", remedy)
}
