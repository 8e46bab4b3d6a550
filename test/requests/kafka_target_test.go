package requests

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

func valuesOf(records []*kgo.Record) (values []string) {
	for _, r := range records {
		values = append(values, string(r.Value))
	}
	return values
}

func TestKafkaTargetKeepsEveryPartOfARecord(t *testing.T) {
	s, out := scenario.NewWithKafkaTarget(t, scenario.Partitions(3), scenario.Set("kafka.partition", "keep"), scenario.Set("ordering", "partition"))
	s.WaiveAudit()
	s.CreateTopic(out, 3, nil)
	at := time.Now().Add(-time.Hour)
	s.ProduceRecords(
		&kgo.Record{Partition: 2, Key: []byte{0, 255}, Value: []byte{255, 0}, Timestamp: at, Headers: []kgo.RecordHeader{
			{Key: "twice", Value: []byte("1")}, {Key: "twice", Value: []byte{}}, {Key: "null"},
		}},
		&kgo.Record{Partition: 2, Key: []byte("deleted"), Timestamp: at.Add(-time.Minute)},
		&kgo.Record{Partition: 1, Value: []byte("no key")},
		&kgo.Record{Partition: 0, Key: []byte{}, Value: []byte{}},
	)
	s.Sidecar.Start()
	s.AwaitFinished()

	describe := func(topic string) (lines []string) {
		for _, r := range s.Read(topic) {
			lines = append(lines, fmt.Sprintf("%d/%d %#v %#v %#v %d", r.Partition, r.Offset, r.Key, r.Value, r.Headers, r.Timestamp.UnixMilli()))
		}
		return slices.Sorted(slices.Values(lines))
	}
	expect.Equal(t, "the copy", describe(out), describe(s.Topic))
}

func TestKafkaTargetCopiesEachRecordOnceInKeyOrder(t *testing.T) {
	s, out := scenario.NewWithKafkaTarget(t, scenario.Partitions(3), scenario.Set("kafka.compression", "zstd"), scenario.Set("kafka.linger", "2ms"))
	s.CreateTopic(out, 5, nil)
	names := keyedNames(200, 0, 15)
	s.Produce(names...)
	s.Sidecar.Start()
	s.AwaitFinished()

	records := s.Read(out)
	expectInKeyOrder(t, s, records, names)
	expect.Equal(t, "records", len(records), len(names))
	if !slices.ContainsFunc(records, func(r *kgo.Record) bool { return r.Attrs.CompressionType() == uint8(kgo.CodecZstd) }) {
		t.Error("no batch is compressed with zstd")
	}
	if slices.ContainsFunc(records, func(r *kgo.Record) bool { return r.ProducerID < 0 }) {
		t.Error("a write was not idempotent")
	}
}

func TestKafkaTargetRoutesEachRecordAndFailsOnlyItsKey(t *testing.T) {
	s, out := scenario.NewWithKafkaTarget(t, scenario.Set("kafka.provenance", "true"), scenario.Set("on_null", "skip"))
	s.Settings["kafka.topic"] = `"{header.to}"`
	s.CreateTopic(out, 1, nil)
	late := s.Unique("late")
	send := func(name, to string) {
		r := s.Named(name)
		r.Headers = []kgo.RecordHeader{{Key: "to", Value: []byte(to)}}
		s.ProduceRecords(r)
	}
	send("ann:1", late)
	send("ann:2", out)
	send("bad", "no such name")
	send("loop", s.Topic)
	send("bob", out)
	s.ProduceRecords(&kgo.Record{Key: []byte("skipped")})
	s.ExpectDropped("skipped:null")
	s.Sidecar.Start()

	expect.Equal(t, "reason", s.AwaitDeadLetter("bad").Reason, stored.Invalid)
	s.AwaitReference("loop", stored.Held)
	s.AwaitReference("ann:1", stored.Retrying)
	s.AwaitReference("ann:2", stored.Waiting)
	s.AwaitCommitPast("skipped:null")
	expect.Equal(t, "delivered while a topic is missing", s.MarkDelivered(s.Read(out)), []string{"bob"})

	s.CreateTopic(late, 1, nil)
	s.AwaitTombstone("ann:1", "ann:2")
	expect.Equal(t, "the late topic", s.MarkDelivered(s.Read(late)), []string{"ann:1"})
	expect.Equal(t, "the other", s.MarkDelivered(s.Read(out)), []string{"bob", "ann:2"})
	expect.Equal(t, "dead letters", len(s.DeadLetters()), 1)
	expect.Equal(t, "source records", len(s.Read(s.Topic)), 6)

	headers := map[string]string{}
	for _, h := range s.Read(out)[0].Headers {
		headers[h.Key] = string(h.Value)
	}
	expect.Equal(t, "provenance", []string{headers["reseek.source.topic"], headers["reseek.source.offset"]}, []string{s.Topic, "4"})
	expect.Equal(t, "length of the idempotency key", len(headers["reseek.idempotency_key"]), 32)
	if log := s.Sidecar.Log(); len(log.Containing(late))+len(log.Containing("no such name")) > 0 {
		t.Errorf("the log has a record's text:\n%s", log)
	}
}

func TestKafkaTargetWaitsForAMissingOrRecreatedTopic(t *testing.T) {
	s, out := scenario.NewWithKafkaTarget(t, scenario.Set("retry.max_attempts", "1"))
	for round := range 2 {
		names := keyedNames(30, 3*round, 3)
		s.Produce(names...)
		if round == 0 {
			s.Sidecar.Start()
		}
		s.Await("the missing topic to be blamed", func() bool {
			for _, ref := range s.References().Open() {
				if strings.Contains(ref.Error, "does not exist") {
					return true
				}
			}
			return false
		})
		s.CreateTopic(out, 2, nil)
		s.AwaitFinished()
		expectInKeyOrder(t, s, s.Read(out), names)

		s.RemoveTopic(out)
	}
	s.RequireNoDeadLetters()
}

func TestKafkaTargetTakesMappedRecords(t *testing.T) {
	s, out := scenario.NewWithKafkaTarget(t, scenario.Set("mapping.filter", ".paid"), scenario.Set("mapping.value", `"{total}"`), scenario.Set("kafka.key", `"{value.id}"`))
	s.WaiveAudit()
	s.CreateTopic(out, 1, nil)
	s.Produce(`{"id": 1, "paid": false, "total": 5}`, `{"id": 2, "paid": true, "total": 7}`)
	s.Check("--sample").ExpectFindings(t, 0, `Key: "2"`, `\{"total":7\}`)
	s.Check("--sample", s.Topic+"/0/0").ExpectFindings(t, 0, "# .* would leave out .*: mapping.filter is not true")
	s.Sidecar.Start()
	s.AwaitFinished()

	var got []string
	for _, r := range s.Read(out) {
		got = append(got, string(r.Key)+" "+string(r.Value))
	}
	expect.Equal(t, "the target", got, []string{`2 {"total":7}`})
	s.RequireNoDeadLetters()
}

func TestKafkaTargetRefusesALoop(t *testing.T) {
	s, _ := scenario.NewWithKafkaTarget(t)
	s.Produce("order")
	s.Settings["kafka.topic"] = s.Topic
	refused := func(status int, command, want string) {
		t.Helper()
		if got := scenario.Reseek(t, nil, command, "-c", s.Sidecar.Config()); got.Status != status || !strings.Contains(got.Stdout+got.Stderr, want) {
			t.Errorf("%s: want status %d and %q, got %+v", command, status, want, got)
		}
	}
	refused(2, "run", "would loop for ever")

	alias := strings.Replace(s.Brokers[0], "127.0.0.1", "localhost", 1)
	s.Settings["kafka.brokers"] = "[" + alias + "]"
	refused(2, "run", "would loop for ever")
	refused(1, "check", "would loop for ever")
	expect.Equal(t, "the source", valuesOf(s.Read(s.Topic)), []string{"order"})
}

func TestCheckTestsAKafkaTarget(t *testing.T) {
	s, out := scenario.NewWithKafkaTarget(t, scenario.Partitions(2), scenario.Set("kafka.partition", "keep"), scenario.Set("kafka.key", "none"))
	s.ProduceTo(s.Topic, 0, "ann:\x1b")
	s.Check().ExpectFindings(t, 1, "FAIL target .*does not exist")
	s.CreateTopic(out, 1, map[string]string{"cleanup.policy": "compact", "max.message.bytes": "2000"})
	s.Check().ExpectFindings(t, 1, "FAIL target .*needs 2", "FAIL target .*is compacted", "WARN target .*max.message.bytes=2000")

	s.Settings["kafka.partition"], s.Settings["kafka.key"], s.Settings["kafka.max_record_bytes"] = "", `"k-{key}"`, "1500"
	s.Check().ExpectFindings(t, 0, "OK target found "+out)
	s.Check("--sample").ExpectFindings(t, 0, "Topic: "+out, `Key: "k-ann"`, `ann:\\x1b`)
	s.Check("--print-acls").ExpectFindings(t, 0, "kafka-acls.sh .* --operation Write --topic "+out)
	expect.Equal(t, "records written", len(s.Read(out)), 0)
}
