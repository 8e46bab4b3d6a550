package dlq

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// TopicSettings is what a topic's configuration means for the records in it.
type TopicSettings struct {
	policy             string // cleanup.policy, as Kafka gives it
	Compacts, Deletes  bool
	Retention          time.Duration // 0 unless records are deleted by age
	RetentionBytes     int64         // 0 unless records are deleted by size
	TombstoneRetention time.Duration
	CompactionLag      time.Duration // how old a record must be before compaction looks at it
	MaxMessageBytes    int64
}

// Settings describes the named topics. With an error it still returns those that it could.
func (c *Cluster) Settings(ctx context.Context, topics ...string) (map[string]TopicSettings, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	described, err := c.admin.DescribeTopicConfigs(ctx, topics...)
	if err != nil {
		err = fmt.Errorf("read the settings of topics %v: %w", topics, err)
	}
	settings := map[string]TopicSettings{}
	for _, topic := range described {
		if topic.Err != nil {
			err = fmt.Errorf("read the settings of topic %q, which takes the DescribeConfigs permission: %w", topic.Name, topic.Err)
			continue
		}
		values := map[string]string{}
		for _, c := range topic.Configs {
			values[c.Key] = c.MaybeValue()
		}
		settings[topic.Name] = parseTopicSettings(values)
	}
	return settings, err
}

func parseTopicSettings(values map[string]string) TopicSettings {
	number := func(name string) int64 {
		n, err := strconv.ParseInt(values[name], 10, 64)
		if err != nil {
			return -1
		}
		return n
	}
	// Kafka writes "never" as -1 or as the largest number, and 0 means "at once".
	duration := func(name string) time.Duration {
		if ms := number(name); ms >= 0 && ms < math.MaxInt64/int64(time.Millisecond) {
			return time.Duration(max(ms, 1)) * time.Millisecond
		}
		return 0
	}
	s := TopicSettings{
		policy: values["cleanup.policy"], MaxMessageBytes: number("max.message.bytes"),
		TombstoneRetention: duration("delete.retention.ms"), CompactionLag: duration("min.compaction.lag.ms"),
	}
	s.Compacts, s.Deletes = strings.Contains(s.policy, "compact"), strings.Contains(s.policy, "delete")
	if s.Deletes {
		s.Retention = duration("retention.ms")
		if size := number("retention.bytes"); size >= 0 && size < math.MaxInt64 {
			s.RetentionBytes = max(size, 1)
		}
	}
	return s
}
