package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/bench/internal/peers"
	"reseek/test/bench/internal/workload"
	"reseek/test/internal/kafka"
)

// testbed is what all the trials of a run share: the broker, the source topics, the peers' JVMs and the results.
type testbed struct {
	options
	dir          string // for builds and logs
	canProfile   bool   // the binary has admin.profiling
	certificates certificates
	cluster      *kafka.Cluster
	admin        *kadm.Client
	topics       map[workload.Workload]*topic
	jvms         map[string]*peers.JVM
	results      *results
	trials       int
}

func newTestbed(o options) (*testbed, error) {
	dir, err := os.MkdirTemp("", "reseek-bench-")
	if err != nil {
		return nil, err
	}
	return &testbed{options: o, dir: dir, topics: map[workload.Workload]*topic{}, jvms: map[string]*peers.JVM{}, results: newResults(o)}, nil
}

// measure runs each sink through each case, round after round, so that a noisy minute spoils no more than one figure of three.
func measure(ctx context.Context, o options) (*results, error) {
	tb, err := newTestbed(o)
	if err != nil {
		return nil, err
	}
	defer tb.close()
	planned := plan(o)
	began := time.Now()
	if err := tb.prepare(ctx, planned); err != nil {
		return nil, err
	}
	for round := range o.rounds {
		for _, c := range planned {
			for i := range c.sinks {
				sink := c.sinks[(i+round)%len(c.sinks)] // no sink is always first
				if !c.runs(sink, round+1 == o.rounds) {
					continue
				}
				t := tb.runTrial(ctx, c, sink, round+1)
				if err := ctx.Err(); err != nil {
					return nil, err
				}
				tb.results.Trials = append(tb.results.Trials, t)
				log.Printf("round %d  %-11s %-8s %s", round+1, c.name, sink, t.summary())
				if err := tb.results.save(o.out); err != nil {
					return nil, err
				}
			}
		}
	}
	log.Printf("took %s; the results are in %s", time.Since(began).Round(time.Second), o.out)
	return tb.results, nil
}

func (tb *testbed) prepare(ctx context.Context, planned []benchCase) error {
	if err := tb.findBinary(ctx); err != nil {
		return err
	}
	if !tb.canProfile {
		log.Print("this reseek has no admin.profiling, so its live heap is not measured")
	}
	var err error
	tb.certificates, err = writeCertificates(tb.dir)
	if err != nil {
		return err
	}
	if err := tb.startKafka(); err != nil {
		return err
	}
	for _, c := range planned {
		if err := tb.provideTopic(ctx, c); err != nil {
			return err
		}
	}
	for _, c := range planned {
		for _, sink := range c.sinks {
			if slices.Contains(peerSinks, sink) && tb.jvms[jvmName(sink, c.tls)] == nil {
				if err := tb.warmUp(ctx, sink, c.tls); err != nil {
					return fmt.Errorf("warm %s up: %w", sink, err)
				}
			}
		}
	}
	syscall.Sync() // or the kernel writes the topics out during the first trials
	return nil
}

func (tb *testbed) startKafka() (err error) {
	log.Print("starting Kafka")
	tb.cluster, err = kafka.Start(kafka.Options{HeapMiB: 1024, Properties: map[string]string{
		"group.initial.rebalance.delay.ms": "300", // a peer's consumers join together, and do not rebalance while measured
		"log.retention.check.interval.ms":  "300000",
		"log.cleaner.backoff.ms":           "15000",
	}})
	if err != nil {
		return err
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(tb.cluster.Addrs()...), kgo.MetadataMinAge(10*time.Millisecond))
	if err != nil {
		return err
	}
	tb.admin = kadm.NewClient(client)
	return nil
}

// provideTopic produces a case's backlog, unless another case has the same.
func (tb *testbed) provideTopic(ctx context.Context, c benchCase) (err error) {
	load := c.script.Workload
	if c.ownTopic || tb.topics[load] != nil {
		return nil
	}
	log.Printf("producing %d records for %s", load.Records, c.name)
	tb.topics[load], err = tb.produce(ctx, fmt.Sprintf("source%d", len(tb.topics)), load, load.Records)
	return err
}

func (tb *testbed) findBinary(ctx context.Context) error {
	if tb.binary == "" {
		tb.binary = filepath.Join(tb.dir, "reseek")
		if output, err := exec.CommandContext(ctx, "go", "build", "-o", tb.binary, "reseek/cmd/reseek").CombinedOutput(); err != nil {
			return fmt.Errorf("build reseek: %w\n%s", err, output)
		}
	}
	version, err := versionOf(ctx, tb.binary)
	if err != nil {
		return err
	}
	tb.results.Version = version
	tb.canProfile = supportsProfiling(ctx, tb.binary)
	if tb.profile != "" && !tb.canProfile {
		return errors.New("this reseek has no admin.profiling; leave out -profile")
	}
	return nil
}

func versionOf(ctx context.Context, binary string) (string, error) {
	output, err := exec.CommandContext(ctx, binary, "version").Output()
	if err != nil {
		return "", fmt.Errorf("run %s: %w", binary, err)
	}
	version, _, _ := strings.Cut(string(output), "\n")
	return version, nil
}

// jvmName gives TLS a JVM of its own, since code that is compiled for both kinds of connection may be slower at each.
func jvmName(peer string, tls bool) string {
	if tls {
		return peer + "-tls"
	}
	return peer
}

func (tb *testbed) launchPeer(ctx context.Context, peer string, variant peers.Variant, tls bool) error {
	name := jvmName(peer, tls)
	file, err := tb.createLog(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if tls {
		variant = variant.Trusting(tb.certificates.Authority)
	}
	jvm, err := peers.Launch(ctx, peer, variant, filepath.Join(tb.dir, name), file)
	if err != nil {
		return err
	}
	tb.jvms[name] = jvm
	return nil
}

// warmUp starts a peer's JVM and has it deliver until it stops getting cheaper.
func (tb *testbed) warmUp(ctx context.Context, peer string, tls bool) (err error) {
	name := jvmName(peer, tls)
	log.Printf("warming %s up", name)
	if err := tb.launchPeer(ctx, peer, peers.Tuned, tls); err != nil {
		return err
	}
	single := cases(tb.scale)[0]
	single.tls = tls
	single.stopsPeers = true
	single.script.WarmUp = 0
	if load := single.script.Workload; tb.topics[load] == nil {
		tb.topics[load], err = tb.produce(ctx, "warming", load, load.Records)
		if err != nil {
			return err
		}
	}
	const fewestRuns, mostRuns = 3, 8
	for run, best := 1, math.Inf(1); run <= mostRuns; run++ {
		t := tb.runTrial(ctx, single, peer, 0)
		if t.Error != "" {
			tb.results.Trials = append(tb.results.Trials, t) // a failed trial makes close keep the logs
			return errors.New(t.Error)
		}
		log.Printf("warm-up  %-20s %s", name, t.summary())
		if run >= fewestRuns && t.Figures[cpu] > 0.9*best {
			break
		}
		best = min(best, t.Figures[cpu])
	}
	return nil
}

// shorten fits a length of time to a run of reduced scale.
func (tb *testbed) shorten(d time.Duration) time.Duration {
	return max(time.Duration(float64(d)*min(tb.scale, 1)), time.Second)
}

func (tb *testbed) createLog(name string) (*os.File, error) {
	return os.Create(filepath.Join(tb.dir, name+".log"))
}

func (tb *testbed) close() {
	for _, jvm := range tb.jvms {
		jvm.Close()
	}
	if tb.admin != nil {
		tb.admin.Close()
	}
	if tb.cluster != nil {
		tb.cluster.Close()
	}
	if tb.results.failures() != nil {
		log.Printf("the logs are in %s", tb.dir)
		return
	}
	os.RemoveAll(tb.dir)
}
