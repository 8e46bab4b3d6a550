package supervisor

import (
	"context"
	"time"

	"reseek/dlq"
)

// Pause pauses the connector on every instance and across restarts. by says who asked.
func (c *Connector) Pause(ctx context.Context, by string) error {
	return c.setPause(ctx, &dlq.Notice{By: by, At: dlq.TimeOf(time.Now())})
}

// Resume undoes Pause.
func (c *Connector) Resume(ctx context.Context) error { return c.setPause(ctx, nil) }

// setPause has clients of its own, since the connector may be starting or have failed.
func (c *Connector) setPause(ctx context.Context, notice *dlq.Notice) error {
	cluster, err := dlq.Connect(c.supervisor.config.Kafka, c.hooks...)
	if err != nil {
		return err
	}
	defer cluster.Close()
	store, err := dlq.Open(ctx, cluster, c.settings)
	if err != nil {
		return err
	}
	defer store.Close()
	return store.SetPause(ctx, notice)
}

// ownersPaused is for a spare instance, which reads no references and so sees no pause.
// The owners say so in their commits.
func (c *Connector) ownersPaused(ctx context.Context) (bool, error) {
	cluster, err := dlq.Connect(c.supervisor.config.Kafka, c.hooks...)
	if err != nil {
		return false, err
	}
	defer cluster.Close()
	commits, err := cluster.Commits(ctx, c.settings.Group)
	for p, commit := range commits {
		if commit.Condition.State == dlq.Paused && c.supervisor.config.Reads(c.settings, p.Topic) {
			return true, nil
		}
	}
	return false, err
}
