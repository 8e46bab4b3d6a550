package check

import (
	"errors"
	"strings"
	"testing"
	"time"

	"reseek/config"
	"reseek/connector/httpsink"
	"reseek/dlq"
)

const day = 24 * time.Hour

func expect(t *testing.T, got []Finding, level Level, text string) {
	t.Helper()
	if len(got) != 1 || got[0].Level != level || !strings.Contains(got[0].Text, text) {
		t.Errorf("got %+v, want one %s with %q", got, level, text)
	}
}

func TestRetention(t *testing.T) {
	noCopies := func(c *config.Connector) { c.Storage.NoCopies = true }
	for _, tc := range []struct {
		name   string
		change func(*config.Connector)
		source dlq.TopicSettings
		level  Level
		text   string
	}{
		{"the defaults", nil, dlq.TopicSettings{Retention: 7 * day}, OK, "7d, and retries last up to 1h47m3s"},
		{"nothing is deleted", noCopies, dlq.TopicSettings{Compacts: true}, OK, "no source deletes"},
		{"retries outlast retention", nil, dlq.TopicSettings{Retention: time.Hour}, Warn, "copy it, from 30m on"},
		{"and nothing is copied", noCopies, dlq.TopicSettings{Retention: time.Hour}, Fail, "will be lost"},
		{"no copies are needed", noCopies, dlq.TopicSettings{Retention: day}, OK, "1d"},
		{"a hold has no end", func(c *config.Connector) { noCopies(c); c.Retry.OnRejected = config.Hold },
			dlq.TopicSettings{Retention: day}, Warn, "held for longer"},
		{"nor do unlimited attempts", func(c *config.Connector) { c.Retry.MaxAttempts = 0 }, dlq.TopicSettings{Retention: day}, Warn, "no end"},
		{"or too many to add up", func(c *config.Connector) { c.Retry.MaxAttempts = 1<<31 - 1 }, dlq.TopicSettings{Retention: day}, Warn, "no end"},
		{"max_age ends them", func(c *config.Connector) { c.Retry.MaxAttempts, c.Retry.MaxAge = 0, time.Hour },
			dlq.TopicSettings{Retention: day}, OK, "up to 1h"},
		{"so does ttl", func(c *config.Connector) { c.TTL = 90 * time.Second }, dlq.TopicSettings{Retention: day}, OK, "up to 1m30s"},
		{"too short to copy in", func(c *config.Connector) { c.Retry.MaxAttempts = 1 }, dlq.TopicSettings{Retention: time.Minute}, Warn, "to 3600000"},
		{"too small to copy in", nil, dlq.TopicSettings{RetentionBytes: 1 << 20}, Warn, "to 134217728"},
		{"an ample size", nil, dlq.TopicSettings{RetentionBytes: 1 << 30}, OK, "retention.bytes"},
		{"any size without copies", noCopies, dlq.TopicSettings{RetentionBytes: 1 << 30}, Warn, "turn copies on"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			settings := &config.Connector{Retry: config.Retry{MaxAttempts: 20, Backoff: time.Second, MaxBackoff: 10 * time.Minute}}
			if tc.change != nil {
				tc.change(settings)
			}
			ample := dlq.TopicSettings{Retention: 2 * tc.source.Retention, RetentionBytes: 2 * tc.source.RetentionBytes}
			expect(t, assessRetention(settings, map[string]dlq.TopicSettings{"a": ample, "b": tc.source, "c": ample}), tc.level, tc.text)
		})
	}
}

func TestSizes(t *testing.T) {
	const source = 1 << 20
	for _, tc := range []struct {
		name, topic string
		limit       int64
		noPayloads  bool
		level       Level
	}{
		{"room to spare", "dlq", 2 * source, false, OK},
		{"no room for headers", "dlq", source, false, Warn},
		{"less than the source", "copies", source - 1, false, Fail},
		{"but without payloads", "dlq", source / 8, true, OK},
		{"references are small", "refs", source / 8, false, OK},
		{"but not that small", "refs", 500, false, Fail},
	} {
		t.Run(tc.name, func(t *testing.T) {
			storage := config.Storage{ReferenceTopic: "refs", DeadLetterTopic: "dlq", CopyTopic: "copies", NoDeadLetterPayloads: tc.noPayloads}
			expect(t, assessSizes(storage, source, map[string]dlq.TopicSettings{tc.topic: {MaxMessageBytes: tc.limit}}), tc.level, "")
		})
	}
}

func TestConnection(t *testing.T) {
	now := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	for _, tc := range []struct {
		conn  httpsink.Connection
		err   error
		level Level
		text  string
	}{
		{httpsink.Connection{TLS: true, Expires: now.Add(30 * day)}, nil, OK, "valid until 2026-03-31"},
		{httpsink.Connection{TLS: true, Expires: now.Add(3 * day)}, nil, Warn, "expires on 2026-03-04"},
		{httpsink.Connection{TLS: true, WantsClientCert: true}, nil, Warn, "client certificate"},
		{httpsink.Connection{Proxied: true, Relayed: true}, nil, Warn, "NO_PROXY"},
		{httpsink.Connection{TLS: true}, errors.New("TLS: certificate is for another host"), Fail, "a name from the certificate"},
	} {
		expect(t, []Finding{assessConnection(tc.conn, tc.err, now)}, tc.level, tc.text)
	}
}
