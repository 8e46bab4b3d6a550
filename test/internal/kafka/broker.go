package kafka

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"reseek/test/internal/child"
	"reseek/test/internal/port"
)

// patience bounds each slow step: fetching jars, formatting, starting and stopping.
const patience = 5 * time.Minute

//go:embed log4j2.properties
var logSettings []byte

// Broker is one node of a cluster. Use each from one goroutine at a time.
type Broker struct {
	ID                 int32
	client, controller *port.Port
	secured            map[Listener]*port.Port
	dir, classpath     string
	heapMiB            int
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
	log, err := os.OpenFile(filepath.Join(b.dir, "log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := b.java("kafka.Kafka", "server.properties")
	cmd.Stdout, cmd.Stderr = log, log
	if b.process, err = child.Start(cmd); err != nil {
		return err
	}
	return b.awaitBrokers(1)
}

// Stop shuts the broker down in good order.
func (b *Broker) Stop() error {
	b.process.Signal(syscall.SIGTERM)
	if !b.process.Wait(patience) {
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

// Log returns the end of the broker's log.
func (b *Broker) Log() string {
	log, err := os.ReadFile(filepath.Join(b.dir, "log"))
	if err != nil {
		return err.Error()
	}
	return string(log[max(0, len(log)-4096):])
}

func (b *Broker) format(clusterID string, properties []byte, args []string) error {
	if err := errors.Join(
		os.Mkdir(b.dir, 0o755),
		os.WriteFile(filepath.Join(b.dir, "server.properties"), properties, 0o644),
		os.WriteFile(filepath.Join(b.dir, "log4j2.properties"), logSettings, 0o644),
	); err != nil {
		return err
	}
	// An ID can start with a dash, hence the equals sign.
	return run(b.java(append([]string{"kafka.tools.StorageTool", "format", "--cluster-id=" + clusterID, "--config", "server.properties"}, args...)...))
}

// java favours a quick start and little background work, since brokers share the cores with what is tested.
func (b *Broker) java(args ...string) *exec.Cmd {
	cmd := exec.Command("java", append([]string{
		fmt.Sprintf("-Xmx%dm", b.heapMiB), "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-Djava.io.tmpdir=" + b.dir, "-Dlog4j2.configurationFile=log4j2.properties", "-cp", b.classpath,
	}, args...)...)
	cmd.Dir = b.dir
	return cmd
}

// awaitBrokers waits until b lists at least n live brokers, itself among them.
func (b *Broker) awaitBrokers(n int) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(b.Addr()))
	if err != nil {
		return err
	}
	defer client.Close()
	isSelf := func(m kmsg.MetadataResponseBroker) bool { return m.NodeID == b.ID }
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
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

// run runs cmd to its end, and puts its output in the error if it fails.
func run(cmd *exec.Cmd) error {
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	process, err := child.Start(cmd)
	if err != nil {
		return err
	}
	if !process.Wait(patience) {
		process.Kill()
	}
	if state := process.State(); !state.Success() {
		return fmt.Errorf("%s: %s\n%s", cmd.Args[0], state, &output)
	}
	return nil
}
