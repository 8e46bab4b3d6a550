package check

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/config"
	"reseek/connector"
	"reseek/connector/kafkasink"
	"reseek/connector/mapping"
	"reseek/connector/sink"
	"reseek/dlq"
)

// printKafkaSample is PrintSample for a Kafka target.
func printKafkaSample(ctx context.Context, w io.Writer, cluster *dlq.Cluster, cfg *config.Config, settings *config.Connector, id *dlq.ID) error {
	target, err := kafkasink.New(cfg, settings)
	if err != nil {
		return err
	}
	defer target.Close()
	mapper, err := mapping.New(settings)
	if err != nil {
		return err
	}
	defer mapper.Close()
	ctx, cancel := context.WithTimeout(ctx, sampleTimeout)
	defer cancel()
	s, err := takeSurvey(ctx, cluster, cfg, settings)
	if err != nil {
		return err
	}
	var record *dlq.Record
	if id == nil {
		record, err = s.recentRecord(ctx)
	} else {
		record, err = s.recordAt(ctx, *id)
	}
	if err != nil {
		return fmt.Errorf("connector %s: %w", settings.Name, err)
	}
	preview, outcome := &recordPreview{target: target}, sink.Outcome{Result: sink.Filtered}
	if !s.skips(record) {
		outcome = mapper.Before(preview).Deliver(ctx, []sink.Delivery{connector.FirstDelivery(settings.Name, record)})[0]
	}
	switch {
	case preview.record != nil:
		_, err = fmt.Fprintf(w, "# Connector %s would make this record of %s. It was not written.\n%s", settings.Name, record.ID, renderRecord(preview.record))
	case outcome.Result == sink.Filtered:
		_, err = fmt.Fprintf(w, "# Connector %s would skip %s, by its filter or on_null.\n", settings.Name, record.ID)
	default:
		err = fmt.Errorf("connector %s could not write %s: %s", settings.Name, record.ID, outcome.Cause)
	}
	return err
}

// recordPreview is a sink for one record, which it keeps as the target would write it.
type recordPreview struct {
	target *kafkasink.Sink
	record *kgo.Record
}

func (p *recordPreview) Deliver(ctx context.Context, batch []sink.Delivery) []sink.Outcome {
	var outcome sink.Outcome
	p.record, outcome = p.target.Preview(ctx, batch[0])
	return []sink.Outcome{outcome}
}

func renderRecord(r *kgo.Record) string {
	line := func(raw []byte) string {
		if raw == nil {
			return "null"
		}
		return strconv.Quote(string(raw[:min(len(raw), maxShownBody)]))
	}
	var text strings.Builder
	fmt.Fprintf(&text, "Topic: %s\nPartition: %d\nTimestamp: %s\nKey: %s\n", r.Topic, r.Partition, r.Timestamp.UTC().Format(time.RFC3339Nano), line(r.Key))
	for _, h := range r.Headers {
		fmt.Fprintf(&text, "Header %q: %s\n", h.Key, line(h.Value))
	}
	if r.Value == nil {
		return text.String() + "Value: null\n"
	}
	fmt.Fprintf(&text, "Value: %s\n\n%s\n", count(len(r.Value), "byte"), printable(string(r.Value[:min(len(r.Value), maxShownBody)])))
	if len(r.Value) > maxShownBody {
		fmt.Fprintf(&text, "# and %d more bytes\n", len(r.Value)-maxShownBody)
	}
	return text.String()
}
