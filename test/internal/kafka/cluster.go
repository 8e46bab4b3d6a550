// Package kafka runs Apache Kafka on loopback for tests. It needs Java 17 and, once, Maven.
package kafka

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sync/errgroup"

	"reseek/test/internal/port"
)

// Options describes a cluster. The zero value is one broker of the newest release, tuned for quick tests.
type Options struct {
	Version    Version // releases before 3.3 get a ZooKeeper, and take neither Authorizer nor Security
	Brokers    int
	HeapMiB    int               // for each broker
	Properties map[string]string // added to server.properties, and overriding it
	Classpath  []string          // added to Kafka's jars: directories, jars, or what package maven returns
	// Authorizer enforces ACLs. Every plain client is User:ANONYMOUS, and may do anything to a resource without ACLs.
	Authorizer bool
	Security   *Security // nil for a plain listener alone
	// Racks puts broker N in rack-N, and has leaders send a reader to the replica in its rack.
	Racks bool
	// Tiered offers tiered storage, in a local directory, to topics with [TieredTopic]'s configs. It takes Kafka 3.6 or later.
	Tiered bool
}

// Cluster is a running cluster.
type Cluster struct {
	Brokers   []*Broker
	dir       string
	ports     []*port.Port
	zooKeeper *zooKeeper // nil with KRaft
}

// Start returns a new cluster once all its brokers answer.
func Start(opts Options) (*Cluster, error) {
	dir, err := os.MkdirTemp("", "reseek-kafka-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{dir: dir}
	if err := c.launch(opts); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) launch(opts Options) error {
	classpath, err := opts.classpath()
	if err != nil {
		return err
	}
	if opts.usesZooKeeper() {
		if opts.Authorizer || opts.Security != nil {
			return fmt.Errorf("ACLs and logins are set up only for KRaft, and Kafka %s runs with ZooKeeper", opts.Version)
		}
		if err := c.startZooKeeper(classpath); err != nil {
			return err
		}
	}
	for i := range cmp.Or(opts.Brokers, 1) {
		dir := filepath.Join(c.dir, strconv.Itoa(i+1))
		b := &Broker{ID: int32(i + 1), jvm: jvm{dir: dir, classpath: classpath, heapMiB: cmp.Or(opts.HeapMiB, 512)}}
		b.client, err = c.reserve()
		if err != nil {
			return err
		}
		b.controller, err = c.reserve()
		if err != nil {
			return err
		}
		if opts.Security != nil {
			if err := c.reserveSecured(b); err != nil {
				return err
			}
		}
		c.Brokers = append(c.Brokers, b)
	}

	var id [16]byte
	rand.Read(id[:])
	var all errgroup.Group // No broker is ready before a majority runs.
	for _, b := range c.Brokers {
		all.Go(func() error {
			if err := b.prepare(c.properties(b, opts)); err != nil {
				return err
			}
			if c.zooKeeper == nil {
				if err := b.format(base64.RawURLEncoding.EncodeToString(id[:]), opts.Security.formatArgs()); err != nil {
					return err
				}
			}
			if err := b.Start(); err != nil {
				return err
			}
			return b.awaitBrokers(len(c.Brokers))
		})
	}
	return all.Wait()
}

func (c *Cluster) reserve() (*port.Port, error) {
	p, err := port.Reserve()
	if err == nil {
		c.ports = append(c.ports, p)
	}
	return p, err
}

// Addrs returns the brokers' addresses, which stay the same through restarts.
func (c *Cluster) Addrs() []string {
	var addrs []string
	for _, b := range c.Brokers {
		addrs = append(addrs, b.Addr())
	}
	return addrs
}

// Close kills the brokers and removes their data.
func (c *Cluster) Close() {
	for _, b := range c.Brokers {
		b.Kill()
	}
	if c.zooKeeper != nil {
		c.zooKeeper.process.Kill()
	}
	for _, p := range c.ports {
		p.Release()
	}
	os.RemoveAll(c.dir)
}
