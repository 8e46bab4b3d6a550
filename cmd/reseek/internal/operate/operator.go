// Package operate is what an operator can see and do: find records, and retry, edit, redrive or
// replay them. It needs only Kafka, and knows nothing of terminals or of HTTP.
//
// Whatever changes something comes in two steps, so that a person can be asked between them: a
// plan, which writes nothing, and its Apply. Payloads and error text are returned as they are stored.
//
// Read these files first:
//
//   - snapshot.go reads the reference topic, and deadletters.go reads the dead-letter topic. Everything else builds on them.
//   - locate.go answers "where is my record?", and status.go sums up a connector.
//   - plan.go has the two steps of a change. sender.go writes the change as commands for the owners of
//     the partitions, and receipts.go counts their answers.
package operate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"reseek/cmd/reseek/internal/poll"
	"reseek/config"
	"reseek/dlq"
)

// ErrNeverRan reports a connector that has none of its own topics.
var ErrNeverRan = errors.New("has not run yet")

// Operator is one person's access to one connector. It is cheap to make, and
// belongs to one goroutine. It creates no topic and never joins the group.
type Operator struct {
	// These may be set before the first use.
	Cache       *Cache         // to share what has been read with other operators of the connector
	MaxReadTime time.Duration  // unless 0, how long to read before returning StillReading or a short page
	Progress    func(Progress) // told how far each long read has got

	cluster  *dlq.Cluster
	config   *config.Config
	settings *config.Connector
	by       string
	log      *slog.Logger
	store    *dlq.Store // nil until openStore succeeds
	namers   namers
}

// New returns an operator whose changes are stored and logged under the name by.
func New(cluster *dlq.Cluster, cfg *config.Config, settings *config.Connector, by string, log *slog.Logger) *Operator {
	return &Operator{Cache: &Cache{}, cluster: cluster, config: cfg, settings: settings, by: by, log: log.With("connector", settings.Name, "by", by)}
}

// Settings returns the connector's settings.
func (o *Operator) Settings() *config.Connector { return o.settings }

// Close closes the operator's store. It leaves the cluster open, and the operator can be used again.
func (o *Operator) Close() {
	if o.store != nil {
		o.store.Close()
		o.store = nil
	}
}

func (o *Operator) openStore(ctx context.Context) error {
	if o.store != nil {
		return nil
	}
	err := retryKafka(ctx, func() (err error) {
		o.store, err = dlq.Open(ctx, o.cluster, o.settings)
		return err
	})
	if !errors.Is(err, dlq.ErrNoStore) {
		return err
	}
	catalog, describeErr := o.cluster.Describe(ctx, o.settings.Storage.Topics()...)
	switch {
	case describeErr != nil:
		return describeErr
	case len(catalog.Topics) == 0:
		return fmt.Errorf("connector %s %w: %w; start it with reseek run, or check kafka.brokers", o.settings.Name, ErrNeverRan, err)
	}
	return dlq.NeedsOperatorf("%w, though others of connector %s do; reseek run creates it, or says why it cannot", err, o.settings.Name)
}

// pollInterval is how often Kafka is asked about something that is expected to change.
const pollInterval = 100 * time.Millisecond

// retryKafka repeats a request while it fails with an error that Kafka calls retriable, as while it elects a leader or loads a group.
func retryKafka(ctx context.Context, request func() error) error {
	deadline := time.Now().Add(15 * time.Second)
	return poll.Until(ctx, pollInterval, func() (done bool, err error) {
		err = request()
		if kerr.IsRetriable(err) && time.Now().Before(deadline) {
			return false, nil
		}
		return true, err
	})
}

// reportEvery is how many offsets are read between two reports of progress.
const reportEvery = 1024

func (o *Operator) reportProgress(p Progress) {
	if o.Progress != nil {
		o.Progress(p)
	}
}

// UnknownRecord reports an ID that names no record of the connector.
type UnknownRecord struct{ error }

func oneLine(err error) string { return strings.ReplaceAll(err.Error(), "\n", "; ") }

func now() dlq.Time { return dlq.TimeOf(time.Now()) }

// sources returns the topics that the connector reads and that exist, by name.
func (o *Operator) sources(ctx context.Context) ([]dlq.Topic, error) {
	names := o.settings.Topics
	if slices.ContainsFunc(names, config.IsPattern) {
		names = nil
	}
	catalog, err := o.cluster.Describe(ctx, names...)
	if err != nil {
		return nil, err
	}
	for name, err := range catalog.Errors {
		if o.config.Reads(o.settings, name) {
			return nil, fmt.Errorf("describe source topic %q: %w", name, err)
		}
	}
	var topics []dlq.Topic
	for name, topic := range catalog.Topics {
		if o.config.Reads(o.settings, name) {
			topics = append(topics, topic)
		}
	}
	slices.SortFunc(topics, func(a, b dlq.Topic) int { return cmp.Compare(a.Name, b.Name) })
	return topics, nil
}

// topicID returns the present ID of a topic, which is zero if it has been deleted.
func (o *Operator) topicID(ctx context.Context, name string) (dlq.TopicID, error) {
	catalog, err := o.cluster.Describe(ctx, name)
	if err == nil && catalog.Errors[name] != nil {
		err = fmt.Errorf("describe topic %q: %w", name, catalog.Errors[name])
	}
	return catalog.Topics[name].ID, err
}

func comparePartitions(a, b dlq.Partition) int {
	return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Number, b.Number))
}

func compareIDs(a, b dlq.ID) int {
	return cmp.Or(comparePartitions(a.Partition, b.Partition), cmp.Compare(a.Offset, b.Offset))
}
