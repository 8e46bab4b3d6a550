package check

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"reseek/config"
	"reseek/config/reach"
	"reseek/dlq"
)

const (
	parallelInspections = 16
	dialTimeout         = 3 * time.Second
	// fetchWithLeaderEpochs is the first version of Fetch that a deposed leader refuses.
	fetchWithLeaderEpochs = 9
)

// listener is what an address turned out to be.
type listener struct {
	address  string
	metadata *kmsg.MetadataResponse // nil if there is a problem
	problem  string                 // continues a sentence that starts with the address
	remedy   string                 // empty if nothing answers; the caller then knows whether the config or a broker gave the address
}

// inspector finds out what listens at an address, connecting as reseek run would.
type inspector struct {
	cluster  *dlq.Cluster
	settings config.Connection
}

func (in inspector) inspectAll(ctx context.Context, addresses []string) []listener {
	listeners := make([]listener, len(addresses))
	var inspecting errgroup.Group
	inspecting.SetLimit(parallelInspections)
	for i, address := range addresses {
		inspecting.Go(func() error {
			listeners[i] = in.inspect(ctx, address)
			listeners[i].address = address
			return nil
		})
	}
	_ = inspecting.Wait() // a problem is a result
	return listeners
}

func (in inspector) inspect(ctx context.Context, address string) listener {
	conn, err := in.cluster.Dial(ctx, "tcp", address)
	if refusal, ok := errors.AsType[*dlq.ConnectionError](err); ok {
		return listener{problem: refusal.Problem, remedy: refusal.Remedy}
	} else if err != nil {
		return listener{problem: "cannot be reached (" + dialCause(err) + ")"}
	}
	_ = conn.Close()
	client, err := in.cluster.NewClient(kgo.SeedBrokers(address))
	if err != nil {
		return listener{problem: "cannot be used (" + err.Error() + ")"}
	}
	defer client.Close()
	broker := client.SeedBrokers()[0]

	noTopics := kmsg.NewPtrMetadataRequest()
	noTopics.Topics = []kmsg.MetadataRequestTopic{}
	metadata, err := ask(ctx, broker, noTopics.RequestWith)
	if err != nil {
		return in.diagnose(ctx, address, err)
	}
	if versions, ok := apiVersions(ctx, broker); ok && versions[kmsg.Fetch] < fetchWithLeaderEpochs {
		return listener{problem: "cannot fetch by leader epoch", remedy: "reseek needs Kafka 2.7 or later"}
	}
	return listener{metadata: metadata}
}

// diagnose finds out why a listener gave no metadata. A listener that wants TLS or a login just closes the connection,
// so each is tried.
func (in inspector) diagnose(ctx context.Context, address string, cause error) listener {
	refusal, refused := errors.AsType[*dlq.ConnectionError](dlq.Explain(in.settings, cause))
	wrongMechanism := errors.Is(cause, kerr.UnsupportedSaslMechanism)
	if refused && !wrongMechanism && !errors.As(cause, new(*kgo.ErrFirstReadEOF)) {
		return listener{problem: refusal.Problem, remedy: refusal.Remedy}
	}
	ctx, cancel := context.WithTimeout(ctx, 2*dialTimeout) // one limit for all the tries, since a silent port makes each wait in full
	defer cancel()
	if !in.settings.UseTLS && in.speaksTLS(ctx, address) {
		return listener{problem: "wants TLS", remedy: "set kafka.tls.enabled, or kafka.tls.ca_file if its authority is a private one"}
	}
	anonymous := in.settings
	anonymous.Brokers = []string{address}
	anonymous.SASL = config.SASL{}
	client, err := dlq.NewClient(anonymous)
	if err != nil {
		return listener{problem: "cannot be used (" + err.Error() + ")"}
	}
	defer client.Close()
	broker := client.SeedBrokers()[0]
	if wrongMechanism || in.settings.SASL.Mechanism == "" {
		// A SASL handshake needs no credentials. A listener without SASL answers it with IllegalSaslState.
		hello := kmsg.NewPtrSASLHandshakeRequest()
		hello.Mechanism = "PLAIN"
		if answer, err := hello.RequestWith(ctx, broker); err == nil && answer.ErrorCode != kerr.IllegalSaslState.Code {
			return listener{
				problem: "wants a login (" + strings.TrimSpace("SASL "+strings.Join(answer.SupportedMechanisms, ", ")) + ")",
				remedy:  "set kafka.sasl.mechanism to one that it offers, and give the credentials beside it",
			}
		}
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

func (in inspector) speaksTLS(ctx context.Context, address string) bool {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	conn, err := in.cluster.Dial(ctx, "tcp", address)
	if err != nil {
		return false
	}
	defer conn.Close()
	host, _, _ := net.SplitHostPort(address)
	err = tls.Client(conn, &tls.Config{ServerName: host, MinVersion: tls.VersionTLS12}).HandshakeContext(ctx)
	return err == nil || errors.As(err, new(*tls.CertificateVerificationError)) || reach.Alert(err) != nil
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
