package httpsink

import (
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"reseek/connector/sink"
	"reseek/dlq"
)

// The target closes the whole connection over one request with large headers, as nginx does. test/interop has the real one.
func TestLargeHeadersBreakNoOtherRequest(t *testing.T) {
	large := strings.Repeat("k", 20<<10)
	for _, p := range protocols {
		for place, enlarge := range map[string]func(*dlq.Record){
			"key":    func(r *dlq.Record) { r.Key = []byte(large) },
			"header": func(r *dlq.Record) { r.Headers = []dlq.Header{{Key: "note", Value: []byte(large)}} },
		} {
			t.Run(p.name+" "+place, func(t *testing.T) {
				var wall *firewall
				var ordinary atomic.Int64
				arrived, release := make(chan struct{}, 2), make(chan struct{})
				s, _, wall := behindFirewall(t, p.version, p.secure, func(_ http.ResponseWriter, r *http.Request) {
					if headerBytes(r) > len(large) {
						conn, _ := wall.accepted.Load(r.RemoteAddr)
						_ = conn.(net.Conn).Close()
						return
					}
					ordinary.Add(1)
					arrived <- struct{}{}
					<-release
				})
				s.template.forwarder = newForwarder(&configured(t, "http://target", "forward_headers: [note]").HTTP, nil)
				var sending sync.WaitGroup
				sending.Go(func() { wantOutcome(t, deliver(t, s, order()), delivered) })
				<-arrived

				record := order()
				enlarge(record)
				wantOutcome(t, deliver(t, s, record), sink.Outcome{
					Result: sink.Failed, Cause: "connection broken (the key and headers take 20 KiB, which may be over the target's limit)",
				})
				close(release)
				sending.Wait()
				if got := ordinary.Load(); got != 1 {
					t.Errorf("the other record was sent %d times", got)
				}
			})
		}
	}
}

func TestLargeHeadersThatAreTakenReuseTheirConnection(t *testing.T) {
	s, target, _ := behindFirewall(t, "auto", true, answering(http.StatusOK, "taken"))
	record := order()
	record.Key = []byte(strings.Repeat("k", 6<<10))
	for range 10 {
		wantOutcome(t, deliver(t, s, record), delivered)
	}
	if got := target.connections.Load(); got != 1 {
		t.Errorf("%d connections for 10 requests in a row", got)
	}
}

func TestLargeHeadersAreNotTakenForARefusedCertificate(t *testing.T) {
	pair := selfSigned(t, "client")
	target, ca := mutualTarget(t, func(w http.ResponseWriter, r *http.Request) {
		if headerBytes(r) > commonHeaderLimit {
			hangUp(w, r)
		}
	}, pair)
	s := newSinkWithFiles(t, "url: '"+target.URL+"', "+mutualTLS, "ca", ca, "pair", pair)
	wantOutcome(t, deliver(t, s.Sink, order()), delivered)
	record := order()
	record.Key = []byte(strings.Repeat("k", 20<<10))
	if got := deliver(t, s.Sink, record); got.Result != sink.Failed || !strings.Contains(got.Cause, "take 20 KiB") {
		t.Errorf("got %+v", got)
	}
}
