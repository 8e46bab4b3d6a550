package dlq

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/config"
)

// writeTimeout makes the client give up a write that Kafka keeps refusing, where it would retry in silence.
const writeTimeout = 10 * time.Second

// producer is a client that sends one round at a time.
type producer struct {
	client     *kgo.Client
	connection config.Connection
	barred     atomic.Pointer[ConnectionError] // why the client last failed to connect, in this round
	refusal    atomic.Pointer[kerr.Error]      // the last that the client retried
}

func newProducer(cluster *Cluster, codec kgo.CompressionCodec) (p *producer, err error) {
	p = &producer{connection: cluster.settings.Connection}
	p.client, err = cluster.NewClient(
		kgo.ManualFlushing(),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(codec),
		// The client measures a batch before compression and the broker after, so the broker is the judge.
		kgo.ProducerBatchMaxBytes(maxBatchBytes),
		kgo.RecordDeliveryTimeout(writeTimeout),
		kgo.WithLogger(p),
		kgo.WithHooks(p),
	)
	return p, err
}

// Level and Log make the producer its client's logger, the only place where the client says why it retries.
func (*producer) Level() kgo.LogLevel { return kgo.LogLevelInfo }

func (p *producer) Log(_ kgo.LogLevel, _ string, keysAndValues ...any) {
	for _, value := range keysAndValues {
		if refusal, ok := value.(*kerr.Error); ok && refusal != nil {
			p.refusal.Store(refusal)
		}
	}
}

func (p *producer) OnBrokerConnect(_ kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	if barred, ok := errors.AsType[*ConnectionError](Explain(p.connection, err)); ok {
		p.barred.Store(barred)
	}
}

// send ends each request of a round as soon as Kafka has answered for its records, and returns
// when all have ended or ctx has. It reports whether the producer can be used again.
//
// It cannot after a failure. A batch that failed may be in the log all the same, and
// the next one would reuse its sequence numbers and be dropped as a duplicate.
func (p *producer) send(ctx context.Context, round []*writeRequest) bool {
	p.barred.Store(nil)
	var answered sync.WaitGroup
	answered.Add(len(round))
	for _, req := range round {
		var left atomic.Int64
		left.Store(int64(len(req.records)))
		for i, r := range req.records {
			p.client.Produce(context.WithoutCancel(ctx), r, func(_ *kgo.Record, err error) {
				if req.errs[i] = p.explain(err); left.Add(-1) == 0 {
					close(req.done)
					answered.Done()
				}
			})
		}
	}
	if p.client.Flush(ctx) != nil {
		return false
	}
	answered.Wait()
	return !slices.ContainsFunc(round, func(req *writeRequest) bool {
		return slices.ContainsFunc(req.errs, func(err error) bool { return err != nil && !aboutTheBatch(err) })
	})
}

func (p *producer) explain(err error) error {
	if refusal := p.refusal.Load(); errors.Is(err, kgo.ErrRecordTimeout) && refusal != nil && refusal.Retriable {
		return fmt.Errorf("%w; Kafka's last answer was %w", err, refusal)
	}
	if barred := p.barred.Load(); errors.Is(err, kgo.ErrRecordTimeout) && barred != nil {
		return fmt.Errorf("%w: %w", err, barred)
	}
	return Explain(p.connection, err)
}
