package connector

import (
	"context"
	"errors"
	"time"

	"reseek/connector/internal/logging"
	"reseek/connector/internal/stall"
	"reseek/connector/internal/wait"
	"reseek/dlq"
)

const (
	checkTimeout = 5 * time.Second
	// An instance that keeps stalling stays out of the group twice as long each time, since each return holds up some
	// partitions.
	minAbsence = 2 * time.Second
	maxAbsence = 10 * time.Minute
)

// leftGroupError ends a session that stalled, and so left its partitions to the other instances.
type leftGroupError struct{ stalls []stall.Stall }

func (e leftGroupError) Error() string { return e.stalls[0].Cause() }

// nextAbsence returns the least time to stay out of the group, after a session that lasted so long.
func nextAbsence(last, session time.Duration) time.Duration {
	if session > maxAbsence {
		return minAbsence
	}
	return min(max(2*last, minAbsence), maxAbsence)
}

// awaitRejoining returns once Kafka answers the calls that stalled, or no other instance is left to do better, or ctx ends.
func (c *Connector) awaitRejoining(ctx context.Context, stalls []stall.Stall, absence time.Duration) {
	earliest := time.Now().Add(absence)
	nextLog := time.Now().Add(logging.MaxGap)
	for wait.Sleep(ctx, peerCheckInterval) {
		err := c.checkRejoining(ctx, stalls, earliest)
		if err == nil {
			c.log.Info("rejoining the group", "group", c.settings.Group)
			return
		}
		if ctx.Err() == nil && time.Now().After(nextLog) {
			nextLog = time.Now().Add(logging.MaxGap)
			c.log.Error("staying out of the group", "group", c.settings.Group, "error", err)
		}
	}
}

// checkRejoining returns why the instance should not rejoin yet, or nil. It makes new clients, so that no connection that
// hangs outlasts the call.
func (c *Connector) checkRejoining(ctx context.Context, stalls []stall.Stall, earliest time.Time) error {
	cluster, err := dlq.Connect(c.config.Kafka, c.hooks...)
	if err != nil {
		return err
	}
	defer cluster.Close()
	if c.groupIsEmpty(ctx, cluster) {
		return nil
	}
	if time.Now().Before(earliest) {
		return errors.New("it stalled again soon after it last joined; check its network to every broker")
	}
	err = c.checkKafka(ctx, cluster, stalls)
	if stall.Refused(err) || errors.Is(err, dlq.ErrNoStore) || errors.As(err, new(dlq.NeedsOperator)) {
		return nil // Kafka answers, and a session knows what to do about the answer
	}
	return err
}

func (c *Connector) groupIsEmpty(ctx context.Context, cluster *dlq.Cluster) bool {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	group, err := cluster.Group(ctx, c.settings.Group)
	return err == nil && len(group.Members) == 0
}

func (c *Connector) checkKafka(ctx context.Context, cluster *dlq.Cluster, stalls []stall.Stall) error {
	opening, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	store, err := dlq.Open(opening, cluster, c.settings)
	if err != nil {
		return err
	}
	defer store.Close()
	for i := range stalls {
		if err := checkPartition(ctx, cluster, store, stalls[i].Partition); err != nil {
			return err
		}
	}
	return nil
}

// checkPartition makes the calls that an owner would make. Its write draws an epoch, which changes nothing unless it is
// claimed.
func checkPartition(ctx context.Context, cluster *dlq.Cluster, store *dlq.Store, p dlq.Partition) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	journal := store.Journal(p)
	if err := journal.SkipToEnd(ctx); err != nil {
		return err
	}
	if err := journal.NewEpoch(ctx); err != nil {
		return err
	}
	if err := journal.Follow(ctx, func(dlq.Change) {}); err != nil {
		return err
	}
	catalog, err := cluster.Describe(ctx, p.Topic)
	if err != nil {
		return err
	}
	_, end, err := cluster.Bounds(ctx, p)
	if err != nil {
		return err
	}
	_, err = cluster.Fetch(ctx, dlq.Position{Partition: p, TopicID: catalog.Topics[p.Topic].ID, Offset: end}, 1)
	return err
}
