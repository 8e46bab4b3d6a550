package kafka

import (
	"context"
	"errors"
	"os"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

func TestClusterSurvivesRestartsAndEnforcesACLs(t *testing.T) {
	if os.Getenv("RESEEK_TEST_KAFKA") == "" || os.Getenv("RESEEK_TEST_BROKERS") != "" {
		t.Skip("launches Apache Kafka; run make test-kafka")
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	cluster, err := Start(Options{Brokers: 3, HeapMiB: 256, Authorizer: true, Properties: map[string]string{"num.partitions": "2"}})
	must(err)
	defer cluster.Close()
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.Addrs()...), kgo.DefaultProduceTopic("orders"), kgo.MetadataMinAge(100*time.Millisecond))
	must(err)
	defer client.Close()
	admin := kadm.NewClient(client)
	ctx, cancel := context.WithTimeout(t.Context(), stepLimit)
	defer cancel()
	produce := func() error { return client.ProduceSync(ctx, kgo.StringRecord("order")).FirstErr() }

	topic, err := admin.CreateTopic(ctx, -1, -1, nil, "orders")
	must(err)
	if topic.NumPartitions != 2 || topic.ReplicationFactor != 3 {
		t.Fatalf("got %d partitions and %d replicas, want 2 and 3", topic.NumPartitions, topic.ReplicationFactor)
	}
	must(cluster.Brokers[0].Stop())
	must(produce())
	must(cluster.Brokers[0].Start())
	cluster.Brokers[1].Kill()
	must(cluster.Brokers[1].Start())
	must(produce())

	_, err = admin.CreateACLs(ctx, kadm.NewACLs().Topics("orders").ResourcePatternType(kadm.ACLPatternLiteral).
		Deny("User:ANONYMOUS").DenyHosts("*").Operations(kadm.OpWrite))
	must(err)
	for ; err == nil; err = produce() {
		time.Sleep(50 * time.Millisecond) // Brokers learn of an ACL shortly after the controller.
	}
	if !errors.Is(err, kerr.TopicAuthorizationFailed) {
		t.Fatalf("a denied write gave %v", err)
	}
}
