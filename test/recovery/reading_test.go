package recovery

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/expect"
	"reseek/test/internal/kafka"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

// An empty segment that is named past the end of a log leaves offsets that no batch holds.
func TestLogsThatEndInAGapAreReadToTheirEnd(t *testing.T) {
	const gapEnd = 1000
	logs := t.TempDir()
	cluster := scenario.LaunchKafka(t, kafka.Options{Properties: map[string]string{"log.dirs": logs}})
	s := scenario.New(t, scenario.Brokers(cluster.Addrs()...))
	s.Target.Answer("ann", http.StatusInternalServerError)
	s.Produce("ann", "bob")
	s.Sidecar.Start()
	s.AwaitReference("ann", stored.Retrying)
	s.Sidecar.Stop()

	s.Must(cluster.Brokers[0].Stop())
	partitions, err := filepath.Glob(filepath.Join(logs, "*"+s.Unique("")+"*"))
	s.Must(err)
	for _, dir := range partitions {
		s.Must(os.WriteFile(filepath.Join(dir, fmt.Sprintf("%020d.log", gapEnd)), nil, 0o600))
	}
	s.Must(cluster.Brokers[0].Start())

	s.Sidecar.Start()
	s.Sidecar.AwaitLog("empty offsets passed", "from", "2", "to", fmt.Sprint(gapEnd))
	s.Await("status to show no lag", func() bool { return s.Status().Lag == 0 })
	expect.Contains(t, s.Operate(0, "refs", "list").Stdout, s.ID("ann").String())
	s.Target.Answer("ann", http.StatusOK)
	s.Target.Answer("bad", http.StatusUnprocessableEntity)
	s.Produce("cy", "bad") // which also ends the gaps that the audit's consumer could not pass
	s.AwaitFinished()
	expect.Equal(t, "the offset after the gap", s.ID("cy").Offset, gapEnd)
}

func TestRetriesKeepTheirShareOfAQuota(t *testing.T) {
	// Reading all would take a minute, in which a retry that waited for each throttle would be made a dozen times.
	const bytesPerSecond, recordBytes, records, retries = 200 << 10, 16 << 10, 900, 60
	s := scenario.New(t, scenario.RealKafka(), scenario.Set("retry.backoff", "200ms"))
	clientID := s.Unique("client")
	s.Global["kafka.client_id"] = clientID
	setQuota := func(op kadm.AlterClientQuotaOp) {
		op.Key = "consumer_byte_rate"
		results, err := s.Admin.AlterClientQuotas(s.Context(), []kadm.AlterClientQuotaEntry{{
			Entity: kadm.ClientQuotaEntity{{Type: "client-id", Name: &clientID}}, Ops: []kadm.AlterClientQuotaOp{op},
		}})
		s.Must(err)
		s.Must(results[0].Err)
	}
	setQuota(kadm.AlterClientQuotaOp{Value: bytesPerSecond})
	s.Target.Answer("retried", http.StatusInternalServerError)
	var backlog []*kgo.Record
	for _, name := range append([]string{"retried"}, scenario.Names("order-%d", records)...) {
		r := s.Named(name)
		r.Headers = []kgo.RecordHeader{{Key: "padding", Value: make([]byte, recordBytes)}}
		rand.Read(r.Headers[0].Value)
		backlog = append(backlog, r)
	}
	s.Must(s.NewClient(kgo.ProducerBatchMaxBytes(recordBytes*3/2)).ProduceSync(s.Context(), backlog...).FirstErr())
	s.Expect(backlog...)

	s.Sidecar.Start()
	s.Sidecar.AwaitLog("throttled by Kafka", "level", "WARN")
	s.AwaitRequests("retried", len(s.Requests("retried"))+retries)
	expect.Equal(t, "requests for the last record by then", len(s.Requests(fmt.Sprint("order-", records-1))), 0)

	setQuota(kadm.AlterClientQuotaOp{Remove: true})
	s.Target.Answer("retried", http.StatusOK)
	s.AwaitFinished()
}
