package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"reseek/config"
	"reseek/connector"
	"reseek/connector/httpsink"
	"reseek/connector/mapping"
	"reseek/connector/sink"
	"reseek/dlq"
)

const (
	sampleTimeout = 30 * time.Second
	maxShownBody  = 64 << 10
)

// PrintSample writes the request or Kafka record that a record would become: the one with this ID or, with nil, a recent one.
func PrintSample(ctx context.Context, w io.Writer, cluster *dlq.Cluster, cfg *config.Config, settings *config.Connector, id *dlq.ID) error {
	ctx, cancel := context.WithTimeout(ctx, sampleTimeout)
	defer cancel()
	s, err := takeSurvey(ctx, cluster, cfg, settings)
	if err != nil {
		return err
	}
	var record *dlq.Record
	if id == nil {
		record, err = s.chooseSample(ctx, w)
	} else {
		record, err = s.recordAt(ctx, *id)
	}
	if err != nil {
		return fmt.Errorf("connector %s: %w", settings.Name, err)
	}
	if s.skips(record) {
		_, err = fmt.Fprintf(w, "# Connector %s would skip %s: its value is null, and on_null is skip.\n", settings.Name, record.ID)
		return err
	}
	destination, err := printDestination(w, settings, record)
	if err != nil {
		return err
	}
	d, passed, err := mapSample(ctx, w, settings, record)
	if !passed {
		return err
	}
	d.Destination = destination
	if settings.Kafka.IsSet() {
		return printKafkaSample(ctx, w, cfg, settings, d)
	}
	return printRequestSample(w, settings, d)
}

// printDestination writes and returns the record's destination, if the connector has destinations. An error says why the
// record would not be sent.
func printDestination(w io.Writer, settings *config.Connector, record *dlq.Record) (string, error) {
	destinationOf, err := connector.DestinationNamer(settings)
	if err != nil {
		return "", err
	}
	name, err := destinationOf(record)
	switch d := &settings.Destinations; {
	case err != nil:
		return "", fmt.Errorf("connector %s would find %s invalid: destinations.by: %w", settings.Name, record.ID, err)
	case name == "":
		return "", nil
	case d.Table().Route(name).Unknown:
		return "", fmt.Errorf("connector %s would not send %s: its destination %q has no row in %s, and on_unknown is %s; add one",
			settings.Name, record.ID, name, d.File, d.OnUnknown)
	}
	_, err = fmt.Fprintf(w, "# Destination: %q\n", name)
	return name, err
}

func printRequestSample(w io.Writer, settings *config.Connector, d sink.Delivery) error {
	target, err := httpsink.New(settings)
	if err != nil {
		return err
	}
	defer target.Close()
	preview := target.Preview(d)
	if preview.Invalid != "" {
		return fmt.Errorf("connector %s would find %s invalid: %s", settings.Name, d.Record.ID, printable(preview.Invalid))
	}
	_, err = fmt.Fprintf(w, "# Connector %s would make this request of %s. It was not sent.\n%s", settings.Name, d.Record.ID, renderRequest(preview))
	return err
}

// mapSample returns the record's first delivery as the target's sink would get it, or false if the sink would not get
// it. It also writes the decoded value that the expressions read, and the reason if the record is filtered out.
func mapSample(ctx context.Context, w io.Writer, settings *config.Connector, record *dlq.Record) (sink.Delivery, bool, error) {
	mapper, err := mapping.New(settings)
	if err != nil {
		return sink.Delivery{}, false, err
	}
	defer mapper.Close()
	d, err := mapper.Map(ctx, connector.FirstDelivery(settings.Name, record))
	if m := &settings.Mapping; m.HasExpressions() && m.Registry.Decodes(config.ValuePart) && d.Unmapped != nil && d.Unmapped.Value != nil {
		value := string(d.Unmapped.Value[:min(len(d.Unmapped.Value), maxShownBody)])
		fmt.Fprintf(w, "# Decoded value: %s\n", strings.ReplaceAll(printable(value), "\n", "\n# "))
	}
	refusal, refused := errors.AsType[*mapping.Refusal](err)
	switch {
	case !refused:
		return d, err == nil, err
	case refusal.Result == sink.Filtered:
		_, err = fmt.Fprintf(w, "# Connector %s would leave out %s: %s.\n", settings.Name, record.ID, refusal.Cause)
		return d, false, err
	case refusal.Result == sink.Invalid:
		why := strings.TrimSuffix(refusal.Cause+": "+refusal.Detail, ": ")
		return d, false, fmt.Errorf("connector %s would find %s invalid: %s", settings.Name, record.ID, printable(why))
	}
	return d, false, fmt.Errorf("connector %s would try %s again later: %w", settings.Name, record.ID, err)
}

func renderRequest(p httpsink.Preview) string {
	var text strings.Builder
	fmt.Fprintln(&text, p.Method, p.URL)
	for _, name := range slices.Sorted(maps.Keys(p.Header)) {
		for _, value := range p.Header[name] {
			fmt.Fprintf(&text, "%s: %s\n", name, printable(value))
		}
	}
	if len(p.Body) == 0 {
		return text.String()
	}
	fmt.Fprintf(&text, "Content-Length: %d\n\n%s\n", len(p.Body), printable(string(p.Body[:min(len(p.Body), maxShownBody)])))
	if len(p.Body) > maxShownBody {
		fmt.Fprintf(&text, "# and %d more bytes\n", len(p.Body)-maxShownBody)
	}
	return text.String()
}

// printable escapes what a terminal would obey or garble.
func printable(raw string) string {
	var text strings.Builder
	for len(raw) > 0 {
		r, size := utf8.DecodeRuneInString(raw)
		if r == '\n' || r == '\t' || unicode.IsGraphic(r) && (r != utf8.RuneError || size > 1) {
			text.WriteString(raw[:size])
		} else {
			text.WriteString(strings.Trim(strconv.Quote(raw[:size]), `"`))
		}
		raw = raw[size:]
	}
	return text.String()
}
