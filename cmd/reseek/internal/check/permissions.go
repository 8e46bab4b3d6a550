package check

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// operation is something that an ACL allows.
type operation struct {
	code kmsg.ACLOperation
	name string // as kafka-acls.sh spells it
}

// What reseek needs. Read and Write imply Describe, and Write on a topic allows idempotent writes.
var (
	read            = operation{kmsg.ACLOperationRead, "Read"}
	write           = operation{kmsg.ACLOperationWrite, "Write"}
	describeConfigs = operation{kmsg.ACLOperationDescribeConfigs, "DescribeConfigs"}

	onSources   = []operation{read, describeConfigs} // their retention says when to copy
	onOwnTopics = []operation{read, write, describeConfigs}
	onGroup     = []operation{read}
)

// operationsUnknown is the value of AuthorizedOperations when a broker does not give them.
const operationsUnknown = math.MinInt32

// checkPermissions reads what the broker says is allowed. Testing a permission by writing would leave a record behind.
func (s *survey) checkPermissions() []Finding {
	var unknown []string
	lacking := map[string][]string{} // resources, by the operations that they lack
	compare := func(resource string, needed []operation, code int16, allowed int32) {
		err := kerr.ErrorForCode(code)
		if errors.Is(err, kerr.TopicAuthorizationFailed) || errors.Is(err, kerr.GroupAuthorizationFailed) {
			// Describe is refused, so Read and Write are too, since they imply it. DescribeConfigs is unknown, and is
			// not reported.
			allowed = 1 << describeConfigs.code
		} else if allowed == operationsUnknown {
			unknown = append(unknown, resource)
			return
		}
		var names []string
		for _, op := range needed {
			if allowed&(1<<op.code) == 0 {
				names = append(names, op.name)
			}
		}
		if key := strings.Join(names, " and "); key != "" {
			lacking[key] = append(lacking[key], resource)
		}
	}
	topics := func(names []string, needed []operation) {
		for _, name := range names {
			compare(fmt.Sprintf("topic %q", name), needed, s.details[name].ErrorCode, s.details[name].AuthorizedOperations)
		}
	}
	topics(s.sources, onSources)
	topics(s.settings.OwnTopics(), onOwnTopics)
	compare(fmt.Sprintf("group %q", s.settings.Group), onGroup, s.group.ErrorCode, s.group.AuthorizedOperations)

	var problems []Finding
	for _, operations := range slices.Sorted(maps.Keys(lacking)) {
		level, effect := Fail, ""
		if operations == describeConfigs.name {
			level, effect = Warn, ", and runs without it at the cost that the checks below name"
		}
		problems = append(problems, finding(level, "reseek lacks %s on %s%s; grant what --print-acls lists", operations, listSome(lacking[operations]), effect))
	}
	if len(unknown) > 0 {
		problems = append(problems, finding(Warn, "the broker does not say what is allowed on %s; compare its ACLs with --print-acls", listSome(unknown)))
	}
	return orOK(problems, "reseek has all that it needs on its topics and its group")
}
