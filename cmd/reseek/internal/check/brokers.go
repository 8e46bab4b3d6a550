package check

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"reseek/dlq"
)

const (
	parallelProbes = 16
	dialTimeout    = 3 * time.Second
	// fetchByTopicID is the first version of Fetch that can tell a recreated topic from the old one.
	fetchByTopicID = 13
)

// listener is what an address turned out to be.
type listener struct {
	address  string
	metadata *kmsg.MetadataResponse // nil if there is a problem
	problem  string                 // continues a sentence that starts with the address
	remedy   string                 // empty if nothing answers, where the remedy depends on who named the address
}

// checkBrokers tries each configured address and then each advertised one.
// It returns the advertised ones, if reseek can use the cluster.
func checkBrokers(ctx context.Context, cluster *dlq.Cluster, seeds []string) (findings []Finding, usable []string) {
	listeners := probeAll(ctx, cluster, seeds)
	first := slices.IndexFunc(listeners, func(l listener) bool { return l.metadata != nil })
	level := Warn // one address is enough to start from
	if first < 0 {
		level = Fail
	}
	for _, l := range listeners {
		if l.metadata == nil {
			findings = append(findings, finding(level, "%s %s; %s", l.address, l.problem,
				cmp.Or(l.remedy, "correct kafka.brokers, or see that the broker runs and no firewall is in the way")))
		}
	}
	if first < 0 {
		return findings, nil
	}

	seed, reached := listeners[first], true
	fail := func(format string, args ...any) {
		findings, reached = append(findings, finding(Fail, format, args...)), false
	}
	for _, l := range listeners {
		if l.metadata != nil && l.clusterID() != seed.clusterID() {
			fail("%s and %s belong to different clusters; list the brokers of one in kafka.brokers", seed.address, l.address)
		}
	}
	var advertised []string
	for _, b := range seed.metadata.Brokers {
		advertised = append(advertised, net.JoinHostPort(b.Host, strconv.Itoa(int(b.Port))))
	}
	const advertise = "set that broker's advertised.listeners to an address by which it can be reached from here"
	for i, l := range probeAll(ctx, cluster, advertised) {
		switch id := seed.metadata.Brokers[i].NodeID; {
		case l.metadata == nil:
			fail("%s answers, but broker %d advertises %s, which %s; %s", seed.address, id, l.address, l.problem, cmp.Or(l.remedy, advertise))
		case l.clusterID() != seed.clusterID():
			fail("broker %d advertises %s, which from here is another cluster; %s", id, l.address, advertise)
		}
	}
	if len(advertised) == 0 {
		fail("%s lists no broker; check again when the cluster has started", seed.address)
	}
	if !reached {
		return findings, nil
	}
	return append(findings, finding(OK, "reached %s: %s", count(len(advertised), "broker"), some(advertised))), advertised
}

func (l listener) clusterID() string {
	if l.metadata.ClusterID == nil {
		return ""
	}
	return *l.metadata.ClusterID
}

func probeAll(ctx context.Context, cluster *dlq.Cluster, addresses []string) []listener {
	listeners := make([]listener, len(addresses))
	var probing errgroup.Group
	probing.SetLimit(parallelProbes)
	for i, address := range addresses {
		probing.Go(func() error {
			listeners[i] = probe(ctx, cluster, address)
			listeners[i].address = address
			return nil
		})
	}
	_ = probing.Wait() // a problem is a result
	return listeners
}

func probe(ctx context.Context, cluster *dlq.Cluster, address string) listener {
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", address)
	if err != nil {
		return listener{problem: "cannot be reached (" + dialCause(err) + ")"}
	}
	_ = conn.Close()
	client, err := cluster.NewClient(kgo.SeedBrokers(address))
	if err != nil {
		return listener{problem: "cannot be used (" + err.Error() + ")"}
	}
	defer client.Close()
	broker := client.SeedBrokers()[0]

	noTopics := kmsg.NewPtrMetadataRequest()
	noTopics.Topics = []kmsg.MetadataRequestTopic{}
	metadata, err := ask(ctx, broker, noTopics.RequestWith)
	if err != nil {
		return diagnose(ctx, broker, address, err)
	}
	if versions, ok := apiVersions(ctx, broker); ok && versions[kmsg.Fetch] < fetchByTopicID {
		return listener{problem: "cannot fetch by topic ID", remedy: "reseek needs Kafka 3.1 or later"}
	}
	return listener{metadata: metadata}
}

// diagnose finds out why a listener gave no metadata. One that wants TLS or a login just hangs up.
func diagnose(ctx context.Context, broker *kgo.Broker, address string, cause error) listener {
	const usePlaintext = "this release has no TLS or SASL settings for Kafka, so give the address of a PLAINTEXT listener"
	ctx, cancel := context.WithTimeout(ctx, 2*dialTimeout) // for all of it, since a silent port takes the whole of every wait
	defer cancel()
	if speaksTLS(ctx, address) {
		return listener{problem: "wants TLS", remedy: usePlaintext}
	}
	// A handshake names a mechanism and no user. A listener without SASL calls it out of place.
	hello := kmsg.NewPtrSASLHandshakeRequest()
	hello.Mechanism = "PLAIN"
	if answer, err := hello.RequestWith(ctx, broker); err == nil && answer.ErrorCode != kerr.IllegalSaslState.Code {
		return listener{problem: "wants a login (" + strings.TrimSpace("SASL "+strings.Join(answer.SupportedMechanisms, ", ")) + ")", remedy: usePlaintext}
	}
	switch versions, ok := apiVersions(ctx, broker); {
	case !ok:
		return listener{problem: "accepts a connection but does not answer as Kafka does"}
	case versions[kmsg.Metadata] == 0:
		return listener{problem: "is a controller's listener", remedy: "give the address of a broker's, usually on port 9092"}
	}
	return listener{problem: fmt.Sprintf("does not describe its cluster (%v)", cause), remedy: "see the broker's log"}
}

// apiVersions returns the latest version of each request that a listener takes, if it tells.
func apiVersions(ctx context.Context, broker *kgo.Broker) (versions map[kmsg.Key]int16, ok bool) {
	req := kmsg.NewPtrApiVersionsRequest()
	req.ClientSoftwareName, req.ClientSoftwareVersion = clientID, "check" // a broker refuses empty ones
	answer, err := ask(ctx, broker, req.RequestWith)
	if err != nil || answer.ErrorCode != 0 {
		return nil, false
	}
	versions = map[kmsg.Key]int16{}
	for _, api := range answer.ApiKeys {
		versions[kmsg.Key(api.ApiKey)] = api.MaxVersion
	}
	return versions, true
}

// ask makes one request, in bounded time.
func ask[T kmsg.Response](ctx context.Context, to kmsg.Requestor, request func(context.Context, kmsg.Requestor) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return request(ctx, to)
}

func speaksTLS(ctx context.Context, address string) bool {
	conn, err := (&tls.Dialer{NetDialer: &net.Dialer{Timeout: dialTimeout}}).DialContext(ctx, "tcp", address)
	if err == nil {
		_ = conn.Close()
	}
	alert, _ := errors.AsType[*net.OpError](err)
	return err == nil || errors.As(err, new(*tls.CertificateVerificationError)) || alert != nil && alert.Op == "remote error"
}

func dialCause(err error) string {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return "DNS: " + dns.Err
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	return "no answer in " + dialTimeout.String()
}
