package storage

import (
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"reseek/test/internal/expect"
	"reseek/test/internal/port"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

func TestOwnTopicsAreCreatedWithSafeSettings(t *testing.T) {
	s := scenario.Start(t)
	compacted := map[string]string{
		"cleanup.policy": "compact", "retention.ms": "-1",
		"segment.ms": "600000", "min.compaction.lag.ms": "600000", "max.compaction.lag.ms": "3600000",
		"delete.retention.ms": "86400000", "unclean.leader.election.enable": "false",
	}
	cluster, err := s.Admin.BrokerMetadata(s.Context())
	s.Must(err)

	for topic, want := range map[string]map[string]string{
		s.ReferenceTopic():  compacted,
		s.CopyTopic():       compacted,
		s.DeadLetterTopic(): {"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"},
	} {
		got := s.TopicConfig(topic)
		for name := range want {
			expect.Equal(t, name+" of "+topic, got[name], want[name])
		}
		meta, _ := s.Describe(topic)
		expect.Equal(t, "replicas of "+topic, len(meta.Partitions[0].Replicas), min(len(cluster.Brokers), 3))
	}
}

func TestOwnTopicsCanBeNamedAndSized(t *testing.T) {
	s := scenario.New(t, scenario.Partitions(3), scenario.Set("storage.partitions", "2"), scenario.Set("storage.dead_letter_retention", "48h"))
	for _, kind := range []string{"reference", "dead_letter", "copy"} {
		s.Settings["storage."+kind+"_topic"] = s.Unique(kind)
	}
	s.Target.Answer("bad", http.StatusInternalServerError, http.StatusBadRequest)
	s.ProduceTo(s.Topic, 2, "bad")
	s.Sidecar.Start()
	s.AwaitDeadLetter("bad")
	s.AwaitTombstone("bad")

	refs, _ := s.Describe(s.ReferenceTopic())
	expect.Equal(t, "partitions of the reference topic", len(refs.Partitions), 2)
	expect.Equal(t, "retention of dead letters", s.TopicConfig(s.DeadLetterTopic())["retention.ms"], "172800000")
	_, exists := s.Describe(s.CopyTopic())
	expect.Equal(t, "the named copy topic exists", exists, true)
	for _, suffix := range []string{".refs", ".dlq", ".copies"} {
		_, exists := s.Describe("reseek." + s.Name + suffix)
		expect.Equal(t, "the default "+suffix+" topic exists", exists, false)
	}
}

func TestGrowingTheReferenceTopicStrandsNothing(t *testing.T) {
	s := scenario.Start(t, scenario.Partitions(4), scenario.Set("storage.partitions", "2"))
	s.Target.AnswerAll(http.StatusInternalServerError)
	names := scenario.Names("order-%d", 4)
	for partition, name := range names {
		s.ProduceTo(s.Topic, int32(partition), name)
		s.AwaitReference(name, stored.Retrying)
		s.AwaitCommitPast(name)
	}
	s.Sidecar.Stop()

	s.GrowTopic(s.ReferenceTopic(), 5)
	s.Target.AnswerAll(http.StatusOK)
	s.Sidecar.Start()
	s.AwaitAccepted(names...)
	s.AwaitFinished()
}

func TestUnsafeTopicIsRefusedWithTheRemedy(t *testing.T) {
	t.Parallel()
	type config = map[string]string
	refs, copies, dlq := (*scenario.Connector).ReferenceTopic, (*scenario.Connector).CopyTopic, (*scenario.Connector).DeadLetterTopic
	for _, tc := range []struct {
		name   string
		topic  func(*scenario.Connector) string
		config config
		remedy string
	}{
		{"references deleted", refs, config{"cleanup.policy": "delete"}, "cleanup.policy=compact"},
		{"references compacted and deleted", refs, config{"cleanup.policy": "compact,delete"}, "cleanup.policy=compact"},
		{"copies deleted", copies, config{"cleanup.policy": "delete"}, "cleanup.policy=compact"},
		{"dead letters compacted", dlq, config{"cleanup.policy": "compact", "retention.ms": "-1"}, "cleanup.policy=delete"},
		{"dead letters expire", dlq, config{"retention.ms": "86400000"}, "retention.ms=-1"},
		{"dead letters limited in size", dlq, config{"retention.ms": "-1", "retention.bytes": "10000000"}, "retention.bytes=-1"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := scenario.New(t)
			topic := tc.topic(s.Connector)
			s.CreateTopic(topic, 1, tc.config)
			s.Produce("order")
			s.Sidecar.Start()

			expect.Equal(t, "exit status", s.Sidecar.AwaitExit(), 1)
			if len(s.Sidecar.Log().Containing(topic).Containing(tc.remedy)) == 0 {
				t.Errorf("no line names both %s and %s", topic, tc.remedy)
			}
			expect.Equal(t, "requests", s.Target.Counts().Requests, 0)
		})
	}
}

func TestMissingSourceTopicIsReportedUntilItAppears(t *testing.T) {
	s := scenario.New(t, scenario.NoTopic())
	late := s.Unique("late") // Unlike the usual topic, it is not named after the connector.
	s.Settings["topics"] = "[" + late + "]"
	s.Sidecar.Start()
	s.Sidecar.AwaitErrors(late, 2)
	_, exists := s.Describe(late)
	expect.Equal(t, "reseek created the source topic", exists, false)

	s.CreateTopic(late, 1, nil)
	s.ProduceTo(late, 0, "order")
	s.AwaitAccepted("order")
}

func TestMissingSourceTopicDoesNotHoldUpTheOthers(t *testing.T) {
	s := scenario.New(t)
	missing := s.Unique("missing")
	s.Settings["topics"] = "[" + strings.Join([]string{missing, s.Topic}, ", ") + "]"
	s.Sidecar.Start()
	s.Sidecar.AwaitErrors(missing, 1)
	s.LetOthersPass("order")
}

func TestUnreachableBrokerIsReportedUntilItAnswers(t *testing.T) {
	s := scenario.New(t)
	seed := port.Unused(t)
	s.Global["kafka.brokers"] = "[" + seed.Addr + "]"
	s.Produce("order")
	s.Sidecar.Start()
	s.Sidecar.AwaitErrors(seed.Addr, 2)

	listener, err := seed.Listen()
	s.Must(err)
	defer listener.Close()
	go forward(listener, s.Brokers[0])
	s.AwaitAccepted("order")
}

// forward passes connections on to addr until the listener closes.
func forward(listener net.Listener, addr string) {
	pump := func(to, from net.Conn) {
		defer to.Close()
		_, _ = io.Copy(to, from)
	}
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		server, err := net.Dial("tcp", addr)
		if err != nil {
			client.Close()
			continue
		}
		go pump(client, server)
		go pump(server, client)
	}
}
