package recovery

import (
	"errors"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"reseek/test/internal/kafka"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

// TestKafkaFaults takes one three-broker cluster through each fault in turn.
func TestKafkaFaults(t *testing.T) {
	scenario.Parallel(t)
	cluster := scenario.LaunchKafka(t, kafka.Options{Brokers: 3, HeapMiB: 256, Authorizer: true})

	for _, fault := range []struct {
		name  string
		story func(*testing.T, *scenario.Scenario, *kafka.Cluster)
	}{
		{"permissions are denied", permissionsAreDenied},
		{"leaders move", leadersMove},
		{"one broker is down", oneBrokerIsDown},
		{"all brokers are down", allBrokersAreDown},
	} {
		t.Run(fault.name, func(t *testing.T) {
			fault.story(t, scenario.Start(t, scenario.Brokers(cluster.Addrs()...), scenario.Alone(), scenario.WaitLimit(3*time.Minute),
				scenario.Partitions(3), scenario.Set("session_timeout", "45s"), scenario.Set("drain_timeout", "3s")), cluster)
		})
	}
}

func leadersMove(_ *testing.T, s *scenario.Scenario, _ *kafka.Cluster) {
	s.Target.ScriptAll(sometimesFailingOrSlow)
	s.Target.AnswerKey("ann", http.StatusInternalServerError)
	s.Produce("ann:1", "ann:2") // to be sought from a later leader than wrote them
	stopTraffic := s.StartTraffic()
	for range 3 {
		s.AwaitMoreAccepted(300)
		rotateLeaders(s, s.Topic)
		rotateLeaders(s, s.ReferenceTopic())
	}
	s.AwaitMoreAccepted(300)
	stopTraffic()
	s.Target.AnswerKey("ann", http.StatusOK)

	s.AwaitFinished()
	s.RequireNoDeadLetters()
	s.RequireNoRepeats()
}

// rotateLeaders hands each partition of a topic to another of its replicas.
func rotateLeaders(s *scenario.Scenario, topic string) {
	before, _ := s.Describe(topic)
	var assignment kadm.AlterPartitionAssignmentsReq
	var partitions kadm.TopicsSet
	next := map[int32]int32{}
	for _, p := range before.Partitions {
		i := slices.Index(p.Replicas, p.Leader) + 1
		replicas := slices.Concat(p.Replicas[i:], p.Replicas[:i])
		assignment.Assign(topic, p.Partition, replicas)
		partitions.Add(topic, p.Partition)
		next[p.Partition] = replicas[0]
	}
	assigned, err := s.Admin.AlterPartitionAssignments(s.Context(), assignment)
	s.Must(errors.Join(err, assigned.Error()))
	s.Await("new leaders of "+topic, func() bool {
		_, err := s.Admin.ElectLeaders(s.Context(), kadm.ElectPreferredReplica, partitions)
		now, _ := s.Describe(topic)
		return err == nil && !slices.ContainsFunc(now.Partitions, func(p kmsg.MetadataResponseTopicPartition) bool { return p.Leader != next[p.Partition] })
	})
}

func oneBrokerIsDown(_ *testing.T, s *scenario.Scenario, cluster *kafka.Cluster) {
	s.Target.ScriptAll(sometimesFailingOrSlow)
	stopTraffic := s.StartTraffic()
	s.AwaitMoreAccepted(300)

	// The group's coordinator also leads a third of the partitions.
	coordinator := s.Admin.FindGroupCoordinators(s.Context(), s.Group())[s.Group()]
	s.Must(coordinator.Err)
	broker := cluster.Brokers[coordinator.NodeID-1]
	broker.Kill()
	defer func() { s.Must(broker.Start()) }()
	s.AwaitMoreAccepted(1500)
	stopTraffic()

	s.AwaitFinished()
	s.RequireNoDeadLetters()
	s.RequireNoRepeats()
}

func allBrokersAreDown(_ *testing.T, s *scenario.Scenario, cluster *kafka.Cluster) {
	s.Target.AnswerKey("ann", http.StatusInternalServerError)
	release := s.Target.HangAll()
	s.Produce("ann:1", "ann:2")
	s.Produce(scenario.NamesOverKeys("customer", 1000, 50)...)
	s.AwaitReference("ann:2", stored.Waiting)
	for _, broker := range cluster.Brokers {
		broker.Kill()
	}
	release()

	// One instance waits, one is started and waits too, and one is stopped while it waits.
	late, impatient := s.AddInstance(), s.AddInstance()
	late.Start()
	impatient.Start()
	for _, in := range []*scenario.Instance{s.Sidecar, late, impatient} {
		in.AwaitErrors("no Kafka broker answers", 1)
	}
	impatient.Stop()

	var restart errgroup.Group
	for _, broker := range cluster.Brokers {
		restart.Go(broker.Start)
	}
	s.Must(restart.Wait())
	s.Target.AnswerKey("ann", http.StatusOK)
	s.Produce("ann:3")
	s.AwaitFinished()
	s.AwaitShare(late, 1)
	s.RequireNoDeadLetters()
}

func permissionsAreDenied(t *testing.T, s *scenario.Scenario, _ *kafka.Cluster) {
	s.Target.AnswerKey("fails", http.StatusInternalServerError)
	s.Produce("fails")
	s.AwaitReference("fails", stored.Retrying)

	allow := deny(s, kmsg.ACLResourceTypeTopic, s.ReferenceTopic(), kadm.OpWrite)
	awaitDenial(s, "cannot write references", s.ReferenceTopic())
	s.Target.Answer("unreferenced", http.StatusInternalServerError)
	s.Produce("unreferenced")
	s.AwaitRequests("unreferenced", 5)
	requireCommitAtMost(t, s, "unreferenced")
	allow()
	s.AwaitCommitPast("unreferenced")

	allow = deny(s, kmsg.ACLResourceTypeTopic, s.DeadLetterTopic(), kadm.OpWrite)
	s.Target.Answer("rejected", http.StatusBadRequest)
	s.Produce("rejected")
	awaitDenial(s, "cannot write dead letters", s.DeadLetterTopic())
	if _, referenced := s.References().Open()[s.ID("rejected")]; !referenced {
		requireCommitAtMost(t, s, "rejected")
	}
	allow()
	s.AwaitDeadLetter("rejected")

	// A topic that may not even be described must not be taken for a deleted one.
	allow = deny(s, kmsg.ACLResourceTypeTopic, s.Topic, kadm.OpAll)
	awaitDenial(s, "cannot read the source topic", s.Topic)
	awaitDenial(s, "cannot seek referenced records", s.Topic)
	allow()
	s.Target.AnswerKey("fails", http.StatusOK)
	s.Target.Answer("unreferenced", http.StatusOK)
	s.AwaitAccepted("fails", "unreferenced")

	allow = deny(s, kmsg.ACLResourceTypeGroup, s.Group(), kadm.OpRead)
	s.Sidecar.AwaitErrors("GROUP_AUTHORIZATION_FAILED", 1)
	s.Produce("later")
	allow()
	s.AwaitAccepted("later")
	s.AwaitFinished()
}

// requireCommitAtMost fails if a restart would no longer read the named record.
func requireCommitAtMost(t *testing.T, s *scenario.Scenario, name string) {
	t.Helper()
	if id, commits := s.ID(name), s.Commits(); commits[id.Partition] > id.Offset {
		t.Fatalf("the commit is at %d, past %s, which is not safe yet", commits[id.Partition], id)
	}
}

func awaitDenial(s *scenario.Scenario, msg, topic string) {
	s.Await("the log to blame a permission: "+msg, func() bool {
		return len(s.Sidecar.Log().With("msg", msg).Containing("TOPIC_AUTHORIZATION_FAILED").Containing(topic)) > 0
	})
}

// deny forbids one operation on a topic or group, until allow is called.
func deny(s *scenario.Scenario, kind kmsg.ACLResourceType, name string, operation kadm.ACLOperation) (allow func()) {
	const everyone = "User:ANONYMOUS"
	resource := func() *kadm.ACLBuilder {
		acl := kadm.NewACLs().ResourcePatternType(kadm.ACLPatternLiteral)
		if kind == kmsg.ACLResourceTypeGroup {
			return acl.Groups(name)
		}
		return acl.Topics(name)
	}
	denial := resource().Deny(everyone).DenyHosts("*").Operations(operation)
	// A resource's first ACL forbids all that no other allows.
	for _, acl := range []*kadm.ACLBuilder{resource().Allow(everyone).AllowHosts("*").Operations(kadm.OpAll), denial} {
		created, err := s.Admin.CreateACLs(s.Context(), acl)
		s.Must(err)
		s.Must(created[0].Err)
	}
	awaitACLs(s, kind, name, 2)
	return func() {
		_, err := s.Admin.DeleteACLs(s.Context(), denial)
		s.Must(err)
		awaitACLs(s, kind, name, 1)
	}
}

// awaitACLs waits until every broker knows of n ACLs on a resource. Each learns of them after the controller.
func awaitACLs(s *scenario.Scenario, kind kmsg.ACLResourceType, name string, n int) {
	for _, broker := range s.Client.DiscoveredBrokers() {
		s.Await("the brokers to learn the ACLs of "+name, func() bool {
			req := kmsg.NewPtrDescribeACLsRequest()
			req.ResourceType, req.ResourceName, req.ResourcePatternType = kind, &name, kmsg.ACLResourcePatternTypeLiteral
			req.Operation, req.PermissionType = kmsg.ACLOperationAny, kmsg.ACLPermissionTypeAny
			resp, err := req.RequestWith(s.Context(), broker)
			return err == nil && len(resp.Resources) == 1 && len(resp.Resources[0].ACLs) == n
		})
	}
}
