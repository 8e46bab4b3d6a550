package main

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"reseek/config"
	"reseek/dlq"
)

// openReferences writes what an owner would have left if every key had failed: a reference to each record, and a commit
// past them all. The first record of each key is due for a retry, and the rest are waiting. Having reseek write these
// would take as long as the retries that are measured.
func (t *trial) openReferences(ctx context.Context) error {
	settings, err := config.Load("", t.reseekSettings())
	if err != nil {
		return err
	}
	connector := &settings.Connectors[0]
	cluster, err := dlq.Connect(settings.Kafka)
	if err != nil {
		return err
	}
	defer cluster.Close()
	if err := cluster.CreateTopics(ctx, connector.Storage, dlq.Sources{Partitions: t.script.Workload.Partitions}); err != nil {
		return err
	}
	var store *dlq.Store
	timeout := await(ctx, "reseek's topics to open", func() (bool, error) {
		store, err = dlq.Open(ctx, cluster, connector)
		return err == nil, nil
	})
	if timeout != nil {
		return err // the last failure to open says more than the time-out
	}
	defer store.Close()
	if err := store.WriteLayout(ctx); err != nil {
		return err
	}
	catalog, err := cluster.Describe(ctx, t.topic.name)
	if err != nil {
		return err
	}

	source := catalog.Topics[t.topic.name]
	references, _, _ := store.Topics()
	ends := make([]int64, source.Partitions)
	var all errgroup.Group
	for number := range source.Partitions {
		all.Go(func() (err error) {
			ends[number], err = t.writeReferences(ctx, store, source, number)
			return err
		})
	}
	if err := all.Wait(); err != nil {
		return err
	}
	commits := map[dlq.Partition]dlq.Commit{}
	for number, end := range ends {
		commits[dlq.Partition{Topic: source.Name, Number: int32(number)}] = dlq.Commit{Offset: end, TopicID: source.ID, ReferenceTopicID: references.ID}
	}
	return cluster.SetCommits(ctx, connector.Group, commits)
}

// writeReferences refers to every record of a partition, and returns how many there are.
func (t *trial) writeReferences(ctx context.Context, store *dlq.Store, source dlq.Topic, number int32) (int64, error) {
	journal := store.Journal(dlq.Partition{Topic: source.Name, Number: number})
	if err := journal.NewEpoch(ctx); err != nil {
		return 0, err
	}
	if err := journal.Claim(ctx, dlq.Claim{Owner: "bench", TopicID: source.ID}); err != nil {
		return 0, err
	}
	load := t.script.Workload
	now := dlq.TimeOf(time.Now())
	seen := make([]bool, load.Keys)
	var writes []dlq.Write
	for id := range load.Records {
		if load.Partition(id) != number {
			continue
		}
		ref := &dlq.Reference{
			TopicID: source.ID, KeyHash: dlq.HashKey(load.AppendKey(nil, id)), Timestamp: dlq.TimeOf(t.topic.timestamp), Opened: now,
		}
		if key := load.Key(id); !seen[key] {
			seen[key] = true
			ref.State = dlq.Retrying
			ref.Attempts, ref.Failures = 1, 1
			ref.FirstFailed, ref.Next = now, now
			ref.Status, ref.Error = 500, "Internal Server Error"
		}
		writes = append(writes, dlq.Write{Offset: int64(len(writes)), Reference: ref})
	}
	written, err := journal.Write(ctx, writes)
	return int64(written), err
}
