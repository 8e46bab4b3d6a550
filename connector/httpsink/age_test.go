package httpsink

import (
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestBusyConnectionsAreReplacedAndNoRequestRepeats(t *testing.T) {
	t.Parallel()
	for _, p := range protocols {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			var clients sync.Map
			var used atomic.Int64
			s, target, _ := behindFirewall(t, p.version, p.secure, func(_ http.ResponseWriter, r *http.Request) {
				if _, seen := clients.LoadOrStore(r.RemoteAddr, true); !seen {
					used.Add(1)
				}
				time.Sleep(time.Millisecond) // so that requests are in flight at each replacement
			})
			s.client.transports.maxAge = 30 * time.Millisecond

			// A request takes at least 1 ms, so a connection serves about 90 at most. A slow machine only lowers that.
			const senders, enough, mostRequests = 3, 20, 4000
			var sent atomic.Int64
			var sending sync.WaitGroup
			for range senders {
				sending.Go(func() {
					for used.Load() < enough && sent.Load() < mostRequests {
						wantOutcome(t, deliver(t, s, order()), delivered)
						sent.Add(1)
					}
				})
			}
			sending.Wait()
			if used.Load() < enough || target.requests.Load() != sent.Load() {
				t.Errorf("%d records took %d requests on %d connections", sent.Load(), target.requests.Load(), used.Load())
			}
		})
	}
}

func TestMaxConnectionAge(t *testing.T) {
	for setting, want := range map[string]int64{
		"":                              3,
		"max_connection_age: 10m":       2,
		"max_connection_age: 36500d":    1,
		"max_connection_age: unlimited": 1,
	} {
		target := newTarget(t, accept)
		s := newSink(t, configured(t, target.URL, setting))
		for range 3 {
			wantOutcome(t, deliver(t, s, order()), delivered)
			s.client.transports.latest.Load().retireAt -= int64(6 * time.Minute) // as if that long had passed
		}
		if got := target.connections.Load(); got != want {
			t.Errorf("%q: %d connections, want %d", setting, got, want)
		}
	}
}
