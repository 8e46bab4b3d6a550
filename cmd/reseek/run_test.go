package main

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// shop is a broker and a target for the connectors orders and refunds.
type shop struct {
	t        *testing.T
	cluster  *kfake.Cluster
	env      []string
	requests chan string   // the topic of each request, as it arrives
	answer   chan struct{} // closed to let the target answer
}

func newShop(t *testing.T) *shop {
	t.Helper()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "orders", "refunds"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	s := &shop{t: t, cluster: cluster, requests: make(chan string, 16), answer: make(chan struct{})}
	target := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		s.requests <- r.Header.Get("Kafka-Topic")
		select {
		case <-s.answer:
		case <-t.Context().Done():
		}
	}))
	t.Cleanup(target.Close)
	s.env = []string{
		"RESEEK_KAFKA__BROKERS=" + cluster.ListenAddrs()[0], "RESEEK_ADMIN__LISTEN=127.0.0.1:0",
		"RESEEK_CONNECTORS__ORDERS__TOPICS=orders", "RESEEK_CONNECTORS__ORDERS__HTTP__URL=" + target.URL,
		"RESEEK_CONNECTORS__REFUNDS__TOPICS=refunds", "RESEEK_CONNECTORS__REFUNDS__HTTP__URL=" + target.URL,
	}
	return s
}

// sabotage gives a connector a reference topic that it must refuse.
func (s *shop) sabotage(connector string) {
	s.t.Helper()
	if err := s.cluster.CreateTopic("reseek."+connector+".refs", 1, map[string]string{"cleanup.policy": "delete"}); err != nil {
		s.t.Fatal(err)
	}
}

// awaitOrderInFlight produces an order and waits for it to reach the target.
func (s *shop) awaitOrderInFlight() {
	s.t.Helper()
	produce(s.t, s.cluster.ListenAddrs()[0], &kgo.Record{Topic: "orders", Value: []byte("{}")})
	if got := receive(s.t, "a request", s.requests); got != "orders" {
		s.t.Fatalf("got a record from %s, want one from orders", got)
	}
}

func produce(t *testing.T, broker string, records ...*kgo.Record) {
	t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(broker))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(t.Context(), testTimeout)
	defer cancel()
	if err := client.ProduceSync(ctx, records...).FirstErr(); err != nil {
		t.Fatal(err)
	}
}

func (p *process) awaitProbe(path string, status int, text string) {
	p.t.Helper()
	address := p.awaitText(&p.stderr, `"admin server listening","address":"(.*?)"`)[1]
	await(p.t, path+" to say "+text, func() bool {
		response, err := (&http.Client{Timeout: testTimeout}).Get("http://" + address + path)
		if err != nil {
			p.t.Fatal(err)
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		return err == nil && response.StatusCode == status && string(body) == text+"\n"
	})
}

func TestSignalDrainsAndExitsZero(t *testing.T) {
	for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT} {
		t.Run(sig.String(), func(t *testing.T) {
			s := newShop(t)
			p := start(t, s.env, "run")
			p.awaitProbe("/readyz", http.StatusOK, "ready")
			s.awaitOrderInFlight()

			p.signal(sig)
			p.awaitText(&p.stderr, "a second signal")
			p.awaitProbe("/healthz", http.StatusOK, "ok")
			close(s.answer)
			p.awaitExit(exitDone)
			if got := p.stdout.String(); got != "" {
				t.Errorf("stdout has %q, want nothing", got)
			}
		})
	}
}

func TestSecondSignalExitsAtOnce(t *testing.T) {
	s := newShop(t)
	p := start(t, append(s.env, "RESEEK_CONNECTORS__ORDERS__DRAIN_TIMEOUT=1h", "RESEEK_CONNECTORS__ORDERS__HTTP__TIMEOUT=1h"), "run")
	s.awaitOrderInFlight()

	p.signal(syscall.SIGTERM)
	p.awaitText(&p.stderr, "a second signal")
	p.signal(syscall.SIGINT)
	p.awaitExit(exitFailed)
}

func TestFailedConnectorDoesNotStopTheOthers(t *testing.T) {
	s := newShop(t)
	close(s.answer)
	s.sabotage("refunds")
	p := start(t, s.env, "run")
	p.awaitText(&p.stderr, `"msg":"connector failed","connector":"refunds","error":".*cleanup.policy`)

	s.awaitOrderInFlight()
	p.awaitProbe("/readyz", http.StatusServiceUnavailable, "not ready: refunds")
	p.signal(syscall.SIGTERM)
	p.awaitExit(exitDone)
}

func TestRunFailsWhenEveryConnectorHas(t *testing.T) {
	s := newShop(t)
	s.sabotage("orders")
	s.sabotage("refunds")
	p := start(t, s.env, "run")
	p.awaitExit(exitFailed)
	if got := strings.Count(p.stderr.String(), `"connector failed"`); got != 2 {
		t.Errorf("%d connectors logged as failed, want 2", got)
	}
}

func TestConnectorFlagRunsJustOne(t *testing.T) {
	s := newShop(t)
	close(s.answer)
	p := start(t, s.env, "run", "--connector", "orders")
	s.awaitOrderInFlight()
	p.awaitProbe("/readyz", http.StatusOK, "ready")
	if s.cluster.TopicInfo("reseek.refunds.refs") != nil {
		t.Error("the connector refunds ran too")
	}
}

func TestAdminPortInUseFails(t *testing.T) {
	s := newShop(t)
	p := start(t, append(s.env, "RESEEK_ADMIN__LISTEN="+s.cluster.ListenAddrs()[0]), "run")
	p.awaitExit(exitFailed)
	p.awaitText(&p.stderr, "address already in use; set admin.listen .* off")
}
