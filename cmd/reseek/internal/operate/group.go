package operate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"reseek/dlq"
)

// Instance is a member of a consumer group. One that was killed stays so until its session times out.
type Instance struct {
	Host       string `json:"host"`
	InstanceID string `json:"instance_id,omitzero"`
	Partitions int    `json:"partitions"`
}

func (o *Operator) members(ctx context.Context, group string) ([]Instance, error) {
	instances := []Instance{}
	err := patiently(ctx, func() error {
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		groups, err := o.cluster.Admin().DescribeGroups(ctx, group)
		if err = cmp.Or(err, groups[group].Err); err != nil {
			return err
		}
		for _, member := range groups[group].Members {
			in := Instance{Host: strings.TrimPrefix(member.ClientHost, "/")}
			if member.InstanceID != nil {
				in.InstanceID = *member.InstanceID
			}
			if assigned, ok := member.Assigned.AsConsumer(); ok {
				for _, topic := range assigned.Topics {
					in.Partitions += len(topic.Partitions)
				}
			}
			instances = append(instances, in)
		}
		return nil
	})
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return nil, fmt.Errorf("list the members of group %q: %w", group, err)
	}
	slices.SortStableFunc(instances, func(a, b Instance) int {
		return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.InstanceID, b.InstanceID))
	})
	return instances, nil
}

// running reports whether the connector's group has a member.
func (o *Operator) running(ctx context.Context) (bool, error) {
	instances, err := o.members(ctx, o.settings.Group)
	return len(instances) > 0, err
}

func (o *Operator) commits(ctx context.Context, group string) (commits map[dlq.Partition]dlq.Commit, err error) {
	err = patiently(ctx, func() (err error) {
		commits, err = o.cluster.Commits(ctx, group)
		return err
	})
	return commits, err
}
