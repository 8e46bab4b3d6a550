package httpsink

import (
	"io"
	"net"
	"net/http"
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
	accepted  sync.Map      // of *forgettable, by the client's address
	swallowed chan struct{} // has a value once something has been sent into a forgotten one
}

type forgettable struct {
	net.Conn
	wall      *firewall
	forgotten atomic.Bool
}

func (f *firewall) Accept() (net.Conn, error) {
	conn, err := f.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &forgettable{Conn: conn, wall: f}
	f.accepted.Store(conn.RemoteAddr().String(), c)
	return c, nil
}

func (f *firewall) forgetAllBut(address string) {
	for client, conn := range f.accepted.Range {
		conn.(*forgettable).forgotten.Store(client != address)
	}
}

func (c *forgettable) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.forgotten.Load() {
		select {
		case c.wall.swallowed <- struct{}{}:
		default:
		}
		_, _ = io.Copy(io.Discard, c.Conn)
		return 0, io.EOF
	}
	return n, err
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

// behindFirewall returns a sink with a short time-out, and its target.
func behindFirewall(t *testing.T, version config.HTTPVersion, secure bool, handle http.HandlerFunc) (*Sink, *target, *firewall) {
	t.Helper()
	target := unstartedTarget(t, handle)
	wall := &firewall{Listener: target.Listener, swallowed: make(chan struct{}, 1)}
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
	settings.HTTP.Timeout, settings.HTTP.Access.Version = 2*time.Second, version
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
			wantOutcome(t, deliver(t, s, alone), timedOut)
			wantOutcome(t, deliver(t, s, alone), delivered)
			wantOutcome(t, deliver(t, s, alone), delivered)
		})
	}
}

// A firewall forgets the idle connections, and keeps the one that is in steady use.
func TestSilentConnectionsAreLeftWhileAnotherAnswers(t *testing.T) {
	t.Parallel()
	var (
		waves            waves
		arrived, release = make(chan string, 1), make(chan struct{})
	)
	s, _, wall := behindFirewall(t, config.HTTP1, false, func(_ http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Kafka-Key") != "steady" {
			waves.hold()
			return
		}
		arrived <- r.RemoteAddr
		<-release
	})
	wantAllDelivered(t, waves.send(t, s))
	steady := order()
	steady.Key = []byte("steady")
	var senders sync.WaitGroup
	senders.Go(func() { wantOutcome(t, deliver(t, s, steady), delivered) })
	wall.forgetAllBut(<-arrived)

	senders.Go(func() { wantOutcome(t, deliver(t, s, order()), timedOut) })
	<-wall.swallowed
	close(release)
	senders.Wait()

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
			alone, slow := order(), order()
			alone.Key, slow.Key = []byte("alone"), []byte("slow")
			wantOutcome(t, deliver(t, s, alone), delivered)
			wantAllDelivered(t, waves.send(t, s))
			want := target.connections.Load()
			if p.version == config.HTTP1 {
				want++ // in place of the slow record's
			}

			ended := make(chan sink.Outcome, 1)
			go func() { ended <- deliver(t, s, slow) }()
			for len(ended) == 0 {
				wantAllDelivered(t, waves.send(t, s))
				time.Sleep(20 * time.Millisecond)
			}
			wantOutcome(t, <-ended, timedOut)
			wantAllDelivered(t, waves.send(t, s))
			if got := target.connections.Load(); got != want {
				t.Errorf("opened %d connections, want %d", got, want)
			}
		})
	}
}
