package load

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/expect"
	"reseek/test/internal/kafka"
	"reseek/test/internal/pki"
	"reseek/test/internal/registry"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
	"reseek/test/internal/target"
	"reseek/test/internal/tokens"
)

// certificateGate stands before a target, and lets through only clients with a certificate that is not retired.
type certificateGate struct {
	url     string
	retired atomic.Pointer[string]
}

func newCertificateGate(t *testing.T, authority pki.Authority, behind string) *certificateGate {
	g, proxy := &certificateGate{}, httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: behind})
	g.retired.Store(new(""))
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		client := r.TLS.PeerCertificates[0].Subject.CommonName
		if client == *g.retired.Load() {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		r.Header.Set("Client", client)
		proxy.ServeHTTP(w, r)
	}))
	server.EnableHTTP2 = true
	server.TLS = &tls.Config{
		Certificates: []tls.Certificate{authority.Issue("target").TLS()}, ClientCAs: authority.Pool(), ClientAuth: tls.RequireAndVerifyClientCert,
	}
	server.StartTLS()
	t.Cleanup(server.Close)
	g.url = server.URL
	return g
}

func TestLoginsRegistryMappingAndBatchesWorkTogether(t *testing.T) {
	if !scenario.OnRealKafka() {
		t.Skip("needs Apache Kafka; run make test-kafka")
	}
	authority := pki.NewAuthority("ours")
	dir := t.TempDir()
	cluster, err := kafka.Start(kafka.Options{Security: &kafka.Security{Authority: authority, Users: map[string]string{"reseek": "kafka-password"}}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	s := scenario.New(t, scenario.Batches(100), scenario.Brokers(cluster.Addrs()...), scenario.Partitions(2), scenario.Alone())

	write := func(name, text string) { s.Must(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)) }
	certify := func(name string) {
		pair := authority.Issue(name)
		write("cert", pair.Cert)
		write("key", pair.Key)
	}
	write("ca", authority.Cert)
	certify("first")
	for _, part := range []string{"ca", "cert", "key"} {
		s.Global["kafka.tls."+part+"_file"], s.Settings["http.tls."+part+"_file"] = filepath.Join(dir, part), filepath.Join(dir, part)
	}
	s.Global["kafka.brokers"] = cluster.Brokers[0].SecuredAddr(kafka.SASLMutualTLS)
	s.Global["kafka.sasl.mechanism"], s.Global["kafka.sasl.username"], s.Global["kafka.sasl.password"] = "SCRAM-SHA-512", "reseek", "kafka-password"

	schemas := registry.New(t)
	order := schemas.Add("orders-value", registry.Schema{
		Text: `{"type":"record","name":"Order","fields":[{"name":"id","type":"long"},{"name":"cents","type":"int"}]}`,
	})
	s.Settings["schema_registry.url"], s.Settings["mapping.value"] = schemas.URL, `'{order: .id, total: .cents}'`

	gate := newCertificateGate(t, authority, s.Target.Addr())
	issuer := tokens.New(t, tokens.Options{Lifetime: 2 * time.Second})
	s.Settings["http.url"] = gate.url
	issuer.Configure(s.Settings, "http.auth.oauth2")
	s.Target.ScriptAll(issuer.Guard(http.StatusUnauthorized, func(r target.Request) target.Reply {
		if strings.Contains(string(r.Body), `"total":-1`) {
			return target.Reply{Status: http.StatusUnprocessableEntity, Body: "a total cannot be negative"}
		}
		return target.Reply{}
	}))

	const firstID, bad = 1 << 60, 1234 // beyond what a float holds
	var values [][]byte
	produce := func() {
		records := make([]*kgo.Record, 1000)
		for i := range records {
			n := len(values)
			cents := n
			if n == bad {
				cents = -1
			}
			values = append(values, registry.Avro(order, int64(firstID+n), cents))
			records[i] = &kgo.Record{Partition: int32(n % 2), Key: fmt.Append(nil, "customer-", n%600), Value: values[n]}
		}
		s.ProduceRecords(records...)
	}
	// Each round of load waits for the one before, so that its amount follows the machine's speed.
	loadUntil := func(what string, fact func() bool) {
		s.Await(what, func() bool {
			if s.Target.Counts().Accepted >= len(values)-1 {
				produce()
			}
			return fact()
		})
	}
	produce()
	produce()
	s.Sidecar.Start()
	loadUntil("tokens to have run out twice", func() bool { return len(issuer.Issued()) >= 3 })

	issuer.Expire()
	certify("second")
	gate.retired.Store(new("first"))
	produce()
	s.AwaitFinished()

	letter := s.AwaitDeadLetter(string(values[bad]))
	expect.Equal(t, "reason", letter.Reason, stored.Rejected)
	expect.Equal(t, "dead letters", len(s.DeadLetters()), 1)
	expect.Equal(t, "accepted", s.Target.Counts().Accepted, len(values)-1)
	expect.Equal(t, "repeats", s.Audit().Repeats, 0)
	expect.Equal(t, "largest batch with the bad record", slices.Max(target.BatchSizes(s.Requests(string(values[bad])))), 100)
	for n, client := range map[int]string{0: "first", len(values) - 1: "second"} {
		requests := s.Requests(string(values[n]))
		last := requests[len(requests)-1]
		expect.Equal(t, "body", string(last.Body), fmt.Sprintf(`{"order":%d,"total":%d}`, firstID+n, n))
		expect.Equal(t, "certificate", last.Header.Get("Client"), client)
	}
}
