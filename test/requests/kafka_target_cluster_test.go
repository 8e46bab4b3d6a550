package requests

import (
	"net"
	"strconv"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"reseek/test/internal/expect"
	"reseek/test/internal/kafka"
	"reseek/test/internal/port"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

// secondCluster is a cluster of one broker, of the same kind as the scenario's, that keeps its data through a restart.
type secondCluster struct {
	addr        string
	stop, start func()
}

func newSecondCluster(t *testing.T, s *scenario.Scenario) secondCluster {
	t.Helper()
	if scenario.OnRealKafka() {
		cluster, err := kafka.Start(kafka.Options{HeapMiB: 256})
		s.Must(err)
		t.Cleanup(cluster.Close)
		broker := cluster.Brokers[0]
		return secondCluster{broker.Addr(), broker.Kill, func() { s.Must(broker.Start()) }}
	}
	reserved := port.Unused(t)
	_, text, _ := net.SplitHostPort(reserved.Addr)
	number, err := strconv.Atoi(text)
	s.Must(err)
	dir := t.TempDir()
	var fake *kfake.Cluster
	c := secondCluster{reserved.Addr, func() { fake.Close() }, func() {
		fake, err = kfake.NewCluster(kfake.Ports(number), kfake.DataDir(dir), kfake.ClusterID("second"))
		s.Must(err)
	}}
	c.start()
	t.Cleanup(c.stop)
	return c
}

func TestKafkaTargetMirrorsThroughAnOutageOfTheOtherCluster(t *testing.T) {
	s, _ := scenario.NewWithKafkaTarget(t, scenario.Partitions(2), scenario.Set("retry.max_attempts", "1"))
	far := newSecondCluster(t, s)
	client := s.NewClient(kgo.SeedBrokers(far.addr))
	_, err := kadm.NewClient(client).CreateTopic(s.Context(), 3, 1, nil, s.Topic)
	s.Must(err)
	s.Settings["kafka.topic"], s.Settings["kafka.brokers"] = `"{topic}"`, "["+far.addr+"]"
	names := keyedNames(50, 0, 30)
	s.Produce(names[:500]...)
	s.Sidecar.Start()
	s.AwaitFinished()
	s.Check().ExpectFindings(t, 0, "OK target reached 1 broker", "OK target found "+s.Topic)

	far.stop()
	s.Produce(names[500:1000]...)
	s.Await("the outage to be logged", func() bool { return len(s.Sidecar.Log().Containing("connection refused")) > 0 })
	s.Sidecar.Stop()
	s.Sidecar.Start()
	s.Produce(names[1000:]...)
	s.Await("the outage to be logged again", func() bool { return len(s.Sidecar.Log().Containing("connection refused")) > 0 })
	far.start()
	s.AwaitFinished()

	var records []*kgo.Record
	s.Await("the mirror to be read", func() bool {
		records, err = stored.NewTail(client, s.Topic).Read(s.Context())
		return err == nil
	})
	expectInKeyOrder(t, s, records, names)
	s.RequireNoDeadLetters()
	expect.Equal(t, "source records", len(s.Read(s.Topic)), len(names))
}

func TestKafkaTargetWaitsOutARefusedLogin(t *testing.T) {
	s, out := scenario.NewWithKafkaTarget(t, scenario.Set("retry.max_attempts", "1"))
	far, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, out), kfake.EnableSASL(), kfake.Superuser("PLAIN", "mirror", "right-password"))
	s.Must(err)
	t.Cleanup(far.Close)
	s.Settings["kafka.brokers"] = "[" + far.ListenAddrs()[0] + "]"
	s.Settings["kafka.sasl"] = "{mechanism: PLAIN, username: mirror, password: wrong-password}"
	s.Produce("order")
	s.Sidecar.Start()
	s.AwaitReference("order", stored.Retrying)
	s.Sidecar.Stop()
	expect.Equal(t, "lines with the password", len(s.Sidecar.Log().Containing("wrong-password")), 0)

	s.Settings["kafka.sasl"] = "{mechanism: PLAIN, username: mirror, password: right-password}"
	s.Sidecar.Start()
	s.AwaitFinished()
	client := s.NewClient(kgo.SeedBrokers(far.ListenAddrs()...), kgo.SASL(plain.Auth{User: "mirror", Pass: "right-password"}.AsMechanism()))
	records, err := stored.NewTail(client, out).Read(s.Context())
	s.Must(err)
	expect.Equal(t, "the target", s.MarkDelivered(records), []string{"order"})
}

func TestKafkaTargetSpendsNoAttemptsOnOneSickPartition(t *testing.T) {
	s, out := scenario.NewWithKafkaTarget(t, scenario.Set("retry.max_attempts", "1"))
	far, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(2, out))
	s.Must(err)
	t.Cleanup(far.Close)
	sick := far.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Partitions: []int32{1}, Err: kerr.NotEnoughReplicas, Count: -1})
	s.Settings["kafka.brokers"], s.Settings["kafka.partition"] = "["+far.ListenAddrs()[0]+"]", `"{header.to|0}"`
	s.Sidecar.Start()

	// Successes before and after a failure would make it count against an HTTP target.
	names := []string{"stuck"}
	stuck := s.Named("stuck")
	stuck.Headers = []kgo.RecordHeader{{Key: "to", Value: []byte("1")}}
	for round := range 3 {
		fine := keyedNames(10, round, 1)
		names = append(names, fine...)
		s.Produce(fine...)
		s.Await("the sound partition to go on", func() bool { return far.PartitionInfo(out, 0).HighWatermark == int64(len(names)-1) })
		if round == 0 {
			s.ProduceRecords(stuck)
		}
		s.Await("another failure", func() bool { return len(s.Sidecar.Log().With("msg", "delivery failed")) > round })
	}
	expect.Equal(t, "attempts", s.AwaitReference("stuck", stored.Retrying).Attempts, 0)
	sick.Remove()
	s.AwaitFinished()
	records, err := stored.NewTail(s.NewClient(kgo.SeedBrokers(far.ListenAddrs()...)), out).Read(s.Context())
	s.Must(err)
	expectInKeyOrder(t, s, records, names)
	s.RequireNoDeadLetters()
}

func TestKafkaTargetWaitsOutTooFewReplicas(t *testing.T) {
	if !scenario.OnRealKafka() {
		t.Skip("launches Apache Kafka; run make test-kafka")
	}
	s, out := scenario.NewWithKafkaTarget(t, scenario.Set("retry.max_attempts", "1"))
	far, err := kafka.Start(kafka.Options{Brokers: 3, HeapMiB: 256})
	s.Must(err)
	t.Cleanup(far.Close)
	client := s.NewClient(kgo.SeedBrokers(far.Addrs()...))
	_, err = kadm.NewClient(client).CreateTopic(s.Context(), 3, 3, map[string]*string{"min.insync.replicas": new("3")}, out)
	s.Must(err)
	s.Settings["kafka.brokers"] = "[" + far.Addrs()[0] + "]"
	names := keyedNames(20, 0, 10)
	s.Produce(names[:100]...)
	s.Sidecar.Start()
	s.AwaitFinished()

	s.Must(far.Brokers[2].Stop())
	s.Produce(names[100:]...)
	s.Await("the cause to be logged", func() bool { return len(s.Sidecar.Log().Containing("min.insync.replicas")) > 0 })
	s.Must(far.Brokers[2].Start())
	s.AwaitFinished()
	var records []*kgo.Record
	s.Await("the target to be read", func() bool {
		records, err = stored.NewTail(client, out).Read(s.Context())
		return err == nil
	})
	expectInKeyOrder(t, s, records, names)
	s.RequireNoDeadLetters()
}
