package dlq

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
)

// Commits returns all that a group has committed.
func (c *Cluster) Commits(ctx context.Context, group string) (map[Partition]Commit, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	fetched, err := c.admin.FetchOffsets(ctx, group)
	if err == nil {
		err = fetched.Error()
	}
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return nil, fmt.Errorf("read the offsets of group %q: %w", group, err)
	}
	commits := map[Partition]Commit{}
	for _, o := range fetched.Sorted() {
		if o.At < 0 {
			continue
		}
		commit := decodeCommit(o.At, o.LeaderEpoch, o.Metadata)
		if err := c.topicIDs.check(commit.TopicID); err != nil {
			return nil, err
		}
		commits[Partition{Topic: o.Topic, Number: o.Partition}] = commit
	}
	return commits, nil
}

// SetCommits commits on behalf of a group. Kafka refuses while the group has members.
func (c *Cluster) SetCommits(ctx context.Context, group string, commits map[Partition]Commit) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var offsets kadm.Offsets
	for p, commit := range commits {
		commit.Reported = TimeOf(time.Now())
		offsets.Add(kadm.Offset{
			Topic: p.Topic, Partition: p.Number, At: commit.Offset, LeaderEpoch: commit.LeaderEpoch, Metadata: commit.Metadata(),
		})
	}
	committed, err := c.admin.CommitOffsets(ctx, group, offsets)
	if err == nil {
		err = committed.Error()
	}
	if errors.Is(err, kerr.UnknownMemberID) {
		return fmt.Errorf("group %q has members, so its offsets cannot be set; stop them first: %w", group, err)
	}
	if err != nil {
		return fmt.Errorf("set the offsets of group %q: %w", group, err)
	}
	return nil
}
