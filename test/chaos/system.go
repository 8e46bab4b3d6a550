package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/kafka"
	"reseek/test/internal/stored"
)

const (
	brokers     = 3
	instances   = 3
	partitions  = 12
	keys        = 5000
	tenants     = 20 // besides the dead one
	maxAttempts = 10

	sessionTimeout = 3 * time.Second
	requestTimeout = 2 * time.Second
	waitLimit      = 5 * time.Minute // for anything to recover or finish
	pollInterval   = 500 * time.Millisecond

	sourceTopic     = "orders"
	group           = "reseek.orders"
	referenceTopic  = "reseek.orders.refs"
	deadLetterTopic = "reseek.orders.dlq"
	outcomeTopic    = "reseek.orders.outcomes"
)

// system is everything that runs: the brokers, the instances and the target.
type system struct {
	cluster   *kafka.Cluster
	client    *kgo.Client
	admin     *kadm.Client
	target    *target
	instances []*instance
}

func (w *system) start(ctx context.Context, o options, dir string) (err error) {
	binary := filepath.Join(dir, "reseek")
	if output, err := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", binary, "reseek/cmd/reseek").CombinedOutput(); err != nil {
		return fmt.Errorf("build reseek: %w\n%s", err, output)
	}
	w.cluster, err = kafka.Start(kafka.Options{Brokers: brokers, HeapMiB: 256})
	if err != nil {
		return err
	}
	w.client, err = kgo.NewClient(kgo.SeedBrokers(w.cluster.Addrs()...), kgo.MetadataMinAge(100*time.Millisecond),
		kgo.UnknownTopicRetries(-1), kgo.ProducerLinger(50*time.Millisecond))
	if err != nil {
		return err
	}
	w.admin = kadm.NewClient(w.client)
	if _, err := w.admin.CreateTopic(ctx, partitions, brokers, nil, sourceTopic); err != nil {
		return fmt.Errorf("create the source topic: %w", err)
	}
	w.target, err = newTarget(newPileUp(o.records))
	if err != nil {
		return err
	}
	for i := range instances {
		in := newInstance(i, o, binary, w.cluster.Addrs(), w.target.url())
		w.instances = append(w.instances, in)
		if err := in.start(); err != nil {
			return err
		}
	}
	return await(ctx, "every instance to join", func() error {
		groups, err := w.admin.DescribeGroups(ctx, group)
		if g := groups[group]; err == nil && (len(g.Members) != instances || g.State != "Stable") {
			err = fmt.Errorf("the group is %q with %d members", g.State, len(g.Members))
		}
		return err
	})
}

func (w *system) close() {
	for _, in := range w.instances {
		if in.process != nil {
			in.process.Kill()
		}
	}
	if w.target != nil {
		w.target.close()
	}
	if w.client != nil {
		w.client.Close()
	}
	if w.cluster != nil {
		w.cluster.Close()
	}
}

// restartBroker returns once the broker leads its share again, so that its next fault matters as much.
func (w *system) restartBroker(ctx context.Context, f fault) error {
	broker := w.cluster.Brokers[f.victim]
	if f.kind == brokerCrash {
		broker.Kill()
	} else if err := broker.Stop(); err != nil {
		return err
	}
	if err := sleep(ctx, f.lasts); err != nil {
		return err
	}
	if err := broker.Start(); err != nil {
		return err
	}
	return await(ctx, "every replica to be in sync", func() error {
		meta, err := w.admin.Metadata(ctx)
		for _, topic := range meta.Topics {
			for _, p := range topic.Partitions {
				if len(p.ISR) < brokers {
					return fmt.Errorf("%s/%d has only %v", topic.Topic, p.Partition, p.ISR)
				}
			}
		}
		if err == nil {
			_, err = w.admin.ElectLeaders(ctx, kadm.ElectPreferredReplica, meta.Topics.TopicsSet())
		}
		return err
	})
}

// awaitFinished waits until the commits have reached the end of the source and no reference or backlog is open.
func (w *system) awaitFinished(ctx context.Context) error {
	references := stored.NewTail(w.client, referenceTopic)
	return await(ctx, "every record to be finished", func() error {
		ends, endsErr := w.admin.ListEndOffsets(ctx, sourceTopic)
		commits, commitsErr := w.admin.FetchOffsets(ctx, group)
		if err := errors.Join(endsErr, ends.Error(), commitsErr); err != nil {
			return err
		}
		for p, end := range ends[sourceTopic] {
			if at := commits[sourceTopic][p].At; at < end.Offset {
				return fmt.Errorf("partition %d is committed at %d of %d", p, at, end.Offset)
			}
		}
		records, err := references.Read(ctx)
		if open := len(stored.ParseReferences(records).Open()); open > 0 {
			return fmt.Errorf("%d references are open", open)
		}
		if open := len(stored.OpenBacklogs(records)); open > 0 {
			return fmt.Errorf("%d backlogs are open", open)
		}
		return err
	})
}

func (w *system) stopInstances() error {
	var errs []error
	for _, in := range w.instances {
		errs = append(errs, in.stop())
	}
	return errors.Join(errs...)
}

// await calls check until it returns no error.
func await(ctx context.Context, what string, check func() error) error {
	deadline := time.Now().Add(waitLimit)
	for {
		err := check()
		if err == nil {
			return nil
		}
		interrupted := sleep(ctx, pollInterval)
		if interrupted != nil || time.Now().After(deadline) {
			return fmt.Errorf("waited in vain for %s: %w", what, err)
		}
	}
}
