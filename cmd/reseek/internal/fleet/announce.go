package fleet

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"reseek/cmd/reseek/internal/operate"
	"reseek/config"
	"reseek/dlq"
)

const (
	announceEvery    = operate.StaleConfigLifetime / 3
	announceTimeout  = 15 * time.Second
	finalPostTimeout = 2 * time.Second // short, so that it adds little to a stop
	maxAnnouncing    = 4               // connectors at once
	maxErrorBytes    = 1000
)

// announcer writes to Kafka that this instance does not run what its config files say, for as long as that
// is so. This is how reseek status, which reads only Kafka, learns of it.
type announcer struct {
	log   *slog.Logger
	woken chan struct{} // one slot
}

func newAnnouncer(log *slog.Logger) *announcer {
	return &announcer{log: log, woken: make(chan struct{}, 1)}
}

func (a *announcer) wake() {
	select {
	case a.woken <- struct{}{}:
	default:
	}
}

// run writes nothing as long as the config has always been in force.
func (a *announcer) run(ctx context.Context, current func() *snapshot) {
	announced := false
	for ctx.Err() == nil {
		if v := current(); v.state.isStale() || announced {
			a.post(ctx, announceTimeout, v, v.state)
			announced = v.state.isStale() || ctx.Err() != nil
		}
		select {
		case <-a.woken:
		case <-time.After(announceEvery):
		case <-ctx.Done():
		}
	}
	if announced {
		a.post(context.WithoutCancel(ctx), finalPostTimeout, current(), State{})
	}
}

// post tries once. After a failure the next post makes up for it, or the previous announcement expires.
func (a *announcer) post(ctx context.Context, timeout time.Duration, v *snapshot, state State) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	stale := dlq.StaleConfig{
		By: v.state.Instance, At: dlq.TimeOf(time.Now()), Since: state.RefusedSince, Error: shorten(state.Error),
		NeedsRestart: strings.Join(state.NeedsRestart, ", "), Ended: !state.isStale(),
	}
	err := postToAll(ctx, v, stale)
	if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		a.log.Warn("cannot store the state of the config for reseek status", "error", err)
	}
}

func postToAll(ctx context.Context, v *snapshot, stale dlq.StaleConfig) error {
	cluster, err := dlq.Connect(v.config.Kafka)
	if err != nil {
		return err
	}
	defer cluster.Close()
	var posting errgroup.Group
	posting.SetLimit(maxAnnouncing)
	for _, c := range v.connectors {
		posting.Go(func() error { return postTo(ctx, cluster, c.Settings(), stale) })
	}
	return posting.Wait()
}

func postTo(ctx context.Context, cluster *dlq.Cluster, settings *config.Connector, stale dlq.StaleConfig) error {
	store, err := dlq.Open(ctx, cluster, settings)
	if errors.Is(err, dlq.ErrNoStore) {
		return nil // it has yet to start
	}
	if err != nil {
		return err
	}
	defer store.Close()
	return store.PostStaleConfig(ctx, stale)
}

func shorten(problems string) string {
	if len(problems) <= maxErrorBytes {
		return problems
	}
	return strings.ToValidUTF8(problems[:maxErrorBytes], "") + "…"
}
