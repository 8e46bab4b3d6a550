package setup

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"reseek/test/internal/expect"
	"reseek/test/internal/kafka"
	"reseek/test/internal/port"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

func TestCheckPrintsTheTopicsThatRunCreates(t *testing.T) {
	s := scenario.New(t, scenario.Partitions(3), scenario.TopicConfig("max.message.bytes", "3000000"))
	commands := s.PrintedCommands("--print-topics")
	s.Sidecar.Start()
	s.AwaitOwned()

	expect.Equal(t, "commands", len(commands), 3)
	for _, options := range commands {
		topic := options["--topic"][0]
		created, _ := s.Describe(topic)
		expect.Equal(t, topic+"'s partitions", options["--partitions"][0], strconv.Itoa(len(created.Partitions)))
		expect.Equal(t, topic+"'s replicas", options["--replication-factor"][0], strconv.Itoa(len(created.Partitions[0].Replicas)))
		config := s.TopicConfig(topic)
		for _, setting := range options["--config"] {
			name, _, _ := strings.Cut(setting, "=")
			expect.Equal(t, topic+"'s setting", setting, name+"="+config[name])
		}
	}
}

func TestCheckPrintsACLsWithoutKafka(t *testing.T) {
	closed := port.Unused(t).Addr
	got := scenario.Reseek(t, []string{
		"RESEEK_KAFKA__BROKERS=" + closed, "RESEEK_CONNECTORS__ORDERS__HTTP__URL=http://" + closed,
		"RESEEK_CONNECTORS__ORDERS__TOPICS=orders,returns-*,*-eu", "RESEEK_CONNECTORS__ORDERS__GROUP=ann's group",
	}, "check", "--print-acls", "--principal", "User:reseek")

	const own = "--operation Read --operation Write --operation DescribeConfigs --topic reseek.orders."
	expect.Equal(t, "output", strings.ReplaceAll(got.Stdout, "kafka-acls.sh --bootstrap-server "+closed+" --add --allow-principal User:reseek ", ""),
		`# Permissions of connector orders. To let reseek create its own topics, add Create on them.
--operation Read --operation DescribeConfigs --topic orders
--operation Read --operation DescribeConfigs --topic returns- --resource-pattern-type prefixed
# An ACL cannot match *-eu exactly, so this allows more. You can name each topic instead.
--operation Read --operation DescribeConfigs --topic '*'
--operation Read --group 'ann'\''s group'
`+own+"refs\n"+own+"dlq\n"+own+"copies\n")
	expect.Equal(t, "exit status", got.Status, 0)
}

// permission allows one principal one operation.
type permission struct {
	principal, operation, kind, name string
	prefixed                         bool
}

func (p permission) creation(s *scenario.Scenario) kmsg.CreateACLsRequestCreation {
	operation, operationErr := kmsg.ParseACLOperation(p.operation)
	kind, kindErr := kmsg.ParseACLResourceType(p.kind)
	s.Must(errors.Join(operationErr, kindErr))
	pattern := kmsg.ACLResourcePatternTypeLiteral
	if p.prefixed {
		pattern = kmsg.ACLResourcePatternTypePrefixed
	}
	return kmsg.CreateACLsRequestCreation{
		ResourceType: kind, ResourceName: p.name, ResourcePatternType: pattern,
		Principal: p.principal, Host: "*", Operation: operation, PermissionType: kmsg.ACLPermissionTypeAllow,
	}
}

// permissions are all the ACLs of a cluster of one broker.
type permissions struct {
	s    *scenario.Scenario
	held int
}

func (all *permissions) grant(some ...permission) {
	req := kmsg.NewPtrCreateACLsRequest()
	for _, p := range some {
		req.Creations = append(req.Creations, p.creation(all.s))
	}
	resp, err := req.RequestWith(all.s.Context(), all.s.Client)
	all.s.Must(err)
	for _, result := range resp.Results {
		all.s.Must(kerr.ErrorForCode(result.ErrorCode))
	}
	all.await(len(some))
}

func (all *permissions) revoke(p permission) {
	c, req := p.creation(all.s), kmsg.NewPtrDeleteACLsRequest()
	req.Filters = []kmsg.DeleteACLsRequestFilter{{
		ResourceType: c.ResourceType, ResourceName: &c.ResourceName, ResourcePatternType: c.ResourcePatternType,
		Principal: &c.Principal, Host: &c.Host, Operation: c.Operation, PermissionType: c.PermissionType,
	}}
	_, err := req.RequestWith(all.s.Context(), all.s.Client)
	all.s.Must(err)
	all.await(-1)
}

// await waits for a change in their number, since the broker learns of it after the controller has answered.
func (all *permissions) await(change int) {
	all.held += change
	all.s.Await(fmt.Sprint("the broker to have ", all.held, " ACLs"), func() bool {
		req := kmsg.NewPtrDescribeACLsRequest()
		req.ResourceType, req.ResourcePatternType = kmsg.ACLResourceTypeAny, kmsg.ACLResourcePatternTypeAny
		req.Operation, req.PermissionType = kmsg.ACLOperationAny, kmsg.ACLPermissionTypeAny
		resp, err := req.RequestWith(all.s.Context(), all.s.Client)
		all.s.Must(err)
		n := 0
		for _, resource := range resp.Resources {
			n += len(resource.ACLs)
		}
		return n == all.held
	})
}

func printedPermissions(t *testing.T, s *scenario.Scenario) (printed []permission) {
	t.Helper()
	for _, options := range s.PrintedCommands("--print-acls") {
		for _, operation := range options["--operation"] {
			for _, kind := range []string{"topic", "group"} {
				for _, name := range options["--"+kind] {
					printed = append(printed, permission{
						principal: options["--allow-principal"][0], operation: operation, kind: kind, name: name,
						prefixed: slices.Contains(options["--resource-pattern-type"], "prefixed"),
					})
				}
			}
		}
	}
	return printed
}

func TestCheckPrintsExactlyThePermissionsThatAreNeeded(t *testing.T) {
	cluster := scenario.LaunchKafka(t, kafka.Options{Authorizer: true})
	s := scenario.NewWithAdmin(t, scenario.Brokers(cluster.Addrs()...), scenario.TopicConfig("retention.ms", "3600000"))
	s.Settings["topics"] = fmt.Sprintf(`[%s, "%s*"]`, s.Topic, s.Unique("returns-"))
	s.CreateTopic(s.Unique("returns-eu"), 1, nil)
	s.Target.Answer("flaky", http.StatusInternalServerError, http.StatusOK)
	s.Target.Answer("bad", http.StatusBadRequest)
	s.Target.Answer("old", http.StatusInternalServerError)
	s.Produce("good", "flaky", "bad")
	s.ProduceStamped(time.Now().Add(-40*time.Minute), "old")
	s.ProduceTo(s.Unique("returns-eu"), 0, "return")

	// A resource without an ACL is open, so give each one. The test, the broker and reseek are all
	// one principal, which keeps what the broker needs and the right to change ACLs.
	const everyone, someoneElse = "User:ANONYMOUS", "User:other"
	changeACLs := permission{principal: everyone, operation: "Alter", kind: "cluster", name: "kafka-cluster"}
	all := &permissions{s: s}
	all.grant(changeACLs, permission{principal: everyone, operation: "ClusterAction", kind: "cluster", name: "kafka-cluster"})
	for _, kind := range []string{"topic", "group", "transactional_id"} {
		all.grant(permission{principal: someoneElse, operation: "Describe", kind: kind, name: "*"})
	}
	s.Check().ExpectFindings(t, 1, `FAIL permissions reseek lacks Read on topic "`+s.Topic+`", group "`+s.Group(),
		`FAIL permissions reseek lacks Read and Write on topic ".*refs", topic ".*dlq", topic ".*copies"; grant what --print-acls lists`)

	printed := printedPermissions(t, s)
	all.grant(printed...)
	s.Check().ExpectFindings(t, 1, "OK permissions", `FAIL topics .*refs" does not exist, and reseek may not create it.*--print-topics`)
	create := permission{principal: everyone, operation: "Create", kind: "topic", name: "reseek.", prefixed: true}
	all.grant(create)
	s.Check().ExpectFindings(t, 0, "OK topics .*refs does not exist yet")
	s.CreatePrintedTopics()
	all.revoke(create)
	s.Check().ExpectFindings(t, 0, "OK permissions", "OK topics .*refs has safe settings")

	for _, p := range printed {
		all.revoke(p)
		level, status := "FAIL", 1
		if p.operation == "DescribeConfigs" { // reseek runs without it
			level, status = "WARN", 0
		}
		want := fmt.Sprintf("%s permissions reseek lacks %s on %s %q", level, p.operation, p.kind, p.name)
		if p.prefixed && p.operation == "Read" { // which hides the topic
			want = "FAIL sources no topic that reseek may describe matches .*--print-acls"
		} else if p.prefixed {
			want = strings.TrimSuffix(want, `"`)
		}
		s.Check().ExpectFindings(t, status, want)
		all.grant(p)
	}

	s.Sidecar.Start()
	s.AwaitAccepted("good", "flaky", "return")
	expect.Equal(t, "reason", s.AwaitDeadLetter("bad").Reason, stored.Rejected)
	s.Await("a copy", func() bool { return len(s.Copies()) > 0 })
	s.AwaitCommitPast("old")
	s.Sidecar.Stop() // The next owner reads the copy.
	log := s.Sidecar.Log()
	s.Target.Answer("old", http.StatusOK)
	s.Sidecar.Start()
	s.AwaitAccepted("old")
	s.AwaitFinished()
	s.Await("the copy to be removed", func() bool { return len(s.Copies()) == 0 })
	server := s.Sidecar.AdminServer()
	server.Expect(http.StatusAccepted, http.MethodPut, "/connectors/"+s.Name+"/pause")
	server.AwaitConnectState(s.Connector, "PAUSED")
	s.Check("--sample").ExpectFindings(t, 0, "POST ")
	s.Sidecar.Stop()
	expect.Equal(t, "lines about permissions", append(log, s.Sidecar.Log()...).Containing("AUTHORIZATION").String(), "")
}
