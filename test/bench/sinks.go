package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"

	"reseek/test/bench/internal/baseline"
	"reseek/test/bench/internal/peers"
	"reseek/test/bench/internal/target"
	"reseek/test/bench/internal/usage"
	"reseek/test/bench/internal/workload"
	"reseek/test/internal/child"
	"reseek/test/internal/port"
)

// connectorName is the same in every trial, so that -env can name it. Trials are kept apart by their groups and topics.
const connectorName = "bench"

// startSink sets the trial's process, and how to stop the sink.
func (t *trial) startSink(ctx context.Context) error {
	switch t.sink {
	case reseekSink, unpacedSink, earlierSink:
		return t.startReseek()
	case baselineSink:
		return t.startBaseline()
	}
	return t.startPeer(ctx)
}

func (t *trial) recordsURL() string { return cmp.Or(t.securedURL, t.targetURL) + target.RecordsPath }

// connector is what sets one of reseek's connectors apart. Its storage topics are named for its group.
type connector struct {
	name, group, topic string
}

// moreConnector returns one of those that a case runs beside the first.
func (t *trial) moreConnector(number int) connector {
	group := fmt.Sprintf("%s.more%d", t.name, number)
	return connector{name: fmt.Sprint("more", number), group: group, topic: group + ".source"}
}

func (t *trial) reseekSettings() []string {
	env := []string{"RESEEK_KAFKA__BROKERS=" + strings.Join(t.cluster.Addrs(), ",")}
	env = append(env, t.connectorSettings(connector{name: connectorName, group: t.name, topic: t.topic.name})...)
	for number := range t.moreConnectors {
		env = append(env, t.connectorSettings(t.moreConnector(number))...)
	}
	return env
}

func (t *trial) connectorSettings(c connector) []string {
	var env []string
	set := func(wanted bool, format string, args ...any) {
		if wanted {
			env = append(env, "RESEEK_CONNECTORS__"+strings.ToUpper(c.name)+"__"+fmt.Sprintf(format, args...))
		}
	}
	set(true, "TOPICS=%s", c.topic)
	set(true, "GROUP=%s", c.group)
	set(true, "HTTP__URL=%s", t.recordsURL())
	set(t.tls, "HTTP__TLS__CA_FILE=%s", t.certificates.Authority)
	set(true, "STORAGE__REFERENCE_TOPIC=%s.refs", c.group)
	set(true, "STORAGE__DEAD_LETTER_TOPIC=%s.dlq", c.group)
	set(true, "STORAGE__COPY_TOPIC=%s.copies", c.group)
	set(t.sink == unpacedSink, "PACING=off")
	set(t.outcomes, "OUTCOMES__ENABLED=true")
	set(t.concurrency > 0, "CONCURRENCY=%d", t.concurrency)
	set(t.timeout > 0, "HTTP__TIMEOUT=%s", t.timeout)
	set(t.batch > 0, "HTTP__BATCH__MAX_RECORDS=%d", t.batch)
	set(t.batch > 0, "HTTP__BATCH__FORMAT=ndjson")
	set(t.batchWait > 0, "HTTP__BATCH__WAIT=%s", t.batchWait)
	set(t.inOrder, "HTTP__BATCH__IN_ORDER=true")
	set(t.mixPartitions, "HTTP__BATCH__MIX_PARTITIONS=true")
	set(t.backoff > 0, "RETRY__BACKOFF=%s", t.backoff)
	set(t.backoff > 0, "RETRY__MAX_BACKOFF=%s", t.backoff)
	set(t.maxReferences > 0, "RETRY__MAX_REFERENCES=%d", t.maxReferences)
	set(t.script.Workload.Tenants > 0, "DESTINATIONS__BY={header.%s}", workload.TenantHeader)
	set(t.script.Workload.Tenants > 0, "DESTINATIONS__FILE=%s", t.tablePath())
	set(t.script.SickTenants, "DRAIN_TIMEOUT=2s")       // a stop would wait for the requests that hang
	set(t.referenced, "HTTP__TIMEOUT=%s", stallTimeout) // the target does not answer until the takeover has been measured
	return env
}

func (t *trial) startReseek() error {
	admin, err := port.Reserve()
	if err != nil {
		return err
	}
	binary := t.binary
	if t.sink == earlierSink {
		binary = t.earlier
	}
	cmd := exec.Command(binary, "run")
	cmd.Env = append(t.reseekSettings(), "RESEEK_ADMIN__LISTEN="+admin.Addr)
	cmd.Stderr = t.log
	if t.canProfile && (t.referenced || t.profile != "") {
		cmd.Env = append(cmd.Env, profilingVariable+"=true")
	}
	cmd.Env = append(cmd.Env, t.env...)
	t.process, err = child.Start(cmd)
	if err != nil {
		admin.Release()
		return err
	}
	t.adminURL = "http://" + admin.Addr
	t.stopSink = func() error {
		defer admin.Release()
		defer t.process.Kill()
		t.process.Signal(syscall.SIGTERM)
		if !t.process.Wait(stallTimeout) {
			return errors.New("reseek did not stop")
		}
		if state := t.process.State(); !state.Success() {
			return fmt.Errorf("reseek ended with %s", state)
		}
		return nil
	}
	return nil
}

func (t *trial) startBaseline() error {
	settings := baseline.Settings{
		Brokers: t.cluster.Addrs(), Name: t.name, Topic: t.topic.name, URL: t.recordsURL(),
		Concurrency: cmp.Or(t.concurrency, defaultConcurrency), Batch: max(t.batch, 1),
	}
	if t.tls {
		settings.AuthorityFile = t.certificates.Authority
	}
	cmd, err := roleCommand(baselineRole, settings)
	if err != nil {
		return err
	}
	cmd.Stderr = t.log
	t.process, err = child.Start(cmd)
	if err != nil {
		return err
	}
	t.stopSink = func() error {
		t.process.Kill()
		return nil
	}
	return nil
}

func (t *trial) startPeer(ctx context.Context) error {
	jvm := t.jvms[jvmName(t.sink, t.tls)]
	job := peers.Job{
		Name: t.name, Brokers: strings.Join(t.cluster.Addrs(), ","), Topic: t.topic.name, URL: t.recordsURL(),
		DeadLetterTopic: t.name + ".dlq", Partitions: t.script.Workload.Partitions,
		Concurrency: cmp.Or(t.concurrency, defaultConcurrency), Backoff: cmp.Or(t.backoff, defaultBackoff),
	}
	if t.sink == peers.Camel {
		if err := t.createTopic(ctx, job.DeadLetterTopic, 1); err != nil {
			return err
		}
	}
	if err := usage.ResetPeakMemory(jvm.PID()); err != nil {
		return err
	}
	if err := jvm.Start(job); err != nil {
		return err
	}
	t.process = jvm.Process
	t.stopSink = func() error { return jvm.Stop(job.Name) }
	return nil
}

// ordered reports whether the sink promises key order for the records that this trial's target accepts.
func (t *trial) ordered() bool {
	return t.sink != baselineSink && (t.sink != peers.Spring || t.script.Failures == 0)
}
