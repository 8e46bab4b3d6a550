package auth

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"reseek/test/internal/expect"
	"reseek/test/internal/kafka"
	"reseek/test/internal/scenario"
	"reseek/test/internal/tunnel"
)

func TestARackReadsFromItsReplicaOnApacheKafka(t *testing.T) {
	cluster := scenario.LaunchKafka(t, kafka.Options{Brokers: 2, Racks: true})
	proxy := tunnel.New(t)
	s := scenario.New(t, scenario.Brokers(cluster.Addrs()...))
	large := s.Named("large")
	large.Value = make([]byte, 512<<10)
	rand.Read(large.Value)
	s.ProduceRecords(large)
	topics, err := s.Admin.ListTopics(s.Context(), s.Topic)
	s.Must(err)
	leaderID := topics[s.Topic].Partitions[0].Leader
	leader, follower := cluster.Brokers[leaderID-1], cluster.Brokers[2-leaderID]
	setKafka(s, scenario.Settings{"rack": fmt.Sprint("rack-", follower.ID), "proxy": "socks5://" + tunnel.Login + "@" + proxy.Addr})

	s.Sidecar.Start()
	s.AwaitFinished()
	s.LetOthersPass("polled")

	if near, far := proxy.Received(follower.Addr()), proxy.Received(leader.Addr()); near < len(large.Value) || far >= len(large.Value) {
		t.Errorf("a record of %d bytes took %d from the follower and %d from the leader", len(large.Value), near, far)
	}
}

// fetchAnswer answers every partition of a fetch with no records.
func fetchAnswer(req *kmsg.FetchRequest, fill func(*kmsg.FetchResponseTopicPartition)) *kmsg.FetchResponse {
	resp := kmsg.NewPtrFetchResponse()
	resp.Version = req.Version
	for _, topic := range req.Topics {
		answer := kmsg.FetchResponseTopic{Topic: topic.Topic, TopicID: topic.TopicID}
		for _, asked := range topic.Partitions {
			p := kmsg.NewFetchResponseTopicPartition()
			p.Partition, p.HighWatermark, p.LastStableOffset = asked.Partition, asked.FetchOffset, asked.FetchOffset
			fill(&p)
			answer.Partitions = append(answer.Partitions, p)
		}
		resp.Topics = append(resp.Topics, answer)
	}
	return resp
}

func TestAFollowerIsBelievedOnlyAboutTheRecordsItHas(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]*kerr.Error{
		"it has fallen silent": {}, "its log is shorter": kerr.OffsetOutOfRange, "it lacks the topic": kerr.UnknownTopicID,
	} {
		t.Run(name, func(t *testing.T) {
			cluster := inProcessKafka(t, kfake.NumBrokers(2))
			s := scenario.New(t, scenario.Brokers(cluster.ListenAddrs()...))
			source, follower := cluster.TopicInfo(s.Topic).TopicID, 1-cluster.LeaderFor(s.Topic, 0)
			cluster.SetFollowers(s.Topic, 0, []int32{follower})
			var failing atomic.Bool
			var served, failed atomic.Int32
			cluster.ControlKey(kmsg.Fetch.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
				cluster.KeepControl()
				req := r.(*kmsg.FetchRequest)
				ofSource := slices.ContainsFunc(req.Topics, func(topic kmsg.FetchRequestTopic) bool { return topic.TopicID == source })
				switch {
				case req.Rack != "" && cluster.CurrentNode() != follower:
					if !ofSource || len(req.Topics) > 1 {
						t.Error("a replica of one of reseek's own topics was asked for")
					}
					return fetchAnswer(req, func(p *kmsg.FetchResponseTopicPartition) { p.PreferredReadReplica = follower }), nil, true
				case !ofSource || cluster.CurrentNode() != follower:
				case req.Rack == "": // as on Redpanda
					return fetchAnswer(req, func(p *kmsg.FetchResponseTopicPartition) { p.ErrorCode = kerr.NotLeaderForPartition.Code }), nil, true
				case failing.Load() && len(req.Topics) == 1:
					failed.Add(1)
					return fetchAnswer(req, func(p *kmsg.FetchResponseTopicPartition) { p.ErrorCode = fault.Code }), nil, true
				default:
					served.Add(1)
				}
				return nil, nil, false
			})
			// With a wait of their own, the source's polls share no request with those of the reference topic.
			setKafka(s, scenario.Settings{"rack": "near", "fetch.max_wait": "100ms"})
			s.Produce("first")
			s.Sidecar.Start()
			s.AwaitAccepted("first")
			if served.Load() == 0 {
				t.Error("the follower was not read")
			}

			failing.Store(true)
			s.Await("the follower to fail", func() bool { return failed.Load() > 0 })
			s.Target.Answer("retried", http.StatusInternalServerError)
			s.Produce("retried")
			s.AwaitRequests("retried", 2)
			s.Target.Answer("retried", http.StatusOK)
			s.AwaitFinished()

			s.RequireNoDeadLetters()
			expect.Equal(t, "requests for the first record", len(s.Requests("first")), 1)
			expect.Equal(t, "errors", s.Sidecar.Log().With("level", "ERROR").String(), "")
		})
	}
}

func TestFetchAndHeartbeatSettingsReachTheBroker(t *testing.T) {
	cluster := inProcessKafka(t)
	// At the default interval, that many heartbeats take longer than a scenario waits.
	const enoughHeartbeats = 100
	s := scenario.New(t, scenario.Brokers(cluster.ListenAddrs()...), scenario.Set("heartbeat_interval", "10ms"))
	setKafka(s, scenario.Settings{"fetch.max_bytes": "2KiB", "fetch.min_bytes": "1KiB", "fetch.max_wait": "70ms"})
	source := cluster.TopicInfo(s.Topic).TopicID
	var heartbeats, gathering, ownPolls atomic.Int32
	cluster.Control(func(r kmsg.Request) (kmsg.Response, error, bool) {
		switch req := r.(type) {
		case *kmsg.HeartbeatRequest:
			heartbeats.Add(1)
		case *kmsg.FetchRequest:
			switch {
			case req.MaxBytes != 2<<10 || req.MinBytes == 0 || len(req.Topics) == 0:
			case req.Topics[0].TopicID == source && req.MinBytes == 1<<10 && req.MaxWaitMillis == 70:
				gathering.Add(1)
			case req.Topics[0].TopicID != source && req.MinBytes == 1:
				ownPolls.Add(1)
			}
		}
		return nil, nil, false
	})
	s.Sidecar.Start()
	s.Await("the settings to show", func() bool {
		return heartbeats.Load() >= enoughHeartbeats && gathering.Load() > 0 && ownPolls.Load() > 0
	})

	s.LetOthersPass("below-min-bytes")
	large := s.Named("above-max-bytes")
	large.Value = make([]byte, 64<<10)
	rand.Read(large.Value)
	s.ProduceRecords(large)
	s.AwaitFinished()
	expect.Equal(t, "records accepted", s.Target.Counts().Requests, 2)
}
