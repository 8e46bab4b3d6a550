package setup

import (
	"net"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"reseek/test/internal/kafka"
	"reseek/test/internal/port"
	"reseek/test/internal/scenario"
)

// misadvertised has a broker that listens on one port tell its clients of another.
type misadvertised struct {
	net.Listener
	as net.Addr
}

func (l misadvertised) Addr() net.Addr { return l.as }

func TestCheckTellsWhatIsWrongWithABrokersAddress(t *testing.T) {
	s := scenario.New(t)
	broker := func(opts ...kfake.Opt) string {
		cluster, err := kfake.NewCluster(append(opts, kfake.NumBrokers(1))...)
		s.Must(err)
		t.Cleanup(cluster.Close)
		return cluster.ListenAddrs()[0]
	}
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	closed := port.Unused(t).Addr
	var hidden string
	broker(kfake.ListenFn(func(network, address string) (net.Listener, error) {
		as, err := net.ResolveTCPAddr(network, closed)
		s.Must(err)
		listener, err := net.Listen(network, address)
		s.Must(err)
		hidden = listener.Addr().String()
		return misadvertised{listener, as}, nil
	}))

	for _, tc := range []struct {
		brokers []string
		status  int
		want    string
	}{
		{[]string{closed}, 1, `FAIL brokers .* cannot be reached \(connection refused\); correct kafka.brokers`},
		{[]string{closed, s.Brokers[0]}, 0, `WARN brokers ` + closed + ` cannot be reached`},
		{[]string{s.Target.Addr()}, 1, `FAIL brokers .* does not answer as Kafka does`},
		{[]string{broker(kfake.TLS(certified.TLS))}, 1, `FAIL brokers .* wants TLS; set kafka.tls.enabled`},
		{[]string{broker(kfake.EnableSASL())}, 1, `FAIL brokers .* wants a login .*; set kafka.sasl.mechanism`},
		{[]string{hidden}, 1, `FAIL brokers .* advertises ` + closed + `, which cannot be reached.*advertised.listeners`},
		{[]string{s.Brokers[0], broker(kfake.ClusterID("other"))}, 1, `FAIL brokers .* different clusters`},
	} {
		s.Global["kafka.brokers"] = "[" + strings.Join(tc.brokers, ", ") + "]"
		s.Check().ExpectFindings(t, tc.status, tc.want, "OK target")
	}
}

// Before a login, Apache Kafka hangs up on more requests than the in-process broker does.
func TestCheckRecognisesApacheKafkasOtherListeners(t *testing.T) {
	broker, login := scenario.LaunchKafka(t, kafka.Options{}).Brokers[0], port.Unused(t).Addr
	if err := broker.AddLoginListener(login); err != nil {
		t.Fatal(err)
	}
	s := scenario.New(t, scenario.Brokers(broker.Addr()))
	s.Global["kafka.brokers"] = "[" + login + ", " + broker.ControllerAddr() + "]"
	s.Check().ExpectFindings(t, 1,
		`FAIL brokers `+login+` wants a login \(SASL SCRAM-SHA-512\)`, `FAIL brokers `+broker.ControllerAddr()+` is a controller's listener`)
}
