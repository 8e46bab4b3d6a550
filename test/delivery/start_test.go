package delivery

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
	"reseek/test/internal/tunnel"
)

func TestStartingDuringAnOpenTransactionSendsAllOfIt(t *testing.T) {
	t.Parallel()
	for name, begin := range map[string]func(*scenario.Scenario){
		"start latest": func(s *scenario.Scenario) { s.Settings["start"] = "latest" },
		"start at a later time": func(s *scenario.Scenario) {
			s.Settings["start"] = time.Now().Add(time.Hour).UTC().Format(time.RFC3339)
		},
		"offsets set latest": func(s *scenario.Scenario) { s.Operate(0, "offsets", "set", "latest", "--yes") },
	} {
		t.Run(name, func(t *testing.T) {
			s := scenario.New(t)
			s.Produce("old")
			s.ExpectDropped("old")
			producer := s.NewClient(kgo.TransactionalID(s.Unique("producer")), kgo.TransactionTimeout(5*time.Minute))
			debit, credit := s.Named("debit"), s.Named("credit")
			s.Must(producer.BeginTransaction())
			s.Must(producer.ProduceSync(s.Context(), debit).FirstErr())

			begin(s)
			s.Sidecar.Start()
			s.AwaitOwned()
			s.Must(producer.ProduceSync(s.Context(), credit).FirstErr())
			s.Must(producer.EndTransaction(s.Context(), kgo.TryCommit))
			s.Expect(debit, credit)

			s.AwaitFinished()
			s.RequireSent("old", 0)
			s.RequireSent("debit", 1)
			s.RequireSent("credit", 1)
		})
	}
}

// At 100 ms from Kafka, 100 round trips in sequence take 10 s.
func TestFirstStartWithManyPartitionsTakesFewRoundTripsAndSaysSo(t *testing.T) {
	const partitions, most = 200, 100
	s := scenario.New(t, scenario.Partitions(partitions), scenario.Set("session_timeout", "45s"))
	link := tunnel.NewRounds(t)
	s.Global["kafka.proxy"] = link.URL()
	delete(s.Global, "kafka.metadata_refresh")
	var records []*kgo.Record
	for number := range int32(partitions) {
		records = append(records, &kgo.Record{Partition: number, Value: fmt.Append(nil, "order-", number)})
	}
	s.ProduceRecords(records...)

	s.Sidecar.Start()
	link.Run(s.Sidecar.Busy)
	var rounds int
	s.Await("a record of every partition", func() bool {
		done := s.Target.Counts().Requests >= partitions
		rounds = link.Count()
		return done || rounds > most
	})
	t.Log("round trips in sequence:", rounds)
	if rounds > most {
		t.Fatalf("it took more than %d round trips in sequence", most)
	}
	s.Sidecar.AwaitLog("connector starting", "group", s.Group())
	s.Sidecar.AwaitLog("start stored", "partitions", "200")
	s.AwaitFinished()
	s.Sidecar.Stop() // while the link still passes answers
}

// overtakeWithFirstStart calls begin, and holds back the first request for the commits until another instance has made the
// connector's first start.
func overtakeWithFirstStart(t *testing.T, s *scenario.Scenario, begin func()) {
	t.Helper()
	if s.Fake == nil {
		t.Skip("needs the in-process broker")
	}
	var held atomic.Bool
	overtaken, release := context.WithCancel(t.Context())
	defer release()
	s.Fake.ControlKey(kmsg.OffsetFetch.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		if !held.Swap(true) {
			s.Fake.SleepControl(func() { <-overtaken.Done() })
		}
		return nil, nil, false
	})
	begin()
	s.Await("a request for the commits", held.Load)
	s.AddInstance().Start()
	s.AwaitCommitsWith(2, "")
}

func TestFirstStartThatAnotherInstanceOvertakesFindsNothingLost(t *testing.T) {
	s := scenario.New(t, scenario.Partitions(2))
	overtakeWithFirstStart(t, s, s.Sidecar.Start)

	s.Sidecar.AwaitLog("connector started")
	s.Produce("order")
	s.AwaitFinished()
}

func TestCheckThatAFirstStartOvertakesFindsNothingLost(t *testing.T) {
	s := scenario.New(t, scenario.Partitions(2))
	s.Check().ExpectFindings(t, 0, "OK group ")
	var (
		checking sync.WaitGroup
		result   scenario.Result
	)
	defer checking.Wait()
	path := s.Sidecar.Config()
	overtakeWithFirstStart(t, s, func() {
		checking.Go(func() { result = scenario.Reseek(t, nil, "check", "-c", path) })
	})

	checking.Wait()
	result.ExpectFindings(t, 0, "OK group ")
}

func TestBrokerThatHasNotHeardOfTheTopicsDeletesNone(t *testing.T) {
	s, cluster := scenario.NewOnFakeCluster(t, nil)
	s.Sidecar.Start()
	s.LetOthersPass("before")
	s.Sidecar.Stop()
	current, err := kmsg.NewPtrMetadataRequest().RequestWith(s.Context(), s.Client)
	s.Must(err)

	// The broker that lags is whichever reseek first asks about the reference topic.
	const none = -1
	var lagging atomic.Int32
	lagging.Store(none)
	defer lagging.Store(int32(len(current.Brokers))) // no broker has this number
	cluster.ControlKey(kmsg.Metadata.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		resp := req.ResponseKind().(*kmsg.MetadataResponse)
		resp.Brokers, resp.ControllerID, resp.ClusterID = current.Brokers, current.ControllerID, current.ClusterID
		for _, asked := range req.(*kmsg.MetadataRequest).Topics {
			if asked.Topic != nil && *asked.Topic == s.ReferenceTopic() {
				lagging.CompareAndSwap(none, cluster.CurrentNode())
			}
			resp.Topics = append(resp.Topics, kmsg.MetadataResponseTopic{Topic: asked.Topic, ErrorCode: kerr.UnknownTopicOrPartition.Code})
		}
		return resp, nil, lagging.Load() == cluster.CurrentNode()
	})

	s.Sidecar.Start()
	s.Sidecar.AwaitLog("connector started")
	s.LetOthersPass("after")
	expect.Equal(t, "lines about a deletion", s.Sidecar.Log().Containing("deleted").String(), "")
	expect.Equal(t, "lines about a missing topic", s.Sidecar.Log().With("msg", "source topic missing").String(), "")
}

func TestBrokerThatListsNoBrokersDeletesNoTopic(t *testing.T) {
	s := scenario.Start(t)
	if s.Fake == nil {
		t.Skip("needs the in-process broker")
	}
	s.LetOthersPass("ok")
	s.Target.Answer("stuck", 500)
	s.Produce("stuck")
	s.AwaitReference("stuck", stored.Retrying)

	// A broker answers like this from when it listens until it has the cluster's metadata.
	var starting atomic.Bool
	starting.Store(true)
	defer starting.Store(false)
	s.Fake.ControlKey(kmsg.Metadata.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		s.Fake.KeepControl()
		resp := req.ResponseKind().(*kmsg.MetadataResponse)
		for _, asked := range req.(*kmsg.MetadataRequest).Topics {
			resp.Topics = append(resp.Topics, kmsg.MetadataResponseTopic{Topic: asked.Topic, ErrorCode: kerr.UnknownTopicOrPartition.Code})
		}
		return resp, nil, starting.Load()
	})
	s.Await("reseek to take a view of it", func() bool {
		log := s.Sidecar.Log()
		return len(log.With("msg", "cannot reach Kafka").Containing("lists no brokers"))+len(log.Containing("deleted")) > 0
	})
	starting.Store(false)

	s.Target.Answer("stuck", 200)
	s.AwaitFinished()
	expect.Equal(t, "lines about a deletion", s.Sidecar.Log().Containing("deleted").String(), "")
	expect.Equal(t, "lines about a missing topic", s.Sidecar.Log().With("msg", "source topic missing").String(), "")
	s.RequireNoDeadLetters()
}
