package check

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"reseek/cmd/reseek/internal/display"
	"reseek/dlq"
)

const (
	// clientID is the default kafka.client_id. Members that started before that setting was changed still have it.
	clientID        = "reseek"
	coordinatorWait = 20 * time.Second
)

// describeGroup asks for the group and reseek's permissions on it. The group's ErrorCode is meaningful even if there is
// an error.
func (s *survey) describeGroup(ctx context.Context) (kmsg.DescribeGroupsResponseGroup, error) {
	// Later versions answer for a group that does not exist yet with an error, and without its permissions.
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.DescribeGroups.Int16(), 5)
	req := kmsg.NewPtrDescribeGroupsRequest()
	req.Groups, req.IncludeAuthorizedOperations = []string{s.settings.Group}, true
	described, err := askOnce(ctx, s.cluster, req.RequestWith, kgo.MaxVersions(versions))
	if err == nil && len(described.Groups) == 1 {
		return described.Groups[0], kerr.ErrorForCode(described.Groups[0].ErrorCode)
	}
	group := kmsg.NewDescribeGroupsResponseGroup()
	if refusal, ok := errors.AsType[*kerr.Error](err); ok { // from the search for its coordinator
		group.ErrorCode = refusal.Code
	}
	if err == nil {
		err = errors.New("the broker left the group out of its answer")
	}
	return group, err
}

func (s *survey) checkGroup() []Finding {
	name := s.settings.Group
	switch {
	case errors.Is(s.groupErr, kerr.GroupAuthorizationFailed):
		return oneFinding(Fail, "group %q was not checked, since reseek may not describe it; grant what --print-acls lists", name)
	case errors.Is(s.groupErr, kerr.CoordinatorNotAvailable):
		return oneFinding(Fail, "group %q has no coordinator; on a new cluster of fewer than three brokers, "+
			"lower the brokers' offsets.topic.replication.factor; otherwise see their logs", name)
	case errors.As(s.groupErr, new(dlq.NeedsOperator)):
		return oneFinding(Fail, "%v", s.groupErr)
	case s.groupErr != nil:
		return oneFinding(Fail, "group %q cannot be described (%s); see the brokers' logs, and check again", name, kafkaCause(s.groupErr))
	}
	members := s.members
	foreign := func(m dlq.GroupMember) bool {
		return m.ClientID != s.config.Kafka.ClientID && m.ClientID != clientID
	}
	if i := slices.IndexFunc(members, foreign); i >= 0 {
		return oneFinding(Fail, "another program (client %q at %q) is using group %q; stop it, or set another group",
			members[i].ClientID, members[i].Host, name)
	}
	if s.referencesLost {
		return oneFinding(Fail, "reference topic %q was deleted or renamed after group %q committed past the records it referred to; restore "+
			"storage.reference_topic, or set the group's offsets far enough back to cover them", s.settings.Storage.ReferenceTopic, name)
	}
	return oneFinding(OK, "%s has %s", name, display.Count(len(members), "member"))
}

// areReferencesLost reports whether the group's offsets were committed with a reference topic other than the present one.
// It looks the topic up afresh, since an instance may have created it and committed after the survey began.
func (s *survey) areReferencesLost(ctx context.Context) (bool, error) {
	topic := s.settings.Storage.ReferenceTopic
	catalog, err := s.cluster.Describe(ctx, topic)
	if err != nil || catalog.Errors[topic] != nil {
		return false, err
	}
	for p, commit := range s.commits {
		madeWithAnother := commit.ReferenceTopicID != (dlq.TopicID{}) && commit.ReferenceTopicID != catalog.Topics[topic].ID
		if madeWithAnother && s.config.Reads(s.settings, p.Topic) {
			return true, nil
		}
	}
	return false, nil
}

// surveyGroup adds the group to the survey. It is separate from takeSurvey, since printing commands and samples needs
// only the topics.
func (s *survey) surveyGroup(ctx context.Context) {
	// A cluster sets up its coordinators when it is first asked for one.
	deadline := time.Now().Add(coordinatorWait)
	for {
		s.groupErr = s.readGroup(ctx)
		if !kerr.IsRetriable(s.groupErr) || time.Now().After(deadline) {
			return
		}
		time.Sleep(250 * time.Millisecond)
	}
}

func (s *survey) readGroup(ctx context.Context) (err error) {
	s.group, err = s.describeGroup(ctx)
	if err != nil {
		return err
	}
	group, err := s.cluster.Group(ctx, s.settings.Group)
	if err != nil {
		return err
	}
	s.members = group.Members
	s.commits, err = s.cluster.Commits(ctx, s.settings.Group)
	if err != nil {
		return err
	}
	s.referencesLost, err = s.areReferencesLost(ctx)
	if err != nil {
		return err
	}
	if s.settings.ConsumerProtocol {
		return s.cluster.RequireConsumerProtocol(ctx)
	}
	return nil
}
