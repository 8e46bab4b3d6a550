package httpsink

import (
	"net"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"reseek/config"
	"reseek/connector/sink"
)

var timedOut = sink.Outcome{Result: sink.Unavailable, Cause: "timed out waiting for an answer"}

// firewall is a listener that can forget its connections: they stay open, and nothing passes.
type firewall struct {
	net.Listener
	accepted sync.Map // of *forgettable, by the client's address
}

type forgettable struct {
	net.Conn
	forgotten atomic.Bool
}

func (f *firewall) Accept() (net.Conn, error) {
	conn, err := f.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &forgettable{Conn: conn}
	f.accepted.Store(conn.RemoteAddr().String(), c)
	return c, nil
}

func (f *firewall) forgetAllBut(address string) {
	for client, conn := range f.accepted.Range {
		conn.(*forgettable).forgotten.Store(client != address)
	}
}

// Read drops what arrives on a forgotten connection. It passes on errors, since the server interrupts a read of its own after
// each answer, and would close the connection if that read ended in any other way.
func (c *forgettable) Read(p []byte) (int, error) {
	for {
		n, err := c.Conn.Read(p)
		if !c.forgotten.Load() {
			return n, err
		}
		if err != nil {
			return 0, err
		}
	}
}

var protocols = []struct {
	name    string
	version config.HTTPVersion
	secure  bool
}{
	{"HTTP/1.1", config.HTTP1, false},
	{"HTTP/1.1 with TLS", config.HTTP1, true},
	{"HTTP/2", config.HTTP2, false},
	{"HTTP/2 with TLS", "auto", true},
}

// behindFirewall returns a sink and its target.
func behindFirewall(t *testing.T, version config.HTTPVersion, secure bool, handle http.HandlerFunc) (*Sink, *target, *firewall) {
	t.Helper()
	target := unstartedTarget(t, handle)
	wall := &firewall{Listener: target.Listener}
	target.Listener = wall
	if secure {
		target.EnableHTTP2 = version != config.HTTP1
		target.StartTLS()
	} else {
		target.Config.Protocols = new(http.Protocols)
		target.Config.Protocols.SetHTTP1(true)
		target.Config.Protocols.SetUnencryptedHTTP2(true)
		target.Start()
	}
	settings := settingsFor(target.URL)
	settings.HTTP.Access.Version = version
	s := newSink(t, settings)
	if secure {
		s.client.transports.tls.Current().RootCAs = target.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs
	}
	return s, target, wall
}

func wantAllDelivered(t *testing.T, outcomes []sink.Outcome) {
	t.Helper()
	for _, got := range outcomes {
		wantOutcome(t, got, delivered)
	}
}

// ageConnections makes every open connection look as if nothing had passed on it for one more time-out.
func ageConnections(s *Sink) {
	cs := s.client.transports.connections
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for c := range cs.open {
		c.lastRead.Add(-int64(s.timeout))
		c.lastWrite.Add(-int64(s.timeout))
	}
}

// wantTimeOut sends a record that will get no answer. Only this request has a short time-out, so a slow machine cannot
// make another one time out. If the time is up before the request has a connection, it is sent again with more.
func wantTimeOut(t *testing.T, s *Sink, key string) {
	t.Helper()
	record := order()
	record.Key = []byte(key)
	record.Value = nil // so that the time-out cannot cut a body short
	hasty := *s.endpoint
	for hasty.timeout = 50 * time.Millisecond; ; hasty.timeout *= 2 {
		got := hasty.deliver(t.Context(), batchOf(record)[0])
		if got.Cause != "timed out connecting" || hasty.timeout > s.timeout {
			wantOutcome(t, got, timedOut)
			return
		}
	}
}

func TestASilentPoolCostsOneTimeOut(t *testing.T) {
	t.Parallel()
	for _, p := range protocols {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			var waves waves
			s, _, wall := behindFirewall(t, p.version, p.secure, func(_ http.ResponseWriter, r *http.Request) {
				if r.Header.Get("Kafka-Key") != "alone" {
					waves.hold()
				}
			})
			alone := order()
			alone.Key = []byte("alone")
			wantOutcome(t, deliver(t, s, alone), delivered)
			wantAllDelivered(t, waves.send(t, s))

			wall.forgetAllBut("")
			ageConnections(s)
			wantTimeOut(t, s, "alone")
			wantOutcome(t, deliver(t, s, alone), delivered)
			wantOutcome(t, deliver(t, s, alone), delivered)
		})
	}
}

// A firewall forgets the idle connections, and keeps the one that is in steady use.
func TestSilentConnectionsAreLeftWhileAnotherAnswers(t *testing.T) {
	t.Parallel()
	var waves waves
	arrived, release := make(chan string, 2), make(chan struct{})
	s, _, wall := behindFirewall(t, config.HTTP1, false, func(_ http.ResponseWriter, r *http.Request) {
		switch r.Header.Get("Kafka-Key") {
		case "quick":
		case "steady":
			arrived <- r.RemoteAddr
			<-release
		default:
			waves.hold()
		}
	})
	wantAllDelivered(t, waves.send(t, s))
	ageConnections(s)
	quick, steady := order(), order()
	quick.Key, steady.Key = []byte("quick"), []byte("steady")
	wantOutcome(t, deliver(t, s, quick), delivered)
	var sending sync.WaitGroup
	sending.Go(func() { wantOutcome(t, deliver(t, s, steady), delivered) })
	wall.forgetAllBut(<-arrived)

	wantTimeOut(t, s, "swallowed")
	close(release)
	sending.Wait()
	if len(arrived) > 0 {
		t.Error("the connection in steady use was closed, and its request sent again")
	}
	wantAllDelivered(t, waves.send(t, s))
}

func TestASlowRecordSparesABusyPool(t *testing.T) {
	t.Parallel()
	for _, p := range protocols {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			var waves waves
			s, target, _ := behindFirewall(t, p.version, p.secure, func(_ http.ResponseWriter, r *http.Request) {
				switch r.Header.Get("Kafka-Key") {
				case "slow":
					<-r.Context().Done()
				case "alone":
				default:
					waves.hold()
				}
			})
			alone := order()
			alone.Key = []byte("alone")
			wantOutcome(t, deliver(t, s, alone), delivered)
			wantAllDelivered(t, waves.send(t, s))
			want := target.connections.Load()
			if p.version == config.HTTP1 {
				want++ // in place of the slow record's
			}

			ageConnections(s)
			wantAllDelivered(t, waves.send(t, s)) // every connection answers within the slow record's time-out
			wantTimeOut(t, s, "slow")
			wantAllDelivered(t, waves.send(t, s))
			if got := target.connections.Load(); got != want {
				t.Errorf("opened %d connections, want %d", got, want)
			}
		})
	}
}

// Many are retried at once when a server ends an HTTP/2 connection, as nginx does after so many requests.
func TestRetriesDoNotTakeEachOthersConnections(t *testing.T) {
	var seen sync.Map
	s, _, _ := behindFirewall(t, config.HTTP2, false, func(w http.ResponseWriter, r *http.Request) {
		if _, again := seen.LoadOrStore(r.Header.Get("Kafka-Key"), true); !again {
			hangUp(w, r)
		}
	})
	for round := range 20 {
		var sending sync.WaitGroup
		for sender := range concurrency {
			record := order()
			record.Key = []byte(strconv.Itoa(round*concurrency + sender))
			sending.Go(func() { wantOutcome(t, deliver(t, s, record), delivered) })
		}
		sending.Wait()
	}
}
