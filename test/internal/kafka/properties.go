package kafka

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// quick shortens the waits that would make tests slow and the buffers that would make heaps large.
var quick = map[string]string{
	"auto.create.topics.enable":                "false",
	"group.initial.rebalance.delay.ms":         "0",
	"group.min.session.timeout.ms":             "500",
	"group.consumer.min.session.timeout.ms":    "6000",
	"group.consumer.session.timeout.ms":        "6000",
	"group.consumer.min.heartbeat.interval.ms": "3000",
	"group.consumer.heartbeat.interval.ms":     "3000",
	"offsets.topic.num.partitions":             "3",
	"transaction.state.log.num.partitions":     "3",
	"log.initial.task.delay.ms":                "100",
	"log.retention.check.interval.ms":          "500",
	"log.cleaner.backoff.ms":                   "500",
	"log.cleaner.dedupe.buffer.size":           "16777216",
	"log.segment.delete.delay.ms":              "1000",
	"log.index.size.max.bytes":                 "1048576",
	"broker.heartbeat.interval.ms":             "500",
	"broker.session.timeout.ms":                "6000",
}

// authorizer turns ACLs on. The ACLs are stored in the quorum, and until they are loaded only a
// super user may vote in it. The nodes therefore log in to one another as a super user.
var authorizer = map[string]string{
	"authorizer.class.name":                            "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
	"allow.everyone.if.no.acl.found":                   "true",
	"super.users":                                      "User:node",
	"listener.security.protocol.map":                   "PLAINTEXT:PLAINTEXT,CONTROLLER:SASL_PLAINTEXT",
	"sasl.mechanism.controller.protocol":               "PLAIN",
	"listener.name.controller.sasl.enabled.mechanisms": "PLAIN",
	"listener.name.controller.plain.sasl.jaas.config":  `org.apache.kafka.common.security.plain.PlainLoginModule required username="node" password="test" user_node="test";`,
}

// quorum returns the properties that say where b finds the cluster's metadata. With KRaft, every node is both broker and controller.
func (c *Cluster) quorum(b *Broker) map[string]string {
	if c.zooKeeper != nil {
		return map[string]string{
			"broker.id":                       strconv.Itoa(int(b.ID)),
			"listeners":                       "PLAINTEXT://" + b.Addr(),
			"zookeeper.connect":               c.zooKeeper.addr,
			"zookeeper.connection.timeout.ms": strconv.FormatInt(stepLimit.Milliseconds(), 10),
		}
	}
	var voters []string
	for _, voter := range c.Brokers {
		voters = append(voters, fmt.Sprintf("%d@%s", voter.ID, voter.controller.Addr))
	}
	return map[string]string{
		"process.roles":                  "broker,controller",
		"node.id":                        strconv.Itoa(int(b.ID)),
		"controller.quorum.voters":       strings.Join(voters, ","),
		"controller.listener.names":      "CONTROLLER",
		"listeners":                      "PLAINTEXT://" + b.Addr() + ",CONTROLLER://" + b.controller.Addr,
		"listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT",
	}
}

// properties returns b's server.properties.
func (c *Cluster) properties(b *Broker, opts Options) []byte {
	replicas := min(len(c.Brokers), 3)
	p := map[string]string{
		"advertised.listeners":                     "PLAINTEXT://" + b.Addr(),
		"log.dirs":                                 "data",
		"default.replication.factor":               strconv.Itoa(replicas),
		"offsets.topic.replication.factor":         strconv.Itoa(replicas),
		"transaction.state.log.replication.factor": strconv.Itoa(replicas),
		"transaction.state.log.min.isr":            strconv.Itoa(max(replicas-1, 1)),
		"min.insync.replicas":                      strconv.Itoa(max(replicas-1, 1)),
	}
	maps.Copy(p, c.quorum(b))
	maps.Copy(p, quick)
	if opts.Authorizer {
		maps.Copy(p, authorizer)
	}
	if opts.Security != nil {
		opts.Security.addListeners(b, p)
	}
	if opts.Racks {
		p["broker.rack"] = fmt.Sprint("rack-", b.ID)
		p["replica.selector.class"] = "org.apache.kafka.common.replica.RackAwareReplicaSelector"
	}
	if opts.Tiered {
		maps.Copy(p, tiered(filepath.Join(c.dir, "remote"), replicas))
	}
	maps.Copy(p, opts.Properties)

	var text []byte
	for _, name := range slices.Sorted(maps.Keys(p)) {
		text = fmt.Appendf(text, "%s=%s\n", name, p[name])
	}
	return text
}
