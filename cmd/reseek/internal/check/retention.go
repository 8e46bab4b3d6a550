package check

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"reseek/config"
	"reseek/dlq"
)

const (
	forever = time.Duration(math.MaxInt64)

	// Records are copied at half their retention. With less than this,
	// the other half may not outlast a restart or a burst of writes.
	shortRetention      = time.Hour
	shortRetentionBytes = 128 << 20
)

// checkSourceRetention compares each source's retention with the retry schedule. It gives no OK finding while the
// settings of some source cannot be read.
func (s *survey) checkSourceRetention() []Finding {
	known := s.sourceSettings()
	findings := assessRetention(s.settings, known)
	unknown := slices.DeleteFunc(slices.Clone(s.sources), func(name string) bool {
		_, isKnown := known[name]
		return isKnown || !s.exists(name)
	})
	if len(unknown) == 0 {
		return findings
	}
	findings = slices.DeleteFunc(findings, func(f Finding) bool { return f.Level == OK })
	return append(findings, finding(Warn, "the settings of %s cannot be read (%s), so a failed record is not copied ahead of retention, "+
		"and is lost if it outlasts that; nor are there backlogs, so a partition waits at retry.max_references; grant what --print-acls lists",
		listSome(unknown), kafkaCause(s.settingsErr)))
}

// assessRetention compares the retry schedule with the sources that have the shortest retention, by time and by size.
func assessRetention(settings *config.Connector, sources map[string]dlq.TopicSettings) []Finding {
	if len(sources) == 0 {
		return nil // other checks say why
	}
	var briefest, smallest string
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		s := sources[name]
		if s.Retention > 0 && (briefest == "" || s.Retention < sources[briefest].Retention) {
			briefest = name
		}
		if s.RetentionBytes > 0 && (smallest == "" || s.RetentionBytes < sources[smallest].RetentionBytes) {
			smallest = name
		}
	}
	var findings []Finding
	if briefest != "" {
		findings = append(findings, assessRetentionTime(settings, briefest, sources[briefest].Retention))
	}
	if smallest != "" {
		findings = append(findings, assessRetentionSize(settings.Storage, smallest, sources[smallest].RetentionBytes))
	}
	return orOK(findings, "no source deletes records by age or size")
}

func assessRetentionTime(settings *config.Connector, topic string, retention time.Duration) Finding {
	retries := retrySpan(settings)
	copies := !settings.Storage.NoCopies
	facts := fmt.Sprintf("topic %q keeps records for %s, and retries last up to %s", topic, formatDuration(retention), formatDuration(retries))
	if retries == forever {
		facts = fmt.Sprintf("topic %q keeps records for %s, and retries have no end", topic, formatDuration(retention))
	}
	switch {
	case !copies && retries >= retention:
		return finding(Fail, "%s; with storage.copies off, a record that keeps failing will be lost; "+
			"turn copies on, raise retention.ms, or lower retry.max_attempts or retry.max_age", facts)
	case !copies && (settings.Retry.OnExhausted == config.Hold || settings.Retry.OnRejected == config.Hold):
		return finding(Warn, "%s; with storage.copies off, a record that is held for longer is lost; turn copies on, or fix held records in time", facts)
	case retention < shortRetention:
		return finding(Warn, "%s; Kafka may remove a failed record before it is copied or delivered; raise retention.ms to %d or more",
			facts, shortRetention.Milliseconds())
	case retries >= retention:
		return finding(Warn, "%s; a failed record then survives only if reseek is running to copy it, from %s on; "+
			"to be safe without that, raise retention.ms, or lower retry.max_attempts or retry.max_age", facts, formatDuration(retention/2))
	}
	return finding(OK, "%s", facts)
}

func assessRetentionSize(storage config.Storage, topic string, limit int64) Finding {
	facts := fmt.Sprintf("topic %q has retention.bytes=%d", topic, limit)
	switch {
	case storage.NoCopies:
		return finding(Warn, "%s; with storage.copies off, new records can push a failed one out; turn copies on, or set retention.bytes=-1", facts)
	case limit < shortRetentionBytes:
		return finding(Warn, "%s, so Kafka may remove a failed record before it is copied; raise it to %d or more", facts, shortRetentionBytes)
	}
	return finding(OK, "%s; a failed record is copied when half of that has followed it", facts)
}

// retrySpan is the longest time from a record's first failure to its last attempt, outages and Retry-After aside.
func retrySpan(settings *config.Connector) time.Duration {
	retry := settings.Retry
	total := math.Inf(1) // a float, since the sum can overflow a Duration
	if retry.MaxAttempts > 0 {
		total = 0
		waits := retry.MaxAttempts - 1
		for wait := float64(retry.Backoff); waits > 0 && wait < float64(retry.MaxBackoff); wait *= 2 {
			total += wait
			waits--
		}
		total += float64(waits) * float64(retry.MaxBackoff)
	}
	longest := forever
	if total < float64(forever) {
		longest = time.Duration(total)
	}
	for _, limit := range []time.Duration{retry.MaxAge, settings.TTL} {
		if limit > 0 {
			longest = min(longest, limit)
		}
	}
	return longest
}

// formatDuration writes a duration as a config would, such as 7d or 1h47m3s.
func formatDuration(d time.Duration) string {
	if d < time.Minute {
		return d.Round(time.Millisecond).String()
	}
	var text strings.Builder
	for i, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
		if d >= unit {
			fmt.Fprintf(&text, "%d%c", d/unit, "dhms"[i])
			d %= unit
		}
	}
	return text.String()
}
