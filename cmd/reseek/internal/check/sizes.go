package check

import (
	"slices"

	"reseek/config"
	"reseek/dlq"
)

// addedBytes covers a reference, or the headers that a dead letter gains.
const addedBytes = 4 << 10

// checkOwnSizes checks that large records fit in the connector's own topics. It gives no OK finding while some limit
// cannot be read.
func (s *survey) checkOwnSizes() []Finding {
	findings := assessSizes(s.settings.Storage, s.summary().MaxMessageBytes, s.topicSettings)
	if s.settingsErr == nil {
		return findings
	}
	findings = slices.DeleteFunc(findings, func(f Finding) bool { return f.Level == OK })
	return append(findings, finding(Warn, "not every topic's max.message.bytes can be read (%s), so a large record that fails may not fit "+
		"in reseek's topics, and would be held; grant what --print-acls lists", kafkaCause(s.settingsErr)))
}

// assessSizes compares the limits of a connector's own topics with the largest batch that a source takes.
// A topic that is yet to be created will have room.
func assessSizes(storage config.Storage, sourceLimit int64, settings map[string]dlq.TopicSettings) []Finding {
	var problems []Finding
	for _, own := range []struct {
		topic    string
		payloads bool
	}{
		{storage.ReferenceTopic, false},
		{storage.DeadLetterTopic, !storage.NoDeadLetterPayloads},
		{storage.CopyTopic, !storage.NoCopies},
	} {
		switch limit := settings[own.topic].MaxMessageBytes; {
		case limit <= 0: // unknown
		case own.payloads && limit < sourceLimit+addedBytes:
			level := Warn
			if limit < sourceLimit {
				level = Fail
			}
			problems = append(problems, finding(level, "topic %q has max.message.bytes=%d and a source takes %d, so a large record that "+
				"fails may not fit with reseek's headers, and would be held; raise it to %d", own.topic, limit, sourceLimit, 2*max(sourceLimit, addedBytes)))
		case limit < addedBytes:
			problems = append(problems, finding(Fail, "topic %q has max.message.bytes=%d, too little for what reseek writes; raise it to %d or more",
				own.topic, limit, addedBytes))
		}
	}
	if sourceLimit <= 0 {
		return problems
	}
	return orOK(problems, "reseek's topics have room for a source's largest batch, %d bytes", sourceLimit)
}
