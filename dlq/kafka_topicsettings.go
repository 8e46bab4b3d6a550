package dlq

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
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
	UncleanElections   bool // a replica that lacks some records may become the leader
}

// Settings returns the settings of the named topics. With an error it still returns those that it could read.
func (c *Cluster) Settings(ctx context.Context, topics ...string) (map[string]TopicSettings, error) {
	settings, forbidden, err := c.permittedSettings(ctx, topics...)
	if err == nil && len(forbidden) > 0 {
		err = fmt.Errorf("read the settings of topic %q, which takes the DescribeConfigs permission: %w", forbidden[0], kerr.TopicAuthorizationFailed)
	}
	return settings, err
}

// permittedSettings is Settings, but lists the topics whose settings reseek may not read, and does not fail for them.
func (c *Cluster) permittedSettings(ctx context.Context, topics ...string) (settings map[string]TopicSettings, forbidden []string, err error) {
	values, forbidden, err := c.describeSettings(ctx, topics)
	settings = map[string]TopicSettings{}
	for topic := range values {
		settings[topic] = parseTopicSettings(values[topic])
	}
	return settings, forbidden, err
}

// describeSettings returns values by topic and name. It does not use kadm, which drops every topic after the first that is forbidden.
func (c *Cluster) describeSettings(ctx context.Context, topics []string) (values map[string]map[string]string, forbidden []string, err error) {
	if len(topics) == 0 {
		return nil, nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	req := kmsg.NewPtrDescribeConfigsRequest()
	for _, topic := range topics {
		req.Resources = append(req.Resources, kmsg.DescribeConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic})
	}
	resp, err := req.RequestWith(ctx, c.client)
	if err != nil {
		return nil, nil, fmt.Errorf("read the settings of topics %v: %w", topics, err)
	}
	values = map[string]map[string]string{}
	for _, topic := range resp.Resources {
		switch refusal := kerr.ErrorForCode(topic.ErrorCode); {
		case errors.Is(refusal, kerr.TopicAuthorizationFailed), errors.Is(refusal, kerr.ClusterAuthorizationFailed):
			forbidden = append(forbidden, topic.ResourceName)
		case refusal != nil:
			err = fmt.Errorf("read the settings of topic %q: %w", topic.ResourceName, refusal)
		default:
			values[topic.ResourceName] = valuesByName(topic.Configs)
		}
	}
	if err == nil && len(resp.Resources) < len(topics) {
		err = fmt.Errorf("read the settings of topics %v: the broker left some out of its answer", topics)
	}
	slices.Sort(forbidden)
	return values, forbidden, err
}

func valuesByName(settings []kmsg.DescribeConfigsResponseResourceConfig) map[string]string {
	values := map[string]string{}
	for _, setting := range settings {
		if setting.Value != nil {
			values[setting.Name] = *setting.Value
		}
	}
	return values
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
		UncleanElections: !cleanElections.isMet(values[cleanElections.name]),
	}
	s.Compacts = strings.Contains(s.policy, "compact")
	s.Deletes = strings.Contains(s.policy, "delete")
	if s.Deletes {
		s.Retention = duration("retention.ms")
		if size := number("retention.bytes"); size >= 0 && size < math.MaxInt64 {
			s.RetentionBytes = max(size, 1)
		}
	}
	return s
}
