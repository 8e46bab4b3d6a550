package operate

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"reseek/dlq"
)

// Instance is a member of a consumer group. A killed instance remains a member until its session times out.
type Instance struct {
	Host       string `json:"host"`
	InstanceID string `json:"instance_id,omitzero"`
	Partitions int    `json:"partitions"`
}

func (o *Operator) members(ctx context.Context, name string) ([]Instance, error) {
	var group dlq.Group
	err := retryKafka(ctx, func() (err error) {
		group, err = o.cluster.Group(ctx, name)
		return err
	})
	if err != nil {
		return nil, err
	}
	instances := []Instance{}
	for _, m := range group.Members {
		instances = append(instances, Instance{Host: strings.TrimPrefix(m.Host, "/"), InstanceID: m.InstanceID, Partitions: len(m.Partitions)})
	}
	slices.SortStableFunc(instances, func(a, b Instance) int {
		return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.InstanceID, b.InstanceID))
	})
	return instances, nil
}

// isRunning reports whether the connector's group has a member.
func (o *Operator) isRunning(ctx context.Context) (bool, error) {
	instances, err := o.members(ctx, o.settings.Group)
	return len(instances) > 0, err
}

func (o *Operator) commits(ctx context.Context, group string) (commits map[dlq.Partition]dlq.Commit, err error) {
	err = retryKafka(ctx, func() (err error) {
		commits, err = o.cluster.Commits(ctx, group)
		return err
	})
	return commits, err
}
