package supervisor

import (
	"context"

	"reseek/dlq"
)

// Pause pauses the connector on every instance and across restarts. by says who asked.
func (c *Connector) Pause(ctx context.Context, by string) error {
	return c.setPaused(ctx, true, by)
}

// Resume undoes Pause.
func (c *Connector) Resume(ctx context.Context, by string) error { return c.setPaused(ctx, false, by) }

// setPaused has clients of its own, since the connector may be starting or have failed.
func (c *Connector) setPaused(ctx context.Context, paused bool, by string) error {
	v := c.latest.Load()
	cluster, err := dlq.Connect(v.Config.Kafka, c.hooks...)
	if err != nil {
		return err
	}
	defer cluster.Close()
	store, err := dlq.Open(ctx, cluster, v.Settings)
	if err != nil {
		return err
	}
	defer store.Close()
	return store.SetPaused(ctx, paused, by)
}

// areOwnersPaused is for an instance that owns no partition, and so reads no references and sees no pause.
// It reads the conditions that the owners put in their commits.
func (c *Connector) areOwnersPaused(ctx context.Context) (bool, error) {
	v := c.latest.Load()
	cluster, err := dlq.Connect(v.Config.Kafka, c.hooks...)
	if err != nil {
		return false, err
	}
	defer cluster.Close()
	commits, err := cluster.Commits(ctx, v.Settings.Group)
	for p, commit := range commits {
		if commit.Condition.State == dlq.Paused && v.Config.Reads(v.Settings, p.Topic) {
			return true, nil
		}
	}
	return false, err
}
