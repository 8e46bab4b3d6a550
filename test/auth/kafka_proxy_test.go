package auth

import (
	"bytes"
	"crypto/tls"
	"net"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"reseek/test/internal/pki"
	"reseek/test/internal/port"
	"reseek/test/internal/scenario"
	"reseek/test/internal/tunnel"
)

// watchedListener shows a function all that its connections receive.
type watchedListener struct {
	net.Listener
	see func(from net.Addr, received []byte)
}

func (l watchedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return watchedConn{conn, l.see}, err
}

type watchedConn struct {
	net.Conn
	see func(net.Addr, []byte)
}

func (c watchedConn) Read(b []byte) (int, error) {
	n, err := c.Conn.Read(b)
	c.see(c.RemoteAddr(), b[:n])
	return n, err
}

func TestAllOfKafkasTrafficGoesThroughTheProxyUnderTheClientID(t *testing.T) {
	t.Parallel()
	for _, scheme := range []string{"socks5", "http"} {
		t.Run(scheme, func(t *testing.T) {
			proxy := tunnel.New(t)
			var proxied, direct, unnamed atomic.Int32
			see := func(from net.Addr, received []byte) {
				switch named := bytes.Contains(received, []byte("billing-sink")); {
				case bytes.Contains(received, []byte("\x00\x06reseek")): // the default ID, after its length
					unnamed.Add(1)
				case named && proxy.Made(from.String()):
					proxied.Add(1)
				case named:
					direct.Add(1)
				}
			}
			broker := inProcessKafka(t, kfake.ListenFn(func(network, address string) (net.Listener, error) {
				listener, err := net.Listen(network, address)
				return watchedListener{listener, see}, err
			}))
			s := scenario.New(t, scenario.Brokers(broker.ListenAddrs()...))
			setKafka(s, scenario.Settings{"proxy": scheme + "://" + tunnel.Login + "@" + proxy.Addr, "client_id": "billing-sink"})

			useEveryKafkaClient(t, s, " through the proxy")

			if proxied.Load() == 0 || direct.Load() > 0 || unnamed.Load() > 0 {
				t.Errorf("%d requests came through the proxy, %d around it and %d without the ID", proxied.Load(), direct.Load(), unnamed.Load())
			}
		})
	}
}

func TestAKafkaProxyThatRefusesIsNamedAndItsPasswordIsNot(t *testing.T) {
	t.Parallel()
	proxy, closed := tunnel.New(t), port.Unused(t).Addr
	const wrongLogin, refusesLogin = "courier:" + kafkaSecret + "@", "which refuses the login; put the right user:password@ in kafka.proxy"
	for _, tc := range []struct{ name, url, brokers, want string }{
		{"SOCKS5 login", "socks5h://" + wrongLogin + proxy.Addr, "", "proxy " + proxy.Addr + ", " + refusesLogin},
		{"HTTP login", "http://" + wrongLogin + proxy.Addr, "", "proxy " + proxy.Addr + ", " + refusesLogin},
		{"SOCKS5 route", "socks5://" + tunnel.Login + "@" + proxy.Addr, closed, "answers connection refused; see that the broker runs"},
		{"HTTP route", "http://" + tunnel.Login + "@" + proxy.Addr, closed, "status 502; see that the broker runs"},
		{"down", "http://" + wrongLogin + closed, "", `cannot be reached \(connection refused\); correct kafka.proxy`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := scenario.New(t)
			setKafka(s, scenario.Settings{"proxy": tc.url})
			if tc.brokers != "" {
				s.Global["kafka.brokers"] = tc.brokers
			}
			checked := s.Check()
			checked.ExpectFindings(t, 1, "FAIL brokers .*"+tc.want)
			requireNoKafkaSecret(t, checked.Stdout+checked.Stderr)
		})
	}
	t.Run("in every command", func(t *testing.T) {
		s := scenario.New(t)
		setKafka(s, scenario.Settings{"proxy": "http://" + wrongLogin + proxy.Addr})
		expectKafkaToRefuse(t, s, refusesLogin, refusesLogin)
	})
}

func TestCheckWarnsOfAConnectionThatGivesSecretsAway(t *testing.T) {
	s := scenario.New(t)
	login := []kfake.Opt{kfake.EnableSASL(), kfake.Superuser("PLAIN", "sink", kafkaSecret), kfake.SeedTopics(1, s.Topic)}
	setKafka(s, saslLogin("PLAIN", kafkaSecret), scenario.Settings{"brokers": inProcessKafka(t, login...).ListenAddrs()[0]})
	s.Check().ExpectFindings(t, 0, "WARN brokers PLAIN sends its secret unencrypted")

	secured := kfake.TLS(&tls.Config{Certificates: []tls.Certificate{pki.NewAuthority("ours").Issue("broker").TLS()}})
	setKafka(s, scenario.Settings{"brokers": "SASL_SSL://" + inProcessKafka(t, append(login, secured)...).ListenAddrs()[0]})
	s.Check().ExpectFindings(t, 1, "FAIL brokers .* not trusted")
	setKafka(s, scenario.Settings{"tls.insecure_skip_verify": "true"})
	s.Check().ExpectFindings(t, 0, "OK brokers .* over TLS with PLAIN", "WARN brokers .* not verified")
}
