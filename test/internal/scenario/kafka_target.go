package scenario

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

// NewWithKafkaTarget is [New] for a connector that writes to the topic out, which the test has yet to create.
func NewWithKafkaTarget(tb testing.TB, opts ...Option) (s *Scenario, out string) {
	tb.Helper()
	s = New(tb, append(opts, Set("http.url", ""))...)
	delete(s.Sidecar.Settings, "http.headers."+InstanceHeader)
	out = s.Unique("out")
	s.Settings["kafka.topic"] = out
	return s, out
}

// MarkDelivered tells the audit, which sees only HTTP, that these records were read from a Kafka target.
// It returns their values.
func (c *Connector) MarkDelivered(records []*kgo.Record) (values []string) {
	c.s.tb.Helper()
	for _, r := range records {
		values = append(values, string(r.Value))
	}
	c.ExpectDropped(values...)
	return values
}
