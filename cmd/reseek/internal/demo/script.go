package demo

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"reseek/cmd/reseek/internal/admin"
	"reseek/cmd/reseek/internal/poll"
	"reseek/cmd/reseek/internal/supervisor"
)

const (
	openingRows = 4 // of the tenants' counts, a second apart
	// roundInterval leaves time to read, and to look around with kcat.
	roundInterval        = 8 * time.Second
	roundsPerSuggestions = 3
)

// script decides when the sample records are produced and when the tenants' counts are shown.
// It does not decide what the screen says of them, which comes from the targets and from Kafka.
type script struct {
	broker           *broker
	narrator         *narrator
	tenants          *tenants
	screen           *screen
	orders, webhooks admin.Connector
}

// run runs the connectors and the script until ctx ends.
func (s *script) run(ctx context.Context, connectors *supervisor.Supervisor) error {
	group, ctx := errgroup.WithContext(ctx)
	stopped := make(chan struct{})
	group.Go(func() error {
		defer close(stopped)
		return connectors.Run(ctx)
	})
	group.Go(func() error { return s.broker.producePayments(ctx) })
	group.Go(func() error {
		// Once a connector is ready, its topics exist.
		if !await(ctx, s.orders.Ready) || !await(ctx, s.webhooks.Ready) {
			return nil
		}
		group.Go(func() error { return s.tenants.produce(ctx, s.broker) })
		group.Go(func() error { return s.play(ctx) })
		return s.narrateStorage(ctx, stopped)
	})
	return group.Wait()
}

// play shows the tenants, and then one round of orders after another until ctx ends.
func (s *script) play(ctx context.Context) error {
	s.screen.introduceTenants()
	for range openingRows {
		if poll.Sleep(ctx, time.Second) != nil {
			return nil
		}
		s.screen.tenantRow(s.tenants.latestCounts())
	}
	s.screen.introduceOrders()
	for round := 0; ; round++ {
		if err := s.playRound(ctx, round); err != nil || ctx.Err() != nil {
			return err
		}
		s.screen.tenantTable(s.tenants.latestCounts())
		if round%roundsPerSuggestions == 0 {
			s.screen.suggestCommands(s.orders.Settings().Storage)
		}
		if poll.Sleep(ctx, roundInterval) != nil {
			return nil
		}
	}
}

func (s *script) playRound(ctx context.Context, round int) error {
	for _, step := range roundOfOrders {
		if poll.Sleep(ctx, orderInterval) != nil {
			return nil
		}
		customer := customers[(round+step.customer)%len(customers)]
		if err := s.broker.produceOrder(customer, step.order); err != nil {
			return err
		}
		if step.awaitFinish {
			s.narrator.awaitAllFinished(ctx)
		}
	}
	return nil
}

// narrateStorage tells of every reference and dead letter of the orders, including those that are written as the connector stops.
func (s *script) narrateStorage(ctx context.Context, connectorStopped <-chan struct{}) error {
	storage := s.orders.Settings().Storage
	// Dead letters come first, as they are written before the tombstones of their references.
	reader, err := s.broker.newReader(storage.DeadLetterTopic, storage.ReferenceTopic)
	if err != nil {
		return err
	}
	defer reader.close()
	narrate := s.narrator.storageNarrator(storage.ReferenceTopic)
	for ctx.Err() == nil {
		if err := reader.poll(ctx, narrate); err != nil {
			return fmt.Errorf("watch the connector's topics: %w", err)
		}
	}
	<-connectorStopped
	return reader.catchUp(narrate)
}

// await reports whether condition came true before ctx ended.
func await(ctx context.Context, condition func() bool) bool {
	return poll.Until(ctx, 20*time.Millisecond, func() (bool, error) { return condition(), nil }) == nil
}
