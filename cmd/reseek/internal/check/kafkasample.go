package check

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/cmd/reseek/internal/display"
	"reseek/config"
	"reseek/connector/kafkasink"
	"reseek/connector/sink"
)

// printKafkaSample writes the record that d would become.
func printKafkaSample(ctx context.Context, w io.Writer, cfg *config.Config, settings *config.Connector, d sink.Delivery) error {
	target, err := kafkasink.New(cfg, settings)
	if err != nil {
		return err
	}
	defer target.Close()
	record, outcome := target.Preview(ctx, d)
	if record == nil {
		return fmt.Errorf("connector %s could not write %s: %s", settings.Name, d.Record.ID, outcome.Cause)
	}
	_, err = fmt.Fprintf(w, "# Connector %s would make this record of %s. It was not written.\n%s", settings.Name, d.Record.ID, renderRecord(record))
	return err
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
	fmt.Fprintf(&text, "Value: %s\n\n%s\n", display.Count(len(r.Value), "byte"), printable(string(r.Value[:min(len(r.Value), maxShownBody)])))
	if len(r.Value) > maxShownBody {
		fmt.Fprintf(&text, "# and %d more bytes\n", len(r.Value)-maxShownBody)
	}
	return text.String()
}
