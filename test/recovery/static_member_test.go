package recovery

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"reseek/test/internal/scenario"
)

// hideChangesOfStaticMembers makes the in-process broker give a restarted static member its old assignment
// whatever it now subscribes to, as Kafka does. When the member joins after a restart, the broker is shown its previous subscription.
func hideChangesOfStaticMembers(s *scenario.Scenario) {
	if s.Fake == nil {
		return
	}
	last := map[string][]kmsg.JoinGroupRequestProtocol{}
	s.Fake.ControlKey(kmsg.JoinGroup.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		join := req.(*kmsg.JoinGroupRequest)
		if before := last[*join.InstanceID]; before != nil && join.MemberID == "" {
			join.Protocols = before
		}
		last[*join.InstanceID] = join.Protocols
		return nil, nil, false
	})
}

// The first member leads the group, and its client would notice some changes by itself. So it is the second that changes.
func TestStaticMemberThatRestartsWithOtherTopicsObeysItsConfig(t *testing.T) {
	s := scenario.New(t, scenario.Set("session_timeout", "2m"), scenario.Set("heartbeat_interval", "200ms"))
	hideChangesOfStaticMembers(s)
	removed, added := s.Unique("removed"), s.Unique("added")
	s.CreateTopic(removed, 1, nil)
	s.CreateTopic(added, 1, nil)
	s.Sidecar.Static().Start()
	s.AwaitOwned()
	changing := s.AddInstance().Static()
	run := func(topics string) {
		changing.Settings["topics"] = "[" + topics + "]"
		changing.Start()
	}
	run(removed)
	s.ProduceTo(removed, 0, "before")
	s.AwaitAccepted("before")

	changing.Stop()
	s.ProduceTo(added, 0, "new")
	run(removed + ", " + added)
	s.AwaitAccepted("new")

	changing.Stop()
	s.ProduceTo(removed, 0, "unwanted")
	s.ExpectDropped("unwanted")
	run(added)
	s.Await("the group to take back the removed topic", func() bool {
		groups, err := s.Admin.DescribeGroups(s.Context(), s.Group())
		assigned := groups.AssignedPartitions()
		return err == nil && len(assigned[added]) == 1 && len(assigned[removed]) == 0
	})
	s.ProduceTo(added, 0, "newer")
	s.AwaitAccepted("newer")
	s.RequireSent("unwanted", 0)
}
