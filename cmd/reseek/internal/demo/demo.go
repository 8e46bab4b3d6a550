// Package demo runs a real connector between an embedded broker and a flaky endpoint, and tells what happens.
package demo

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"reseek/config"
	"reseek/connector"
	"reseek/connector/httpsink"
)

// patience bounds each wait for the embedded broker.
const patience = 5 * time.Second

// Run narrates to out until ctx ends, then prints a tally. The broker listens on port of 127.0.0.1.
func Run(ctx context.Context, port uint16, out io.Writer, log *slog.Logger) error {
	broker, err := startBroker(port)
	if err != nil {
		return err
	}
	defer broker.close()

	source, err := broker.follow(sourceTopic)
	if err != nil {
		return err
	}
	defer source.close()
	screen := newScreen(out)
	narrator := newNarrator(screen, source)

	endpoint, err := startEndpoint(narrator.answered)
	if err != nil {
		return err
	}
	defer endpoint.close()

	cfg, err := loadConfig(broker.address, endpoint.url)
	if err != nil {
		return err
	}
	settings := &cfg.Connectors[0]
	target, err := httpsink.New(settings)
	if err != nil {
		return err
	}
	defer target.Close()

	screen.introduce(broker.address, endpoint.url)
	story := story{broker: broker, narrator: narrator, screen: screen, storage: settings.Storage}
	if err := perform(ctx, connector.New(cfg, settings, target, log), &story); err != nil {
		return err
	}
	tally, err := narrator.finalTally()
	if err != nil {
		return err
	}
	screen.conclude(tally)
	return nil
}

// loadConfig passes its own variables, so the user's cannot point the demo at a real cluster or target.
func loadConfig(broker, url string) (*config.Config, error) {
	const orders = "RESEEK_CONNECTORS__ORDERS__"
	return config.Load("", []string{
		"RESEEK_KAFKA__BROKERS=" + broker,
		orders + "TOPICS=" + sourceTopic,
		orders + "HTTP__URL=" + url,
		orders + "RETRY__BACKOFF=" + backoff.String(),
		orders + "DRAIN_TIMEOUT=" + patience.String(),
		orders + "STORAGE__DEAD_LETTER_RETENTION=" + retention.String(),
	})
}

// perform runs the connector and the story until ctx ends, and narrates all that the connector stored.
func perform(ctx context.Context, c *connector.Connector, story *story) error {
	group, ctx := errgroup.WithContext(ctx)
	stopped := make(chan struct{})
	group.Go(func() error {
		defer close(stopped)
		return c.Run(ctx)
	})
	group.Go(func() error {
		// Once the connector is ready, its topics exist.
		if !await(ctx, c.Ready) {
			return nil
		}
		group.Go(func() error { return story.tell(ctx) })
		return narrateStorage(ctx, story, stopped)
	})
	return group.Wait()
}

func narrateStorage(ctx context.Context, story *story, connectorStopped <-chan struct{}) error {
	// Dead letters come first, as they are written before the tombstones of their references.
	stored, err := story.broker.follow(story.storage.DeadLetterTopic, story.storage.ReferenceTopic)
	if err != nil {
		return err
	}
	defer stored.close()
	narrate := story.narrator.stored(story.storage.ReferenceTopic)
	for ctx.Err() == nil {
		if err := stored.poll(ctx, narrate); err != nil {
			return fmt.Errorf("watch the connector's topics: %w", err)
		}
	}
	<-connectorStopped
	return stored.catchUp(narrate)
}

// await reports whether fact came true before ctx ended.
func await(ctx context.Context, fact func() bool) bool {
	for !fact() {
		if !pause(ctx, 20*time.Millisecond) {
			return false
		}
	}
	return true
}

// pause reports whether d passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
