package recovery

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/tunnel"
)

// startBehindProxy starts the first instance, and it alone, behind a proxy on which one kind of request can hang.
func startBehindProxy(t *testing.T, key kmsg.Key, opts ...scenario.Option) (*scenario.Scenario, *tunnel.Hanging) {
	s := scenario.NewWithAdmin(t, append(opts, scenario.Set("drain_timeout", "1s"))...)
	proxy := tunnel.NewHanging(t, key)
	s.Global["kafka.proxy"] = proxy.URL()
	s.Sidecar.Start()
	delete(s.Global, "kafka.proxy")
	s.AwaitOwned()
	return s, proxy
}

// awaitStall waits until the first instance says, in each of its ways, that it cannot make some call.
func awaitStall(s *scenario.Scenario, key kmsg.Key) {
	operation := strings.ToLower(key.Name())
	s.Sidecar.AwaitLog("instance stalled", "level", "ERROR", "operation", operation)
	server := s.Sidecar.AdminServer()
	server.AwaitMetrics(s.Connector, map[string]float64{
		fmt.Sprintf("reseek_stalled{operation=%q}", operation): 1, `reseek_connector_state{state="running"}`: 0,
	})
	server.Expect(http.StatusServiceUnavailable, http.MethodGet, "/readyz")
	server.Expect(http.StatusOK, http.MethodGet, "/healthz")
}

func awaitReady(s *scenario.Scenario) {
	s.Await("the first instance to be ready", func() bool {
		status, _ := s.Sidecar.AdminServer().Do(http.MethodGet, "/readyz")
		return status == http.StatusOK
	})
}

func TestAStalledInstanceGivesWayToAPeerAndComesBack(t *testing.T) {
	t.Parallel()
	for _, key := range []kmsg.Key{kmsg.Produce, kmsg.Fetch} {
		t.Run(key.Name(), func(t *testing.T) {
			s, proxy := startBehindProxy(t, key, scenario.Set("session_timeout", "6s"))
			peer := s.AddInstance()
			peer.Start()
			s.Await("the peer to join", func() bool { return len(s.Status().Instances) == 2 })

			proxy.Hang.Store(true)
			s.Target.Answer("ann:1", http.StatusInternalServerError)
			s.Produce("ann:1")
			awaitStall(s, key)
			s.Sidecar.AwaitLog("giving up partitions")
			peer.AwaitLog("partition taken over")
			s.Target.Answer("ann:1", http.StatusOK)
			s.Produce("ann:2")
			s.AwaitAccepted("ann:1", "ann:2")
			awaitStall(s, key)
			expect.Equal(t, "returns while it hangs", len(s.Sidecar.Log().With("msg", "rejoining the group")), 0)

			proxy.Hang.Store(false)
			awaitReady(s)
		})
	}
}

func TestTheOnlyInstanceSaysThatItIsStalledAndKeepsItsPartitions(t *testing.T) {
	s, proxy := startBehindProxy(t, kmsg.Produce, scenario.Set("session_timeout", "6s"))
	proxy.Hang.Store(true)
	s.Target.Answer("ann", http.StatusInternalServerError, http.StatusOK)
	s.Produce("ann")
	awaitStall(s, kmsg.Produce)
	expect.Contains(t, s.AwaitState("blocked").Reason, "cannot produce", "reseek check")
	s.Sidecar.AwaitErrors("cannot write references", 1) // If it were to give up its partitions, it would have done so before this.

	proxy.Hang.Store(false)
	s.Sidecar.AwaitLog("instance no longer stalled")
	awaitReady(s)
	s.AwaitFinished()
	expect.Equal(t, "releases", len(s.Sidecar.Log().With("msg", "partition released")), 0)
}

func TestInstancesThatShareAStallKeepTheirPartitions(t *testing.T) {
	s, proxy := startBehindProxy(t, kmsg.Produce, scenario.Set("session_timeout", "6s"), scenario.Partitions(2))
	peer := s.AddInstance()
	s.Global["kafka.proxy"] = proxy.URL()
	peer.Start()
	delete(s.Global, "kafka.proxy")
	peer.AwaitLog("partition taken over")

	proxy.Hang.Store(true)
	s.Target.AnswerAll(http.StatusInternalServerError)
	s.ProduceTo(s.Topic, 0, "ann")
	s.ProduceTo(s.Topic, 1, "bob")
	for _, in := range []*scenario.Instance{s.Sidecar, peer} {
		in.AwaitErrors("cannot write references", 1) // If it were to give up its partitions, it would have done so before this.
		expect.Equal(t, "times that "+in.Name+" gave up", len(in.Log().With("msg", "giving up partitions")), 0)
	}
}

func TestUnansweredHeartbeatsAreSaidLongBeforeTheSessionEnds(t *testing.T) {
	s, proxy := startBehindProxy(t, kmsg.Heartbeat, scenario.Set("session_timeout", "5m"))
	proxy.Hang.Store(true)
	awaitStall(s, kmsg.Heartbeat)
}

func TestStatusStopsBelievingAFrozenInstanceAndNotAnIdleOne(t *testing.T) {
	s := scenario.Start(t, scenario.Set("session_timeout", "5m"))
	idle := s.AddConnector("idle")
	other := s.AddInstance()
	other.StartWith(nil, "run", "-c", other.Config(), "--connector", idle.Name)
	idle.AwaitOwned()
	s.Produce("ann") // so that its last commit is later than the other's first
	s.AwaitFinished()

	s.Sidecar.Freeze()
	expect.Contains(t, s.AwaitState("blocked").Reason, "no owner has reported")
	expect.Equal(t, "the idle connector", idle.Status().State, "running")
	s.Sidecar.Thaw()
	s.AwaitState("running")
}
