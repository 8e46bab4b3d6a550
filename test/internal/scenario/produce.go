package scenario

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"net/http"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/record"
	"reseek/test/internal/target"
)

// Names returns n names from a format with one number in it, counting from 0.
func Names(format string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf(format, i)
	}
	return names
}

// Named returns the record that a name stands for. Its value is the name, and
// its key, which picks the partition, is the name up to any colon: "ann:1" and
// "ann:2" share a key, and "bob" has its own. With [Tenants], a tenant and a slash may come first.
func (c *Connector) Named(name string) *kgo.Record {
	key, _, _ := strings.Cut(name, ":")
	var headers []kgo.RecordHeader
	if slash := strings.LastIndex(key, "/"); c.tenants && slash >= 0 {
		headers = []kgo.RecordHeader{{Key: target.TenantHeader, Value: []byte(key[:slash])}}
		key = key[slash+1:]
	}
	partition := crc32.ChecksumIEEE([]byte(key)) % uint32(c.partitions)
	return &kgo.Record{Topic: c.Topic, Partition: int32(partition), Key: []byte(key), Value: []byte(name), Headers: headers}
}

// Produce writes the named records to the source topic, in order.
func (c *Connector) Produce(names ...string) {
	c.s.tb.Helper()
	records := make([]*kgo.Record, len(names))
	for i, name := range names {
		records[i] = c.Named(name)
	}
	c.ProduceRecords(records...)
}

// ProduceTo writes the named records to a given partition of a given topic.
func (c *Connector) ProduceTo(topic string, partition int32, names ...string) {
	c.s.tb.Helper()
	for _, name := range names {
		r := c.Named(name)
		r.Topic, r.Partition = topic, partition
		c.ProduceRecords(r)
	}
}

// ProduceRecords writes records, to the source topic unless they name another, and expects them.
func (c *Connector) ProduceRecords(records ...*kgo.Record) {
	c.s.tb.Helper()
	for _, r := range records {
		r.Topic = cmp.Or(r.Topic, c.Topic)
	}
	c.s.Must(c.s.Client.ProduceSync(c.s.Context(), records...).FirstErr())
	c.Expect(records...)
}

// Expect adds records that are already in Kafka to those that the audit accounts for.
// Each is known by its value from then on, or by its key and ":null" if it has none.
func (c *Connector) Expect(records ...*kgo.Record) {
	for _, r := range records {
		name := string(r.Value)
		if r.Value == nil {
			name = string(r.Key) + ":null"
		}
		c.byName[name] = record.From(r)
		c.produced = append(c.produced, record.From(r))
	}
}

// ExpectDropped declares that the named records are meant to vanish: skipped, discarded or compacted away.
func (c *Connector) ExpectDropped(names ...string) {
	c.s.tb.Helper()
	for _, name := range names {
		c.dropped[c.ID(name)] = true
	}
}

// Record returns the record with this name; the newest, if there are several.
func (c *Connector) Record(name string) record.Record {
	r, ok := c.byName[name]
	if !ok {
		c.s.tb.Helper()
		c.s.tb.Fatalf("no record named %.40q was produced", name)
	}
	return r
}

// ID returns the place of the named record.
func (c *Connector) ID(name string) record.ID { return c.Record(name).ID }

// Requests returns the requests for the named record so far.
func (c *Connector) Requests(name string) []target.Request { return c.Target.RequestsFor(c.ID(name)) }

// IDs returns the places of the named records, as commands print them.
func (c *Connector) IDs(names ...string) (ids []string) {
	for _, name := range names {
		ids = append(ids, c.ID(name).String())
	}
	return ids
}

// OddName is a destination that must stay text in a key, a URL, a terminal and a page.
const OddName = "../<b>100%,\u202e?#"

// NamesOverKeys returns n names that take turns among some keys.
func NamesOverKeys(prefix string, n, keys int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf("%s-%d:%d", prefix, i%keys, i/keys)
	}
	return names
}

// Header returns a record's header.
func Header(name, value string) kgo.RecordHeader {
	return kgo.RecordHeader{Key: name, Value: []byte(value)}
}

// EveryByte returns each of the 256 bytes once.
func EveryByte() []byte {
	all := make([]byte, 256)
	for i := range all {
		all[i] = byte(i)
	}
	return all
}

// ProduceStamped writes the named records as if they had been produced at another time.
func (c *Connector) ProduceStamped(at time.Time, names ...string) {
	c.s.tb.Helper()
	records := make([]*kgo.Record, len(names))
	for i, name := range names {
		records[i] = c.Named(name)
		records[i].Timestamp = at
	}
	c.ProduceRecords(records...)
}

// ProducePayload writes a record with any key and value, and returns the name by which the scenario knows it.
func (c *Connector) ProducePayload(key, value []byte) string {
	c.s.tb.Helper()
	c.ProduceRecords(&kgo.Record{Key: key, Value: value})
	return string(value)
}

// RejectOnce produces the named records and waits until they are dead letters. The target
// answers the first request for each with status, and accepts any later one.
func (c *Connector) RejectOnce(status int, names ...string) {
	c.s.tb.Helper()
	for _, name := range names {
		c.Target.Answer(name, status, http.StatusOK)
	}
	c.Produce(names...)
	c.AwaitFinished()
}
