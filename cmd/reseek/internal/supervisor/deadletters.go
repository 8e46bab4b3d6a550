package supervisor

import (
	"context"

	"reseek/cmd/reseek/internal/operate"
	"reseek/dlq"
)

// CountDeadLetters returns how many dead letters are unresolved. It has clients of its own, so that no scan shares a connection with delivery.
func (c *Connector) CountDeadLetters(ctx context.Context) (int, error) {
	v := c.latest.Load()
	cluster, err := dlq.Connect(v.Config.Kafka, c.hooks...)
	if err != nil {
		return 0, err
	}
	defer cluster.Close()
	o := operate.New(cluster, v.Config, v.Settings, "", c.supervisor.log)
	defer o.Close()
	return o.CountUnresolved(ctx)
}
