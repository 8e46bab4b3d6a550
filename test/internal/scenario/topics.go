package scenario

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"reseek/test/internal/stored"
)

// CreateTopic creates a topic and waits until it can be read.
func (s *Scenario) CreateTopic(topic string, partitions int32, config map[string]string) {
	s.tb.Helper()
	values := map[string]*string{}
	for name, value := range config {
		values[name] = &value
	}
	_, err := s.Admin.CreateTopic(s.Context(), partitions, -1, values, topic)
	s.Must(err)
	s.awaitPartitions(topic, int(partitions))
}

// GrowTopic adds partitions to a topic until it has this many.
func (s *Scenario) GrowTopic(topic string, partitions int) {
	s.tb.Helper()
	results, err := s.Admin.UpdatePartitions(s.Context(), partitions, topic)
	s.Must(errors.Join(err, results.Error()))
	s.awaitPartitions(topic, partitions)
	s.Client.PurgeTopicsFromProducing(topic) // Or the producer would refuse the new partitions.
}

func (s *Scenario) awaitPartitions(topic string, n int) {
	s.tb.Helper()
	s.retryKafkaCall(func() error {
		ends, err := s.Admin.ListEndOffsets(s.Context(), topic)
		err = errors.Join(err, ends.Error())
		if err == nil && len(ends[topic]) != n {
			err = fmt.Errorf("%s has %d partitions, not %d", topic, len(ends[topic]), n)
		}
		return err
	})
}

// Describe returns the metadata of a topic, and whether it exists.
func (s *Scenario) Describe(topic string) (kmsg.MetadataResponseTopic, bool) {
	s.tb.Helper()
	meta, err := stored.Describe(s.Context(), s.Client, topic)
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		return meta, false
	}
	s.Must(err)
	return meta, true
}

// TopicConfig returns the configs in force on a topic.
func (s *Scenario) TopicConfig(topic string) map[string]string {
	s.tb.Helper()
	config := map[string]string{}
	s.retryKafkaCall(func() error {
		described, err := s.Admin.DescribeTopicConfigs(s.Context(), topic)
		for _, resource := range described {
			err = errors.Join(err, resource.Err)
			for _, c := range resource.Configs {
				config[c.Key] = c.MaybeValue()
			}
		}
		return err
	})
	return config
}

// AlterTopic changes configs of a topic and waits until the broker reports them.
func (s *Scenario) AlterTopic(topic string, config map[string]string) {
	s.tb.Helper()
	var changes []kadm.AlterConfig
	for name, value := range config {
		changes = append(changes, kadm.AlterConfig{Op: kadm.SetConfig, Name: name, Value: &value})
	}
	results, err := s.Admin.AlterTopicConfigs(s.Context(), changes, topic)
	s.Must(err)
	s.Must(results[0].Err)
	s.Await("the new configs of "+topic, func() bool {
		got := s.TopicConfig(topic)
		maps.DeleteFunc(got, func(name, _ string) bool { return config[name] == "" })
		return maps.Equal(got, config)
	})
}

// Read returns the committed records that a topic holds now.
func (s *Scenario) Read(topic string) []*kgo.Record {
	s.tb.Helper()
	records, err := stored.NewTail(s.Client, topic).Read(s.Context())
	s.Must(err)
	return records
}

// Compact has the broker compact a topic until what it holds passes a test. Kafka
// leaves the newest segment alone, so this appends tombstones of an unused key to roll it.
func (s *Scenario) Compact(topic string, done func([]*kgo.Record) bool) {
	s.tb.Helper()
	if s.Fake == nil {
		s.AlterTopic(topic, map[string]string{"min.compaction.lag.ms": "0", "segment.ms": "100", "min.cleanable.dirty.ratio": "0.0"})
	}
	meta, _ := s.Describe(topic)
	s.Await(topic+" to be compacted", func() bool {
		for _, p := range meta.Partitions {
			s.Must(s.Client.ProduceSync(s.Context(), &kgo.Record{Topic: topic, Partition: p.Partition, Key: []byte("!roll")}).FirstErr())
		}
		if s.Fake != nil {
			s.Fake.Compact()
		}
		return done(s.Read(topic))
	})
}

// deleteTopics leaves a shared cluster as the scenario found it.
func (s *Scenario) deleteTopics() {
	topics, err := s.Admin.ListTopics(s.Context())
	s.Must(err)
	var own, groups []string
	for name := range topics {
		if strings.Contains(name, s.prefix) {
			own = append(own, name)
		}
	}
	for _, c := range s.connectors {
		groups = append(groups, c.Group())
	}
	_, err = s.Admin.DeleteTopics(s.Context(), own...)
	s.Must(err)
	_, _ = s.Admin.DeleteGroups(s.Context(), groups...) // One that still lists a killed member expires by itself.
}

// TopicID returns a topic's ID, spelt as reseek stores it.
func (s *Scenario) TopicID(topic string) string {
	s.tb.Helper()
	meta, _ := s.Describe(topic)
	return base64.RawURLEncoding.EncodeToString(meta.TopicID[:])
}
