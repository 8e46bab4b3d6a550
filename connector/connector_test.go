package connector

import (
	"context"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/goleak"

	"reseek/config"
	"reseek/connector/sink"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// moodySink takes one record in four, and hangs, fails or rejects on the others.
type moodySink struct{ seen chan<- int64 }

func (s moodySink) Deliver(ctx context.Context, batch []sink.Delivery) []sink.Outcome {
	offset := batch[0].Record.ID.Offset
	if batch[0].Attempt == 1 {
		select {
		case s.seen <- offset:
		default:
		}
	}
	if offset%4 == 0 {
		<-ctx.Done()
	}
	return []sink.Outcome{{Result: []sink.Result{sink.Unavailable, sink.Failed, sink.Rejected, sink.Delivered}[offset%4]}}
}

func TestRunLeavesNoGoroutineBehind(t *testing.T) {
	for _, brokerGoesFirst := range []bool{false, true} {
		t.Run(fmt.Sprint("broker goes first: ", brokerGoesFirst), func(t *testing.T) {
			defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
			broker, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "orders"))
			if err != nil {
				t.Fatal(err)
			}
			defer broker.Close()
			const records = 12
			produce(t, broker, records)
			cfg, err := config.Load("", []string{
				"RESEEK_KAFKA__BROKERS=" + broker.ListenAddrs()[0], "RESEEK_CONNECTORS__C__TOPICS=orders",
				"RESEEK_CONNECTORS__C__HTTP__URL=http://127.0.0.1/unused", "RESEEK_CONNECTORS__C__DRAIN_TIMEOUT=500ms",
			})
			if err != nil {
				t.Fatal(err)
			}

			seen, stopped := make(chan int64, records), make(chan error, 1)
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			go func() {
				stopped <- New(cfg, &cfg.Connectors[0], moodySink{seen}, slog.New(slog.DiscardHandler)).Run(ctx)
			}()
			for range records {
				receive(t, seen, "a request")
			}
			if brokerGoesFirst {
				broker.Close()
			}
			stop()
			if err := receive(t, stopped, "Run to return"); err != nil {
				t.Error(err)
			}
		})
	}
}

func produce(t *testing.T, broker *kfake.Cluster, n int) {
	client, err := kgo.NewClient(kgo.SeedBrokers(broker.ListenAddrs()...), kgo.DefaultProduceTopic("orders"))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	for range n {
		if err := client.ProduceSync(t.Context(), kgo.StringRecord("v")).FirstErr(); err != nil {
			t.Fatal(err)
		}
	}
}

func receive[T any](t *testing.T, from <-chan T, what string) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(time.Minute):
		t.Fatal("gave up waiting for", what)
		panic("unreachable")
	}
}
