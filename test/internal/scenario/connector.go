package scenario

import (
	"errors"
	"maps"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/record"
	"reseek/test/internal/stored"
	"reseek/test/internal/target"
)

// Connector is one configured connector with its source topic and its target.
type Connector struct {
	Name     string
	Topic    string
	Target   *target.Target
	Settings Settings // read when an instance starts

	s          *Scenario
	partitions int32
	tenants    bool
	produced   []record.Record
	byName     map[string]record.Record
	dropped    map[record.ID]bool
	tails      map[string]*stored.Tail
}

// AddConnector adds a connector to the instances started from now on.
func (s *Scenario) AddConnector(word string, opts ...Option) *Connector {
	s.tb.Helper()
	o := newOptions(opts)
	c := &Connector{
		Name: s.Unique(word), Topic: s.Unique(word), Target: target.New(s.tb),
		s: s, partitions: o.partitions, tenants: o.tenants,
		byName: map[string]record.Record{}, dropped: map[record.ID]bool{}, tails: map[string]*stored.Tail{},
	}
	c.Settings = Settings{
		"topics":            "[" + c.Topic + "]",
		"session_timeout":   "10s",
		"http.url":          c.Target.URL(),
		"retry.backoff":     "50ms",
		"retry.max_backoff": "200ms",
		// So that a record which a test keeps failing stays open however slowly the test runs.
		"retry.max_attempts": "unlimited",
	}
	maps.Copy(c.Settings, o.settings)
	if !o.noTopic {
		s.CreateTopic(c.Topic, o.partitions, o.topicConfig)
	}
	s.connectors = append(s.connectors, c)
	s.tb.Cleanup(c.finish) // Registered after the target's clean-up, to run before it.
	return c
}

// Group returns the connector's consumer group.
func (c *Connector) Group() string { return c.setting("group", "reseek."+c.Name) }

// ReferenceTopic returns the name of the connector's reference topic.
func (c *Connector) ReferenceTopic() string {
	return c.setting("storage.reference_topic", "reseek."+c.Name+".refs")
}

// DeadLetterTopic returns the name of the connector's dead-letter topic.
func (c *Connector) DeadLetterTopic() string {
	return c.setting("storage.dead_letter_topic", "reseek."+c.Name+".dlq")
}

// CopyTopic returns the name of the connector's copy topic.
func (c *Connector) CopyTopic() string {
	return c.setting("storage.copy_topic", "reseek."+c.Name+".copies")
}

// destinationBy returns destinations.by without its YAML quotes.
func (c *Connector) destinationBy() string { return strings.Trim(c.Settings["destinations.by"], `"'`) }

func (c *Connector) setting(path, fallback string) string {
	if value := c.Settings[path]; value != "" {
		return value
	}
	return fallback
}

// References returns every write to the reference topic that the scenario has seen.
func (c *Connector) References() stored.References {
	c.s.tb.Helper()
	return stored.ParseReferences(c.readSoFar(c.ReferenceTopic()))
}

// DeadLetters returns the dead letters so far.
func (c *Connector) DeadLetters() []stored.DeadLetter {
	c.s.tb.Helper()
	letters, err := stored.ParseDeadLetters(c.readSoFar(c.DeadLetterTopic()))
	c.s.Must(err)
	return letters
}

// Copies returns the copies that have not been removed, by key.
func (c *Connector) Copies() map[string]*kgo.Record {
	c.s.tb.Helper()
	return stored.Live(c.readSoFar(c.CopyTopic()))
}

// Commits returns the group's committed offsets.
func (c *Connector) Commits() map[record.Partition]int64 {
	c.s.tb.Helper()
	commits := map[record.Partition]int64{}
	c.s.retryKafkaCall(func() error {
		offsets, err := c.s.Admin.FetchOffsets(c.s.Context(), c.Group())
		if errors.Is(err, kerr.GroupIDNotFound) {
			return nil
		}
		for _, o := range offsets.Sorted() {
			if o.Err == nil && o.At >= 0 {
				commits[record.Partition{Topic: o.Topic, Number: o.Partition}] = o.At
			}
		}
		return errors.Join(err, offsets.Error())
	})
	return commits
}

// readSoFar returns all that the scenario has ever read from a topic, even what Kafka has since removed.
func (c *Connector) readSoFar(topic string) []*kgo.Record {
	c.s.tb.Helper()
	if c.tails[topic] == nil {
		c.tails[topic] = stored.NewTail(c.s.Client, topic)
	}
	records, err := c.tails[topic].Read(c.s.Context())
	c.s.Must(err)
	return records
}

// OutcomeTopic returns the name of the connector's outcomes topic.
func (c *Connector) OutcomeTopic() string { return "reseek." + c.Name + ".outcomes" }
