package kafka

import (
	"context"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"reseek/test/internal/child"
	"reseek/test/internal/port"
)

// stepLimit bounds each slow step: formatting, starting and stopping.
const stepLimit = 5 * time.Minute

// Broker is one node of a cluster. Use each from one goroutine at a time.
type Broker struct {
	jvm
	ID                 int32
	client, controller *port.Port
	secured            map[Listener]*port.Port
	process            *child.Process
}

// Addr returns the address that clients use.
func (b *Broker) Addr() string { return b.client.Addr }

// Start starts a stopped broker on its old data and waits until it serves. That
// takes a majority of the nodes, so start them concurrently after stopping them all.
func (b *Broker) Start() error {
	if b.process != nil && b.process.State() == nil {
		return fmt.Errorf("broker %d is already running", b.ID)
	}
	process, err := b.start("kafka.Kafka")
	if err != nil {
		return err
	}
	b.process = process
	return b.awaitBrokers(1)
}

// Stop shuts the broker down in good order.
func (b *Broker) Stop() error {
	b.process.Signal(syscall.SIGTERM)
	if !b.process.Wait(stepLimit) {
		b.Kill()
		return fmt.Errorf("broker %d did not stop; its log ends:\n%s", b.ID, b.Log())
	}
	return nil
}

// Kill crashes the broker.
func (b *Broker) Kill() {
	if b.process != nil {
		b.process.Kill()
	}
}

// format writes the first metadata of a KRaft node.
func (b *Broker) format(clusterID string, args []string) error {
	// An ID can start with a dash, hence the equals sign.
	tool := b.java(append([]string{"kafka.tools.StorageTool", "format", "--cluster-id=" + clusterID, "--config", "server.properties"}, args...)...)
	return child.Run(tool, stepLimit)
}

// awaitBrokers waits until b lists at least n live brokers, itself among them.
func (b *Broker) awaitBrokers(n int) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(b.Addr()))
	if err != nil {
		return err
	}
	defer client.Close()
	isSelf := func(m kmsg.MetadataResponseBroker) bool { return m.NodeID == b.ID }
	for deadline := time.Now().Add(stepLimit); time.Now().Before(deadline); {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		meta, err := kmsg.NewPtrMetadataRequest().RequestWith(ctx, client.SeedBrokers()[0])
		cancel()
		if err == nil && len(meta.Brokers) >= n && slices.ContainsFunc(meta.Brokers, isSelf) {
			return nil
		}
		if b.process.Wait(100 * time.Millisecond) {
			break
		}
	}
	return fmt.Errorf("broker %d did not become ready; its log ends:\n%s", b.ID, b.Log())
}
