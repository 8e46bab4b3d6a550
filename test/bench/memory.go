package main

import (
	"context"
	"time"

	"reseek/test/internal/port"
)

const (
	hugeRecordMiB = 15
	outageTime    = 15 * time.Second
)

// deliverOwnTopic delivers a topic that is deleted afterwards, so that its many partitions burden no other case.
func (t *trial) deliverOwnTopic(ctx context.Context) error {
	if err := t.provideOwnTopic(ctx, t.script.Workload.Records); err != nil {
		return err
	}
	if err := t.startTargetAndSink(ctx); err != nil {
		return err
	}
	return t.deliver(ctx, nil)
}

// deliverAfterOutage starts reseek on a backlog while the target's port refuses connections, and then starts the target.
func (t *trial) deliverAfterOutage(ctx context.Context) error {
	if err := t.provideOwnTopic(ctx, t.script.Workload.Records); err != nil {
		return err
	}
	reserved, err := port.Reserve()
	if err != nil {
		return err
	}
	t.deadPorts = append(t.deadPorts, reserved)
	t.targetURL = "http://" + reserved.Addr
	if err := t.startSink(ctx); err != nil {
		return err
	}
	if err := t.awaitAssignment(ctx); err != nil {
		return err
	}
	if err := sleep(ctx, t.shorten(outageTime)); err != nil {
		return err
	}
	if err := t.startTargetAt(reserved.Addr); err != nil {
		return err
	}
	return t.deliver(ctx, nil)
}
