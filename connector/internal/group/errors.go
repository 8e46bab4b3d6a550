package group

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/dlq"
)

// reportErrors logs why the client cannot stay in a classic group, or stops the connector if only an operator can help.
// franz-go reports these errors only through PollFetches.
func (m *Member) reportErrors() {
	for m.ctx.Err() == nil {
		fetches := m.client.PollFetches(m.ctx)
		if fetches.IsClientClosed() {
			return
		}
		fetches.EachError(func(_ string, _ int32, err error) {
			switch {
			case errors.Is(err, kerr.FencedInstanceID):
				m.opts.Fail(m.instanceIDTaken())
			case errors.Is(err, kerr.InvalidSessionTimeout):
				m.opts.Fail(fmt.Errorf("the broker refuses session_timeout %s; choose one between its "+
					"group.min.session.timeout.ms (6s by default) and group.max.session.timeout.ms", m.opts.Settings.SessionTimeout))
			case errors.Is(err, kerr.InconsistentGroupProtocol):
				m.opts.Fail(fmt.Errorf("another kind of consumer is using group %q; stop it, or set another group", m.opts.Settings.Group))
			case errors.As(err, new(*kgo.ErrGroupSession)) && !errors.Is(err, context.Canceled):
				m.opts.Log.Limited(slog.LevelError, "group membership lost", slog.String("group", m.opts.Settings.Group),
					slog.String("error", dlq.Explain(m.opts.Kafka.Connection, err).Error()))
			}
		})
	}
}

func (m *Member) instanceIDTaken() error {
	return fmt.Errorf("another process has joined group %q as instance_id %q; give each instance its own", m.opts.Settings.Group, m.opts.Settings.InstanceID)
}
