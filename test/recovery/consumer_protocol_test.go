package recovery

import (
	"errors"
	"net/http"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
)

func TestAConsumerGroupHasBacklogsAndIsSeenByCommands(t *testing.T) {
	s := scenario.Start(t, consumerProtocol, withSmallCap)
	described, err := s.Admin.DescribeConsumerGroups(s.Context(), s.Group())
	s.Must(err)
	expect.Equal(t, "members under KIP-848", len(described[s.Group()].Members), 1)

	ann := scenario.Names("ann:%d", 5*smallCap)
	s.Target.AnswerKey("ann", http.StatusInternalServerError)
	s.Produce(append(ann, "bob")...)
	s.AwaitBacklog(ann[len(ann)-1])
	s.AwaitAccepted("bob")
	s.Check().ExpectFindings(t, 0, "OK group .* has 1 member")
	s.Target.AnswerKey("ann", http.StatusOK)
	s.AwaitFinished()

	s.Sidecar.Stop()
	s.Check().ExpectFindings(t, 0, "OK group .* has 0 members")
	s.Operate(0, "offsets", "set", "latest", "--yes")
}

func TestAStaticMemberOfAConsumerGroupComesBack(t *testing.T) {
	s := scenario.New(t, consumerProtocol)
	s.Sidecar.Static().Start()
	for name, end := range map[string]func(){"after a stop": s.Sidecar.Stop, "after a crash": s.Sidecar.Kill} {
		s.Produce("before " + name)
		s.AwaitFinished()
		end()
		s.Sidecar.Start()
		s.Produce(name)
		s.AwaitAccepted(name)
	}
}

func TestAGroupChangesItsProtocolOneInstanceAtATime(t *testing.T) {
	s := scenario.Start(t, scenario.RealKafka(), scenario.Partitions(4), scenario.Set("session_timeout", "6s"))
	stopTraffic := s.StartTraffic()
	s.AwaitMoreAccepted(300)
	changed := s.AddInstance()
	changed.Settings["group_protocol"] = "consumer"
	changed.Start()
	s.AwaitShare(changed, 2)
	changed.AwaitLog("group has an earlier release")

	s.Sidecar.Stop()
	s.AwaitShare(changed, 4)
	changed.AwaitLog("group upgraded")
	stopTraffic()
	s.AwaitFinished()
	s.RequireNoRepeats()
}

func TestTheConsumerProtocolIsRefusedOnOlderBrokers(t *testing.T) {
	s, _ := scenario.NewOnFakeCluster(t, []kfake.Opt{kfake.MaxVersions(kversion.V3_7_0())}, consumerProtocol)
	s.Check().ExpectFindings(t, 1, "FAIL group .*set group_protocol: classic")
	s.Sidecar.Start()
	expect.Equal(t, "exit status", s.Sidecar.AwaitExit(), 1)
	expect.Contains(t, s.Sidecar.Log().String(), "set group_protocol: classic")
}

// reseek's lease is safe only because Kafka enforces this rule.
func TestAConsumerGroupsSessionMustExceedItsHeartbeatInterval(t *testing.T) {
	s := scenario.New(t, scenario.RealKafka())
	for interval, want := range map[string]error{"7000": kerr.InvalidConfig, "6999": nil} {
		req := kmsg.NewPtrIncrementalAlterConfigsRequest()
		req.ValidateOnly = true
		req.Resources = []kmsg.IncrementalAlterConfigsRequestResource{{
			ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: s.Group(),
			Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{
				{Name: "consumer.session.timeout.ms", Value: new("7000")}, {Name: "consumer.heartbeat.interval.ms", Value: &interval},
			},
		}}
		resp, err := req.RequestWith(s.Context(), s.Client)
		s.Must(err)
		if got := kerr.ErrorForCode(resp.Resources[0].ErrorCode); !errors.Is(got, want) {
			t.Errorf("an interval of %s ms in a session of 7000 gave %v", interval, got)
		}
	}
}

// A member with no partitions makes no commit, which would find the coordinator for it.
func TestAStandbyOfAConsumerGroupFollowsItsCoordinator(t *testing.T) {
	s, cluster := scenario.NewOnFakeCluster(t, nil, consumerProtocol)
	s.Sidecar.Start()
	s.AwaitOwned()
	s.AddInstance().Start()
	s.Await("the standby to join", func() bool {
		described, err := s.Admin.DescribeConsumerGroups(s.Context(), s.Group())
		return err == nil && len(described[s.Group()].Members) == 2
	})
	for former := cluster.CoordinatorFor(s.Group()); cluster.CoordinatorFor(s.Group()) == former; {
		cluster.RehashCoordinators()
	}
	s.Sidecar.Stop()
	s.Produce("order")
	s.AwaitAccepted("order")
}
