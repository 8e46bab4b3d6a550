package config

import (
	"errors"
	"fmt"
	"math"
	"time"

	"reseek/config/internal/parse"
	"reseek/config/internal/suggest"
)

// settings lists the keys outside connectors. A new setting takes a field, a line here
// or in the connector's list, and a row in docs/configuration.md.
func (c *Config) settings() []setting {
	return []setting{
		list("kafka.brokers", required, &c.Kafka.Brokers, parse.Broker),
		scalar("kafka.metadata_refresh", "10s", &c.Kafka.MetadataRefresh, parse.Duration(100*time.Millisecond, time.Hour)),
		scalar("admin.listen", "127.0.0.1:8480", &c.Admin.Listen, parse.Listen),
		secret("admin.token", "", &c.Admin.Token, parse.Token),
		scalar("log.level", "info", &c.Log.Level, parse.OneOf(LogDebug, LogInfo, LogWarn, LogError)),
		scalar("log.format", "auto", &c.Log.Format, parse.OneOf(LogAuto, LogText, LogJSON)),
	}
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
	return []setting{
		list("topics", required, &c.Topics, parse.TopicPattern),
		scalar("start", "earliest", &c.Start, parseStart),
		scalar("group", own, &c.Group, parse.Group),
		scalar("instance_id", "", &c.InstanceID, parse.InstanceID),
		scalar("session_timeout", "45s", &c.SessionTimeout, timeout),
		scalar("drain_timeout", "20s", &c.DrainTimeout, timeout),
		scalar("ordering", "key", &c.Ordering, parse.OneOf(OrderKey, OrderPartition, OrderNone)),
		scalar("concurrency", "64", &c.Concurrency, parse.Int(1, 10_000)),
		scalar("rate_limit", "unlimited", &c.RateLimit, parse.Unlimited(parse.Rate)),
		scalar("max_buffer_bytes", "32MiB", &c.MaxBufferBytes, parse.Size(64)),
		scalar("ttl", "unlimited", &c.TTL, parse.Unlimited(duration)),
		scalar("on_null", "send", &c.OnNull, parse.OneOf(NullSend, NullSkip, NullDelete)),

		secret("http.url", required, &c.HTTP.URL, parse.URL),
		scalar("http.method", "POST", &c.HTTP.Method, parse.OneOf("POST", "PUT", "PATCH", "DELETE", "GET")),
		scalar("http.content_type", "application/json", &c.HTTP.ContentType, parse.ContentType),
		scalar("http.timeout", "30s", &c.HTTP.Timeout, duration),
		headers("http.headers", &c.HTTP.Headers),
		list("http.forward_headers", "traceparent, tracestate", &c.HTTP.ForwardHeaders, parse.HeaderPattern),
		scalar("http.batch.max_records", "1", &c.HTTP.Batch.MaxRecords, parseMaxRecords),
		scalar("http.batch.format", "json_array", &c.HTTP.Batch.Format, parse.OneOf(JSONArray, NDJSON)),

		scalar("retry.max_attempts", "20", &c.Retry.MaxAttempts, parse.Unlimited(count)),
		scalar("retry.backoff", "1s", &c.Retry.Backoff, duration),
		scalar("retry.max_backoff", "10m", &c.Retry.MaxBackoff, duration),
		scalar("retry.max_retry_after", "1h", &c.Retry.MaxRetryAfter, duration),
		scalar("retry.max_age", "unlimited", &c.Retry.MaxAge, parse.Unlimited(duration)),
		scalar("retry.on_exhausted", "dead_letter", &c.Retry.OnExhausted, action),
		scalar("retry.on_rejected", "dead_letter", &c.Retry.OnRejected, action),
		scalar("retry.max_references", "200000", &c.Retry.MaxReferences, count),
		scalar("retry.max_rescue_bytes", "1GiB", &c.Retry.MaxRescueBytes, parse.Size(0)),

		scalar("storage.reference_topic", own+".refs", &c.Storage.ReferenceTopic, parse.Topic),
		scalar("storage.dead_letter_topic", own+".dlq", &c.Storage.DeadLetterTopic, parse.Topic),
		scalar("storage.copy_topic", own+".copies", &c.Storage.CopyTopic, parse.Topic),
		scalar("storage.partitions", "auto", &c.Storage.Partitions, parse.Auto(parse.Int(1, 10_000))),
		scalar("storage.replication_factor", "auto", &c.Storage.ReplicationFactor, parse.Auto(parse.Int(1, math.MaxInt16))),
		scalar("storage.dead_letter_retention", "unlimited", &c.Storage.DeadLetterRetention, parse.Unlimited(duration)),
		scalar("storage.response_text", "true", &c.Storage.NoResponseText, parse.Off),
		scalar("storage.dead_letter_payloads", "true", &c.Storage.NoDeadLetterPayloads, parse.Off),
		scalar("storage.copies", "true", &c.Storage.NoCopies, parse.Off),
	}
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

func parseMaxRecords(text string) (int, error) {
	if text != "1" {
		return 0, errors.New("is not supported: this release sends one record per request; set it to 1 or remove it")
	}
	return 1, nil
}
