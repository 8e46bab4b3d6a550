package delivery

import (
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

func TestHealthyRecordsArriveOnceAcrossRestarts(t *testing.T) {
	s := scenario.New(t, scenario.Partitions(3))
	s.Produce(scenario.Names("before-%d", 100)...)
	s.Sidecar.Start()
	s.AwaitFinished()
	s.Sidecar.Signal(syscall.SIGINT)
	expect.Equal(t, "exit status after SIGINT", s.Sidecar.AwaitExit(), 0)

	s.Produce(scenario.Names("after-%d", 100)...)
	s.Sidecar.Start()
	s.AwaitFinished()
	expect.Equal(t, "requests", s.Target.Counts().Requests, 200)
	s.RequireNoDeadLetters()
}

func TestConnectorsOnOneTopicKeepTheirOwnPlaceAndFailures(t *testing.T) {
	s := scenario.New(t)
	billing := s.AddConnector("billing", scenario.NoTopic(), scenario.Set("topics", "["+s.Topic+"]"), scenario.Set("group", s.Unique("accounts")))
	billing.Target.Answer("order", http.StatusInternalServerError)
	s.Produce("order")
	billing.Expect(s.Read(s.Topic)...)
	s.Sidecar.Start()

	billing.AwaitReference("order", stored.Retrying)
	billing.AwaitCommitPast("order")
	s.AwaitFinished()
	expect.Equal(t, "requests to the healthy target", len(s.Requests("order")), 1)
}

func TestFailedConnectorDoesNotStopTheOthers(t *testing.T) {
	s := scenario.New(t)
	broken := s.AddConnector("broken")
	s.CreateTopic(broken.ReferenceTopic(), 1, map[string]string{"cleanup.policy": "delete"})
	broken.Produce("stuck")
	s.Sidecar.Start()

	s.Sidecar.AwaitErrors(broken.ReferenceTopic(), 1)
	s.LetOthersPass("order")
	expect.Equal(t, "requests of the failed connector", broken.Target.Counts().Requests, 0)
	s.Sidecar.Kill()
}

func TestPatternPicksUpNewTopics(t *testing.T) {
	s := scenario.New(t, scenario.NoTopic())
	s.Settings["topics"] = `["` + s.Topic + `-*"]`
	old, young, other := s.Topic+"-eu", s.Topic+"-us", "not-"+s.Topic+"-eu"
	s.CreateTopic(old, 1, nil)
	s.CreateTopic(other, 1, nil)
	s.Must(s.Client.ProduceSync(s.Context(), &kgo.Record{Topic: other, Value: []byte("unwanted")}).FirstErr())
	s.ProduceTo(old, 0, "first")
	s.Sidecar.Start()
	s.AwaitAccepted("first")

	s.CreateTopic(young, 2, nil)
	s.Target.Answer("second", http.StatusInternalServerError, http.StatusOK)
	s.ProduceTo(young, 1, "second")
	s.AwaitAccepted("second")
	s.AwaitFinished()
	expect.Equal(t, "partitions owned", s.Sidecar.Owned(s.Connector), map[string]bool{old + "/0": true, young + "/0": true, young + "/1": true})
}

func TestPatternNeverMatchesReseeksOwnTopics(t *testing.T) {
	s := scenario.New(t)
	s.Settings["topics"] = `["*` + s.Name + `*"]`
	s.Settings["storage.dead_letter_topic"] = s.Name + "-failures"
	s.Target.Answer("bad", http.StatusInternalServerError, http.StatusBadRequest)
	s.Produce("bad")
	s.Sidecar.Start()
	s.AwaitDeadLetter("bad")

	// Whatever finds this topic has seen the older ones too.
	later := s.Topic + "-later"
	s.CreateTopic(later, 1, nil)
	s.ProduceTo(later, 0, "good")
	s.AwaitFinished()
	expect.Equal(t, "partitions owned", s.Sidecar.Owned(s.Connector), map[string]bool{s.Topic + "/0": true, later + "/0": true})
}

func TestAddedPartitionIsReadFromItsBeginning(t *testing.T) {
	s := scenario.Start(t, scenario.Set("start", "latest"))
	s.Target.Answer("old", http.StatusInternalServerError)
	s.Produce("old")
	s.AwaitReference("old", stored.Retrying)

	s.GrowTopic(s.Topic, 3)
	s.Target.Answer("new", http.StatusInternalServerError, http.StatusOK)
	s.ProduceTo(s.Topic, 2, "new")
	s.AwaitAccepted("new")

	s.Target.Answer("old", http.StatusOK)
	s.AwaitAccepted("old")
	s.AwaitFinished()
}

func TestStartLatestIsSettledOnceForAllPartitions(t *testing.T) {
	s := scenario.New(t, scenario.Partitions(2), scenario.Set("start", "latest"))
	s.ProduceTo(s.Topic, 0, "old-0")
	s.ProduceTo(s.Topic, 1, "old-1")
	s.ExpectDropped("old-0", "old-1")
	s.Sidecar.Static().Start()
	s.AwaitOwned()
	s.ProduceTo(s.Topic, 0, "new")
	s.AwaitAccepted("new")

	// This partition has delivered nothing, and must not jump to its end again.
	s.Sidecar.Kill()
	s.ProduceTo(s.Topic, 1, "while-down")
	s.Sidecar.Start()
	s.AwaitAccepted("while-down")
	expect.Equal(t, "requests for old records", len(s.Requests("old-0"))+len(s.Requests("old-1")), 0)
}

func TestStartLatestIsNotUsedUpByAMistypedTopic(t *testing.T) {
	s := scenario.New(t, scenario.Set("start", "latest"))
	s.Produce("old")
	s.ExpectDropped("old")
	topics, typo := s.Settings["topics"], s.Unique("typo")
	s.Settings["topics"] = "[" + typo + "]"
	s.Sidecar.Start()
	s.Sidecar.AwaitErrors("start setting cannot be applied", 1)
	s.Sidecar.Stop()

	s.Settings["topics"] = topics
	s.Sidecar.Start()
	s.AwaitOwned()
	s.Produce("new")
	s.AwaitAccepted("new")
	expect.Equal(t, "requests for the old record", len(s.Requests("old")), 0)
}

func TestStartAtATime(t *testing.T) {
	start := time.Now().Add(-time.Hour).Truncate(time.Second)
	s := scenario.New(t, scenario.Set("start", start.UTC().Format(time.RFC3339)))
	for i, name := range []string{"before", "at", "after"} {
		r := s.Named(name)
		r.Timestamp = start.Add(time.Duration(i-1) * time.Minute)
		s.ProduceRecords(r)
	}
	s.ExpectDropped("before")
	s.Sidecar.Start()

	s.AwaitAccepted("at", "after")
	s.AwaitFinished()
	expect.Equal(t, "requests for the earlier record", len(s.Requests("before")), 0)
}

func TestOnlyCommittedTransactionsAreDelivered(t *testing.T) {
	s := scenario.Start(t)
	producer := s.NewClient(kgo.TransactionalID(s.Unique("producer")))
	write := func(name string, end kgo.TransactionEndTry) *kgo.Record {
		r := s.Named(name)
		s.Must(producer.BeginTransaction())
		s.Must(producer.ProduceSync(s.Context(), r).FirstErr())
		s.Must(producer.EndTransaction(s.Context(), end))
		return r
	}
	s.Target.Answer("committed", http.StatusInternalServerError, http.StatusOK)
	write("aborted-1", kgo.TryAbort)
	s.Expect(write("committed", kgo.TryCommit))
	write("aborted-2", kgo.TryAbort)
	s.Produce("plain")

	s.AwaitAccepted("committed", "plain")
	s.AwaitFinished()
	expect.Equal(t, "requests", s.Target.Counts().Requests, 3)
}

func TestEveryCodecIsReadAndSought(t *testing.T) {
	s := scenario.Start(t)
	for name, codec := range map[string]kgo.CompressionCodec{
		"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(),
		"lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
	} {
		value := name + ":" + strings.Repeat("compressible ", 200) // The client sends a batch plain unless compressing shrinks it.
		s.Target.Answer(value, http.StatusInternalServerError)
		r := s.Named(value)
		s.Must(s.NewClient(kgo.ProducerBatchCompression(codec)).ProduceSync(s.Context(), r).FirstErr())
		s.Expect(r)
		s.AwaitReference(value, stored.Retrying)
	}
	s.Sidecar.Stop()

	codecs := map[uint8]bool{}
	for _, r := range s.Read(s.Topic) {
		codecs[r.Attrs.CompressionType()] = true
		s.Target.Answer(string(r.Value), http.StatusOK)
	}
	expect.Equal(t, "codecs in the topic", len(codecs), 5)
	s.Sidecar.Start()
	s.AwaitFinished()
	expect.Equal(t, "records accepted", s.Target.Counts().Accepted, 5)
}

func TestOnNull(t *testing.T) {
	t.Parallel()
	for action, want := range map[string][]string{"send": {"POST true"}, "delete": {"DELETE true"}, "skip": nil} {
		t.Run(action, func(t *testing.T) {
			s := scenario.Start(t, scenario.Set("on_null", action))
			s.ProduceRecords(&kgo.Record{Key: []byte("gone")}, &kgo.Record{Key: []byte("empty"), Value: []byte{}})
			if want == nil {
				s.ExpectDropped("gone:null")
			}
			s.AwaitFinished()

			sent := func(name string) (requests []string) {
				for _, r := range s.Requests(name) {
					requests = append(requests, r.Method+" "+r.Header.Get("Kafka-Tombstone"))
				}
				return requests
			}
			expect.Equal(t, "method and Kafka-Tombstone for a null value", sent("gone:null"), want)
			expect.Equal(t, "method and Kafka-Tombstone for an empty value", sent(""), []string{"POST "})
		})
	}
}
